from threading import Event

from guestgraph_apaleo.serving.lanes import Lane
from tests.harness.processes import eventually


def test_the_connections_of_an_engine_that_hangs_leave_threads_to_others(world):
    stuck = [world.connect(f"stuck-{n}", engineBaseUrl="http://127.0.0.1:1").name for n in range(4)]
    back, done = Event(), []

    def job(name, should_end):
        if name in stuck:
            back.wait()
        done.append(name)

    lane = Lane(job, width=3, spare=1)
    for name in [*stuck, "lakeview"]:
        lane.add(name)

    assert eventually(lambda: done) == ["lakeview"]
    back.set()
    eventually(lambda: len(done) == 5)
