from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import requests

from sync.models import Run
from sync.runs import lifecycle
from tests.api.answers import assert_problem
from tests.harness.processes import OPS_TOKEN

C = "/connections/lakeview"


def start(world, what):
    answer = world.api("POST", f"{C}/{what}")
    assert answer.status_code == 202
    return answer.json()["runId"]


@pytest.mark.parametrize(
    ("what", "kind"),
    [("sync/full", "FULL"), ("sync/reconcile", "RECONCILE"), ("refresh", "REFRESH")],
)
def test_a_run_can_be_followed_to_its_outcome(world, what, kind):
    run_id = start(world, what)
    before = world.api("GET", f"{C}/runs/{run_id}").json()
    lifecycle.advance(Run.objects.get(id=run_id))
    after = world.api("GET", f"{C}/runs/{run_id}").json()

    assert (before["kind"], before["outcome"], before["finishedAt"]) == (kind, None, None)
    assert (after["outcome"], after["startedBy"]) == ("SUCCEEDED", "the ops API")
    assert after["finishedAt"].endswith("Z")


def test_six_starts_at_once_give_one_run(world, endpoint):
    together = Barrier(6)

    def post(what):
        together.wait()
        headers = {"Authorization": f"Bearer {OPS_TOKEN}"}
        return requests.post(f"{endpoint}{C}/sync/{what}", headers=headers, timeout=60)

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(post, ["full", "reconcile"] * 3))

    assert sorted(answer.status_code for answer in answers) == [202] + [409] * 5
    assert {answer.json()["runId"] for answer in answers} == {str(Run.objects.get().id)}
    assert_problem(max(answers, key=lambda answer: answer.status_code), 409, "run-in-progress")


def test_a_refresh_runs_beside_a_walk_and_is_never_refused(world):
    walk = start(world, "sync/full")

    assert start(world, "refresh") == start(world, "refresh") != walk


def test_a_cancelled_run_says_who_cancelled_it_and_makes_way(world):
    run_id = start(world, "sync/full")

    cancelled = world.api("POST", f"{C}/runs/{run_id}/cancel").json()

    assert (cancelled["outcome"], cancelled["lastError"]) == ("FAILED", "Cancelled by the ops API")
    assert start(world, "sync/full") != run_id


def test_cancelling_a_finished_run_changes_nothing(world):
    run = world.full_sync()

    assert world.api("POST", f"{C}/runs/{run.id}/cancel").json()["outcome"] == "SUCCEEDED"
