import pytest

from deliveries.models import Inbox
from sync.models import Run
from tests.api.answers import assert_problem, database_down
from tests.api.calls import calls
from tests.harness.processes import OPS_TOKEN


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer wrong", "Bearer é", f"Basic {OPS_TOKEN}", OPS_TOKEN]
)
def test_every_call_needs_the_token(world, header):
    for method, path in calls() + calls("unknown"):
        answer = world.web.generic(method, path, headers={"Authorization": header})

        assert_problem(answer, 401, "unauthorized")
        assert answer["WWW-Authenticate"] == "Bearer"
    assert not Run.objects.exists()


def test_with_no_token_set_an_empty_one_opens_nothing(world, settings):
    settings.OPS_TOKEN = ""

    assert world.web.get("/status", headers={"Authorization": "Bearer "}).status_code == 401


def test_an_unknown_connection_is_not_found(world):
    for method, path in calls("unknown%00"):
        if "unknown" in path:
            assert_problem(world.api(method, path), 404, "not-found")


@pytest.mark.parametrize("path", ["/status/", "/connections/lakeview/runs/7", "/connections"])
def test_an_unknown_path_is_not_found(world, path):
    assert_problem(world.api("GET", path), 404, "not-found")


@pytest.mark.parametrize(
    "path", ["/status", "/metrics", "/actuator/health", "/api-docs", "/docs", calls()[0][1]]
)
def test_a_wrong_method_is_told_the_right_ones(world, path):
    answer = world.api("PATCH", path)

    assert_problem(answer, 405, "invalid-request")
    assert "PATCH" not in answer["Allow"]


def test_a_large_body_is_refused_everywhere(world):
    answer = world.web.post(calls()[0][1], b" " * (2**20 + 1), "application/json")

    assert_problem(answer, 413, "payload-too-large")


def test_a_browser_gets_json_too(world):
    headers = {"Authorization": f"bearer {OPS_TOKEN}", "Accept": "text/html"}

    assert world.web.get("/status?format=api", headers=headers).json()["connections"]


def test_a_fault_of_the_connector_says_nothing_of_its_cause(world, log):
    Inbox.objects.all().delete()

    answer = world.api("GET", "/metrics")

    assert "inbox" not in assert_problem(answer, 500, "internal-error")["detail"].lower()
    assert "RelatedObjectDoesNotExist at " in log.text


def test_without_a_database_every_call_answers_503(world, log):
    with database_down():
        # With no channel, a test alert has nothing to record.
        answers = [world.api(*call) for call in calls() if call[1] != "/alerts/test"]
        probe = world.web.get("/actuator/health")

    for answer in answers:
        assert "outage" not in assert_problem(answer, 503, "internal-error")["detail"]
    assert "outage" not in log.text
    assert (probe.status_code, probe.json()) == (503, {"status": "DOWN"})
    assert world.web.get("/actuator/health").json() == {"status": "UP"}
