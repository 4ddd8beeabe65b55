import time
from datetime import timedelta
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from django_q.models import OrmQ

from connections import activity
from connections.models import Connection
from deliveries.models import Delivery, HourlyCount, Inbox
from guestgraph_apaleo import tasks
from guestgraph_apaleo.models import Action
from guestgraph_apaleo.serving import tick
from sync.models import ApaleoObject, HeldGuestId, Run, SyncPoint
from sync.runs import lifecycle
from tests.harness.clock import DAY, HOUR

pytestmark = pytest.mark.both_databases


def test_only_what_finished_before_the_retention_is_pruned(world):
    world.full_sync()
    still_open = lifecycle.start(world.connection(), "FULL", "ada")
    world.deliver(world.account.add_reservation())
    world.deliver("IGNORED", "Folio")
    world.drain()
    world.deliver("DISMISSED")
    Delivery.objects.targets().dismiss("ada", "Test data")
    world.deliver("PENDING")
    world.later(31 * DAY)
    recent = world.refresh()
    world.deliver("RECENT", "Folio")

    tasks.prune()

    assert sorted(one.status for one in Delivery.objects.all()) == [
        "DISMISSED",
        "IGNORED",
        "PENDING",
    ]
    assert set(Run.objects.all()) == {still_open, recent}


def test_activity_is_kept_for_a_retention_of_its_own(world, settings):
    activity.record("lakeview", "ada", "paused the connection")
    world.later(400 * DAY)
    activity.record("lakeview", "ada", "resumed the connection")

    tasks.prune()
    assert Action.objects.count() == 2

    settings.ACTIVITY_RETENTION = timedelta(days=365)
    tasks.prune()
    assert Action.objects.get().change_message == "Resumed the connection"


def test_pruning_that_runs_out_of_time_goes_on_the_next_time(world, monkeypatch):
    finished = {"state": "PROCESSED", "finished_at": timezone.now()}
    Delivery.objects.bulk_create(
        Delivery(connection_id="lakeview", event_id=number, **finished) for number in range(1000)
    )
    world.later(31 * DAY)
    # As if the database took an hour to delete anything.
    an_hour_on = SimpleNamespace(monotonic=lambda: time.monotonic() + HOUR, sleep=time.sleep)
    monkeypatch.setattr("connections.batches.time", an_hour_on)

    tasks.prune()
    assert 0 < Delivery.objects.count() < 1000
    tasks.prune()
    assert not Delivery.objects.exists()


def rows(name):
    models = (Delivery, HourlyCount, Run, ApaleoObject, HeldGuestId, SyncPoint)
    return [model.objects.filter(connection=name).count() for model in models]


@pytest.fixture
def departed(world):
    """The connection `alpine`, with rows of every kind, has left the file."""
    world.connect("alpine")
    for name, hotel in world.hotels.items():
        world.deliver(hotel.account.add_reservation(), name=name)
        world.drain(name)
        world.full_sync(name)
    world.deliver("R-1", name="alpine")
    world.sync_state("alpine").request_full_sync("a reason")
    hotel = world.hotels["alpine"]
    world.disconnect("alpine")
    return hotel


def test_a_connection_that_left_keeps_its_rows_and_is_not_worked_on(world, departed):
    before = rows("alpine")
    OrmQ.objects.all().delete()
    Inbox.objects.update(queued_at=None)

    tick.enqueue_inboxes()
    tick.enqueue_runs()
    world.later(31 * DAY)
    tasks.prune()

    assert (rows("alpine"), OrmQ.objects.count()) == (before, 0)
    assert world.web.post(departed.webhook_path).status_code == 404
    assert world.api("GET", "/connections/alpine/runs").status_code == 404
    assert [entry["id"] for entry in world.api("GET", "/status").json()["connections"]] == [
        "lakeview"
    ]


def test_its_secret_may_be_used_again(world, departed):
    world.change("lakeview", webhookSecret=departed.entry["webhookSecret"])

    world.deliver("R-2")

    assert Delivery.objects.get(object_id="R-2").connection_id == "lakeview"


def test_purge_asks_first_and_deletes_only_that_connection(world, departed, monkeypatch):
    ours, theirs = rows("lakeview"), rows("alpine")
    monkeypatch.setattr("sys.stdin", StringIO("y\nalpine\n"))

    with pytest.raises(CommandError, match="Nothing was changed"):
        call_command("purge", "alpine", stdout=StringIO())
    assert all(theirs)
    assert rows("alpine") == theirs
    call_command("purge", "alpine", stdout=StringIO())

    assert (rows("lakeview"), any(rows("alpine"))) == (ours, False)
    assert Connection.objects.get().name == "lakeview"


@pytest.mark.parametrize(("name", "said"), [("lakeview", "still in"), ("other", "no connection")])
def test_purge_refuses_a_served_or_unknown_connection(world, name, said):
    with pytest.raises(CommandError, match=said):
        call_command("purge", name, "--yes")
