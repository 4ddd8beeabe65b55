import json
from io import StringIO

import pytest
from django import db
from django.core.management import call_command
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from tests.api.answers import status_of

pytestmark = pytest.mark.both_databases


def status_command(*arguments):
    call_command("status", *arguments, stdout=(said := StringIO()))
    return said.getvalue()


def metrics(world):
    answer = world.api("GET", "/metrics")
    assert answer["Content-Type"].startswith("text/plain")
    families = text_string_to_metric_families(answer.content.decode())
    return {
        (sample.name.removeprefix("guestgraph_apaleo_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_the_status_counts_runs_and_deliveries_alike_and_calls_nobody(world, stay):
    world.deliver(world.account.add_reservation())
    world.drain()
    world.deliver("R-1")
    calls = len(world.apaleo.requests), len(world.engine.requests)

    status = status_of(world)

    assert (len(world.apaleo.requests), len(world.engine.requests)) == calls
    counters = status["counters"]
    assert (counters["versionsSubmitted"], counters["recordsSubmitted"]) == (4, 5)
    assert (status["pendingEvents"], status["splitsAwaitingPerson"]) == (1, 1)
    assert [point["propertyId"] for point in status["syncPoints"]] == ["GVA", "ZRH"]
    assert all(status[name] for name in ("oldestPendingAt", "lastRefreshAt", "lastActivityAt"))
    assert (status["lastError"], status["fullSyncOwed"]) == (None, False)


def test_more_connections_take_no_more_queries(world):
    def queries():
        with CaptureQueriesContext(db.connection) as made:
            assert world.api("GET", "/status").status_code == 200
        return len(made)

    for_one = queries()
    for name in ("alpine", "harbour", "meadow"):
        world.connect(name)
        world.deliver("R-1", name=name)

    assert queries() == for_one


def test_metrics_follow_the_status(world, stay):
    world.deliver("R-1")

    found = metrics(world)

    assert found["records_submitted_total", "lakeview"] == 3
    assert found["pending_deliveries", "lakeview"] == 1
    assert found["splits_awaiting_person", "lakeview"] == 1
    assert found["subscription_active", "lakeview"] == 0
    assert found["oldest_pending_age_seconds", "lakeview"] > 0
    assert found["worker_heartbeat_timestamp_seconds", "sync"] == 0


def test_odd_names_stay_text_everywhere(world):
    names = ["0042", "NO", 'say"x"}', "[red]zürich", ":smile:"]
    for number, name in enumerate(names):
        world.connect(name, world.apaleo.add_account(f"A{number}"))

    found, table = metrics(world), status_command()

    for name in names:
        assert found["pending_deliveries", name] == 0
        assert status_of(world, name)["id"] == name
        assert f" {name} " in table
        assert world.api("GET", f"/connections/{name}/runs").status_code == 200


def test_the_command_gives_what_the_api_gives(world, stay):
    assert json.loads(status_command("--json")) == world.api("GET", "/status").json()


def test_the_command_shows_a_table_with_the_reasons_below(world, stay):
    world.engine.down()
    world.deliver(world.account.add_reservation())
    world.drain()
    world.api("POST", "/connections/lakeview/sync/full")

    shown = status_command()

    assert shown.splitlines()[2].split()[:6] == ["lakeview", "FAILING", "UNKNOWN", "1", "0", "1"]
    assert "lakeview: A guest was split in the engine" in shown
    assert "lakeview: A full sync is in progress" in shown
    assert "Details: The engine did not answer" in shown
