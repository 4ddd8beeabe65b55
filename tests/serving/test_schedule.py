from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from connections import subscriptions
from connections.models import Connection, Subscription
from sync.models import Run
from sync.runs import lifecycle, schedule
from tests.api.endpoint import endpoint  # noqa: F401

STAMPS = ["last_walk_ended_at", "last_activity_at", "last_full_sync_at", "refresh_scheduled_at"]


@pytest.fixture(autouse=True)
def no_refresh_by_chance(settings):
    settings.REFRESH_CRON = f"0 0 {(timezone.now().hour + 12) % 24} * * *"


@pytest.fixture
def synced(world):
    world.full_sync()


def started():
    """Two sweeps, since a second one must start nothing more."""
    schedule.start_due_runs()
    schedule.start_due_runs()
    return sorted(Run.objects.open().values_list("kind", "why"))


def finish():
    for run in Run.objects.open():
        lifecycle.advance(run)


def set_back(*fields, **span):
    Connection.objects.update(**dict.fromkeys(fields, timezone.now() - timedelta(**span)))


def test_a_new_connection_syncs_once_its_subscription_was_tried(world):
    Subscription.objects.update(due_at=timezone.now())
    assert started() == []

    Subscription.objects.update(attempts=1)
    assert started() == [("FULL", "the connection has never completed one")]
    finish()
    assert started() == []


def test_without_sync_on_boot_the_first_sync_waits_to_be_asked_for(world, settings):
    settings.SYNC_ON_BOOT = False
    assert started() == []

    world.full_sync()
    set_back("last_walk_ended_at", minutes=16)
    assert started() == [("RECONCILE", "RECONCILE_INTERVAL has passed")]


def test_a_reconciliation_waits_for_its_interval(synced):
    set_back("last_walk_ended_at", minutes=14)
    assert started() == []

    set_back("last_walk_ended_at", minutes=16)
    assert [kind for kind, _ in started()] == ["RECONCILE"]


def test_a_gap_owes_a_full_sync_and_a_delivery_does_not_hide_it(world, synced):
    set_back("last_activity_at", hours=25)
    world.deliver(world.account.add_reservation())
    world.drain()

    assert started() == [("FULL", "nothing was processed for longer than RESYNC_AFTER_GAP")]
    finish()
    assert started() == []


def test_a_delivery_within_the_gap_is_activity(world, synced, settings):
    set_back("last_activity_at", hours=23)
    world.deliver(world.account.add_reservation())
    world.drain()

    settings.RESYNC_AFTER_GAP = timedelta(hours=1)
    assert started() == []


@pytest.mark.usefixtures("synced", "endpoint")
def test_a_new_subscription_owes_a_full_sync(world):
    subscriptions.confirm(world.connection())

    assert started() == [("FULL", "the subscription had to be created or replaced")]


def test_a_changed_property_list_owes_a_full_sync(world, synced):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])

    assert started() == [("FULL", "the property list changed")]


def test_an_old_full_sync_owes_a_new_one(synced):
    set_back("last_full_sync_at", days=8)

    assert started() == [("FULL", "the last one is older than FULL_SYNC_INTERVAL")]


def test_an_owed_full_sync_waits_for_the_walk_in_progress(world, synced):
    lifecycle.start(world.connection(), "RECONCILE", "ada")
    world.sync_state().request_full_sync("a reason")
    assert started() == [("RECONCILE", "")]

    finish()
    assert started() == [("FULL", "a reason")]


def test_what_became_owed_during_a_full_sync_is_still_owed_after_it(world):
    world.account.add_reservation()
    started()
    lifecycle.advance(Run.objects.get(), should_end=lambda: True)
    world.sync_state().request_full_sync("a later reason")

    finish()

    assert started() == [("FULL", "a later reason")]


@pytest.mark.parametrize("how", ["fails", "is cancelled"])
def test_a_full_sync_that_does_not_complete_takes_the_next_reconciliations_place(world, how):
    started()
    if how == "fails":
        world.engine.fail("", 401, times=None)
        finish()
    else:
        lifecycle.cancel(Run.objects.get(), "ada")
    assert (Run.objects.get().outcome, started()) == ("FAILED", [])

    set_back("last_walk_ended_at", minutes=16)
    assert [kind for kind, _ in started()] == ["FULL"]


def test_a_cancelled_full_sync_that_was_not_owed_delays_no_later_one(world, synced):
    lifecycle.cancel(lifecycle.start(world.connection(), "FULL", "ada"), "ada")
    assert started() == []

    world.sync_state().request_full_sync("a reason")
    assert started() == [("FULL", "a reason")]


@pytest.mark.parametrize(("hours", "walk"), [(23, "RECONCILE"), (72, "FULL")])
def test_downtime_gives_one_walk_and_one_refresh(synced, hours, walk):
    set_back(*STAMPS, hours=hours)

    assert [kind for kind, _ in started()] == [walk, "REFRESH"]
    finish()
    assert started() == []


@pytest.mark.parametrize(
    ("cron", "zone", "now", "slot"),
    [
        ("0 0 3 * * *", "UTC", "2026-07-10T12:00", "2026-07-10T03:00"),
        ("30 15 3 * * *", "UTC", "2026-07-10T03:15:29", "2026-07-09T03:15:30"),
        ("15 3 * * *", "UTC", "2026-07-10T12:00", "2026-07-10T03:15"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-07-10T12:00", "2026-07-10T01:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-10-25T12:00", "2026-10-25T02:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-10-25T01:30", "2026-10-24T01:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-03-29T12:00", "2026-03-29T01:00"),
    ],
)
def test_the_cron_has_seconds_first_and_follows_tz(settings, monkeypatch, cron, zone, now, slot):
    settings.REFRESH_CRON, settings.TIME_ZONE = cron, zone
    monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(now).replace(tzinfo=UTC))

    assert schedule.last_refresh_slot().astimezone(UTC).isoformat().startswith(slot)
