from threading import Event

from guestgraph_apaleo.serving.lanes import Lane
from tests.harness.processes import eventually


def test_a_subject_that_hangs_blocks_no_other_and_never_runs_twice():
    begun, release = [], Event()
    lane = Lane(lambda name, _: (begun.append(name), name == "hangs" and release.wait(60)), width=2)

    for name in ("hangs", "hangs", "a", "b"):
        lane.add(name)
    eventually(lambda: {"a", "b"} <= set(begun))
    release.set()
    eventually(lambda: not lane.running)

    assert sorted(begun) == ["a", "b", "hangs"]


def test_a_long_job_makes_way_when_another_waits():
    ended = []

    def job(name, should_end):
        if name == "long":
            eventually(should_end)
        ended.append(name)

    lane = Lane(job, width=1)
    lane.add("long")
    lane.add("short")

    eventually(lambda: len(ended) == 2)
    assert ended == ["long", "short"]


def test_a_job_that_breaks_frees_its_thread_and_logs_no_foreign_text(log):
    lane = Lane(lambda name, _: int("a-persons-name"), width=1)

    lane.add("lakeview")
    eventually(lambda: not lane.running)

    assert "lakeview: a job broke off" in log.text
    assert "a-persons-name" not in log.text
