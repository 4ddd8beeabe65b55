"""A running instance keeps the file that it read, until it is told to read it again."""

import secrets
import signal

import pytest
import requests
from django.contrib.admin.models import LogEntry

from connections.models import Connection, Instance
from deliveries.models import Delivery
from sync.models import Run
from tests.harness.processes import eventually, free_port, kill
from tests.harness.site import Site
from tests.serving.steps import all_settled, arrives, ask_for, succeeds
from tests.soak.forwarder import Forwarder
from tests.soak.ticking import every

pytestmark = pytest.mark.real_time


def edit_only_the_file(world):
    """From here on, only `serve` writes the connections' rows."""
    world.write_file = lambda: Site.write_file(world)


def hang_up(served):
    before = LogEntry.objects.count()
    served.popen.send_signal(signal.SIGHUP)
    eventually(lambda: LogEntry.objects.count() > before)


def labels(served):
    return {c["id"]: c["tenantLabel"] for c in served.api("GET", "/status").json()["connections"]}


@pytest.mark.slow
def test_children_that_are_restarted_use_what_serve_read(world):
    served = world.serve().settled()
    edit_only_the_file(world)
    alpine = world.connect("alpine")
    hang_up(served)
    world.file.write_text("connections: {}")

    roles = ("web", "tick", "deliveries", "retry", "sync")
    kill([child for role in roles for child in served.children(role)])

    arrives(served, world.hotel)
    arrives(served, alpine)
    succeeds(ask_for(served, "refresh"))
    assert list(labels(served)) == ["alpine", "lakeview"]


def test_sighup_adds_changes_and_removes_connections(world):
    leaving = world.connect("leaving")
    served = all_settled(world, world.serve())
    edit_only_the_file(world)
    added = world.connect("added")
    added.account.generate(reservations=5)
    world.change("lakeview", tenantLabel="Lakeview Resort")
    world.disconnect("leaving")
    assert (served.post(leaving, "R-1"), served.post(added, "R-1")) == (202, 404)

    hang_up(served)

    assert labels(served) == {"added": "Added", "lakeview": "Lakeview Resort"}
    assert [served.post(leaving, "R-1") for _ in range(10)] == [404] * 10
    served.settled("added")
    assert (added.out_of_step(), len(added.account.subscriptions)) == ([], 1)
    arrives(served, added)
    assert "leaving: It has left the file" in served.stderr
    assert served.restarts() == []


@pytest.mark.slow
def test_the_command_and_the_call_reach_every_instance_and_a_refused_file_changes_nothing(world):
    both = [world.serve("--only", "web", SERVER_PORT=free_port()) for _ in range(2)]
    edit_only_the_file(world)

    world.change("lakeview", tenantLabel="Refused", webhookSecret="short")
    world.secrets.discard("short")
    refused = world.command("reload")
    assert refused.returncode == 1
    assert refused.stdout.count("lakeview: webhookSecret must be") == 2
    assert both[0].api("POST", "/reload").json()["reloaded"] is False
    for served in both:
        assert "the reload changed nothing: The connections file" in served.stderr
        assert labels(served) == {"lakeview": "Lakeview"}

    world.change("lakeview", tenantLabel="Lakeview", webhookSecret=secrets.token_hex(12))
    world.connect("alpine")
    assert world.command("reload").returncode == 0
    assert [list(labels(served)) for served in both] == [["alpine", "lakeview"]] * 2

    world.disconnect("alpine")
    assert both[1].api("POST", "/reload").json()["reloaded"] is True
    assert [list(labels(served)) for served in both] == [["lakeview"]] * 2
    assert len(set(Instance.objects.values_list("fingerprint", "refusal"))) == 1


def test_the_command_says_when_nothing_runs(world):
    refused = world.command("reload")

    assert (refused.returncode, "No instance is running" in refused.stderr) == (1, True)


@pytest.mark.slow
def test_secrets_rotate_on_one_instance_after_the_other_with_no_delivery_refused(world):
    balancer = world.enter_context(Forwarder())
    balancer.ports += [free_port(), free_port()]
    world.account.generate(reservations=10)
    first, second = (
        world.serve(SERVER_PORT=port, CONNECTOR_PUBLIC_URL=balancer.url) for port in balancer.ports
    )
    all_settled(world, first)
    edit_only_the_file(world)
    account, old_client = world.account, world.hotel.entry["apaleoClientId"]
    old_url, client = first.url + world.hotel.webhook_path, account.add_client()
    world.apaleo.auto_deliver = True

    def more_are_acknowledged():
        enough = len(account.acknowledged) + 6
        eventually(lambda: len(account.acknowledged) >= enough)

    with every(0.3, account.add_reservation):
        more_are_acknowledged()
        world.change(
            "lakeview",
            webhookSecret=secrets.token_hex(12),
            apaleoClientId=client.id,
            apaleoClientSecret=client.secret,
        )
        hang_up(first)
        eventually(lambda: endpoints_of(account) == [balancer.url + world.hotel.webhook_path])
        more_are_acknowledged()
        hang_up(second)
        more_are_acknowledged()
    eventually(lambda: not account.outbox)
    all_settled(world, second)
    eventually(lambda: not Delivery.objects.pending().exists() and not world.hotel.out_of_step())

    assert {request.status for request in balancer.requests} == {200, 202}
    assert account.acknowledged <= set(Delivery.objects.values_list("event_id", flat=True))
    assert not Run.objects.filter(outcome="FAILED").exists()
    # Apaleo may still be retrying at the old address.
    assert requests.post(old_url, timeout=60).status_code == 200
    del account.clients[old_client]
    world.apaleo.expire_tokens()
    arrives(second, world.hotel)
    succeeds(ask_for(first, "sync/reconcile"))


def endpoints_of(account):
    return [hook["endpointUrl"] for hook in list(account.subscriptions.values())]


@pytest.mark.slow
def test_a_command_with_the_old_file_fails_and_does_not_bring_the_old_secret_back(world, tmp_path):
    served = all_settled(world, world.serve())
    edit_only_the_file(world)
    old_file = tmp_path / "old.yaml"
    old_file.write_text(world.file.read_text())
    old_url = served.url + world.hotel.webhook_path
    world.change("lakeview", webhookSecret=secrets.token_hex(12))
    new_endpoints = [served.url + world.hotel.webhook_path]
    # A restart ends the ten minutes in which the old secret still works.
    served.stop()
    served = world.serve()
    eventually(lambda: endpoints_of(world.account) == new_endpoints)
    all_settled(world, served)

    refused = world.command(
        "reconcile", CONNECTOR_CONNECTIONS_FILE=old_file, CONNECTOR_PUBLIC_URL=served.url
    )

    assert refused.returncode == 1
    assert "The running service has another entry" in refused.stderr
    assert requests.post(old_url, timeout=60).status_code == 404
    assert endpoints_of(world.account) == new_endpoints
    arrives(served, world.hotel)
    assert served.status()["health"]["state"] == "OK"


@pytest.mark.slow
def test_two_quick_reloads_with_new_secrets_stop_nothing_while_the_engine_is_slow(world):
    world.account.generate(reservations=3)
    served = all_settled(world, world.serve())
    edit_only_the_file(world)
    world.engine.requests.clear()
    world.engine.hang()

    world.change("lakeview", webhookSecret=secrets.token_hex(12))
    hang_up(served)
    eventually(lambda: world.engine.requests, what="work with the first new secret begins")
    world.change("lakeview", webhookSecret=secrets.token_hex(12))
    hang_up(served)
    world.engine.heal()

    eventually(lambda: endpoints_of(world.account) == [served.url + world.hotel.webhook_path])
    arrives(served, world.hotel)
    served.settled()


@pytest.mark.slow
def test_an_open_run_goes_on_through_a_reload(world):
    served = all_settled(world, world.serve())
    edit_only_the_file(world)
    world.account.generate(reservations=40)
    world.apaleo.page_cap = 10
    world.engine.hang("/records$")
    run = ask_for(served, "sync/full")
    eventually(lambda: world.engine.count("POST", "/records$"))

    client = world.account.add_client()
    world.change("lakeview", apaleoClientId=client.id, apaleoClientSecret=client.secret)
    assert served.api("POST", "/reload").json()["reloaded"]
    world.engine.heal()

    succeeds(run)
    assert (run.get().reservations_seen, world.hotel.out_of_step()) == (40, [])


@pytest.mark.slow
def test_a_pause_outlasts_a_restart_and_stores_deliveries_without_a_call(world):
    alpine = world.connect("alpine")
    served = all_settled(world, world.serve())
    assert served.api("POST", "/connections/lakeview/pause").json()["paused"]
    assert served.api("POST", "/connections/added/pause").json()["inFile"] is False
    served.stop()
    edit_only_the_file(world)
    added = world.connect("added")
    added.account.generate(reservations=3)
    # Any call with these would fail, and show as the connection's last error.
    client = world.account.clients.pop(world.hotel.entry["apaleoClientId"])
    world.engine.requests.clear()

    served = world.serve()
    stay = world.account.add_reservation(notify=False)
    assert served.post(world.hotel, stay) == 202
    arrives(served, alpine)
    succeeds(ask_for(served, "refresh", "alpine"))

    assert {request.headers["X-API-Key"] for request in world.engine.requests} == {
        alpine.tenant.key
    }
    assert not Connection.objects.exclude(last_error_at=None).exists()
    assert not added.account.subscriptions
    status = served.status()
    assert (status["pendingEvents"], status["health"]["state"]) == (1, "WARNING")
    world.account.clients[client.id] = client
    for name in ("lakeview", "added"):
        served.api("POST", f"/connections/{name}/resume")
    all_settled(world, served)
    eventually(lambda: world.hotel.in_step(stay) and not added.out_of_step())
