from io import StringIO

import pytest
from django import db
from django.core.management import CommandError, call_command
from django_q.models import OrmQ

from connections import subscriptions
from connections.models import Connection
from connections.pause import pause
from guestgraph_apaleo.serving import tick
from sync.models import Run
from sync.runs import lifecycle
from tests.api.answers import assert_problem, status_of
from tests.api.endpoint import endpoint  # noqa: F401
from tests.guests.reader import activity


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue()


def work(world, name="lakeview"):
    tick.enqueue_runs()
    tick.enqueue_inboxes()
    world.drain(name)


def calls(world):
    return len(world.apaleo.requests) + len(world.engine.requests)


def test_a_paused_connection_stores_deliveries_and_calls_neither_side(world):
    assert world.api("POST", "/connections/lakeview/pause").json() == {
        "paused": True,
        "inFile": True,
    }
    world.deliver(world.account.add_reservation())

    work(world)

    status = status_of(world)
    assert (calls(world), Run.objects.count(), OrmQ.objects.count()) == (0, 0, 0)
    assert (status["health"]["state"], status["pendingEvents"]) == ("WARNING", 1)
    for call in ("sync/full", "refresh", "refill"):
        assert_problem(world.api("POST", f"/connections/lakeview/{call}"), 409, "connection-paused")

    command("resume", "lakeview")
    world.drain()
    world.assert_converged()
    assert activity() == [
        ("the ops API", "Paused the connection"),
        ("the command line", "Resumed the connection"),
    ]


@pytest.mark.slow
def test_an_open_run_rests_during_a_pause_and_then_goes_on(world):
    world.account.generate(reservations=600)
    run = lifecycle.start(world.connection(), "FULL", "ada")
    world.engine.on(
        "/records", lambda _: (pause("lakeview", "ada"), db.connection.close()), times=1
    )

    lifecycle.advance(run)
    before = calls(world)
    assert not lifecycle.advance(run)
    run = Run.objects.get()
    assert (run.waits_for, calls(world)) == ("The connection is paused", before)

    world.api("POST", "/connections/lakeview/resume")
    assert world.see_through(run).reservations_seen == 600
    world.assert_converged()


def test_a_hotel_that_is_paused_before_it_is_loaded_can_be_previewed_and_sends_nothing(world):
    assert "not in the file" in command("pause", "alpine")
    alpine = world.connect("alpine", apaleoPropertyIds=["ZRH"])
    alpine.account.generate(reservations=5)

    assert "a first full sync sends" in command("preview", "alpine")
    work(world, "alpine")
    with pytest.raises(CommandError):
        command("full_sync", "alpine")
    assert (alpine.tenant.received, Run.objects.filter(connection="alpine").count()) == (0, 0)

    command("resume", "alpine")
    command("full_sync", "alpine")
    world.assert_converged("alpine")


@pytest.mark.usefixtures("endpoint")
def test_a_hotel_that_leaves_the_file_still_subscribed_is_noticed_and_not_purged(world):
    subscriptions.confirm(world.connection())
    world.disconnect("lakeview")

    assert world.api("GET", "/status").json()["subscriptionsLeftBehind"] == ["lakeview"]
    assert b"subscriptions_left_behind 1" in world.api("GET", "/metrics").content
    assert "may still hold its subscription" in command("status")
    with pytest.raises(CommandError, match="subscription remove lakeview"):
        command("purge", "lakeview", "--yes")

    command("purge", "lakeview", "--yes", "--leave-subscription")
    assert not Connection.objects.exists()


@pytest.mark.usefixtures("endpoint")
def test_off_boarding_in_order_leaves_nothing_also_while_paused(world):
    subscriptions.confirm(world.connection())
    world.account.generate(reservations=3)
    world.full_sync()

    command("pause", "lakeview")
    command("subscription", "remove", "lakeview")
    world.disconnect("lakeview")
    assert world.api("GET", "/status").json()["subscriptionsLeftBehind"] == []
    command("purge", "lakeview", "--yes")

    assert (world.account.subscriptions, Connection.objects.count()) == ({}, 0)


@pytest.mark.usefixtures("endpoint")
def test_a_subscription_in_the_account_that_a_connection_had_before_is_not_forgotten(world):
    subscriptions.confirm(world.connection())
    world.connect("lakeview", world.apaleo.add_account("OTHER", properties=["ZRH"]))
    subscriptions.confirm(world.connection())

    assert "LAKEVIEW was left behind" in str(status_of(world)["health"]["reasons"])
    command("subscription", "remove", "lakeview")
    world.disconnect("lakeview")
    with pytest.raises(CommandError, match="may still hold"):
        command("purge", "lakeview", "--yes")
