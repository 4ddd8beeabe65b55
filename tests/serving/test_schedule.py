from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from connections import subscriptions
from connections.models import Subscription
from sync.models import Run
from sync.runs import lifecycle, schedule
from tests.api.endpoint import endpoint  # noqa: F401
from tests.harness.clock import HOUR, MINUTE


@pytest.fixture
def synced(world):
    world.full_sync()


@pytest.fixture
def no_nightly_refresh(settings):
    settings.REFRESH_CRON = "0 0 3 1 7 *"


def started():
    """Two ticks, since a second one must start nothing more."""
    schedule.start_due_runs()
    schedule.start_due_runs()
    return sorted(Run.objects.open().values_list("kind", "why"))


def finish():
    for run in Run.objects.open():
        lifecycle.advance(run)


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
    world.later(16 * MINUTE)
    assert started() == [("RECONCILE", "RECONCILE_INTERVAL has passed")]


def test_a_reconciliation_waits_for_its_interval(world, synced):
    world.later(14 * MINUTE)
    assert started() == []

    world.later(2 * MINUTE)
    assert [kind for kind, _ in started()] == ["RECONCILE"]


@pytest.mark.usefixtures("no_nightly_refresh")
def test_a_gap_requests_a_full_sync_and_a_delivery_does_not_hide_it(world, synced):
    world.later(25 * HOUR)
    world.deliver(world.account.add_reservation())
    world.drain()

    assert started() == [("FULL", "nothing was processed for longer than RESYNC_AFTER_GAP")]
    finish()
    assert started() == []


@pytest.mark.usefixtures("no_nightly_refresh")
def test_a_delivery_within_the_gap_is_activity(world, settings):
    settings.RECONCILE_INTERVAL = timedelta(days=2)
    world.full_sync()
    world.later(23 * HOUR)
    world.deliver(world.account.add_reservation())
    world.drain()

    settings.RESYNC_AFTER_GAP = timedelta(hours=1)
    assert started() == []


@pytest.mark.usefixtures("synced", "endpoint")
def test_a_new_subscription_requests_a_full_sync(world):
    subscriptions.confirm(world.connection())

    assert started() == [("FULL", "the subscription had to be created or replaced")]


def test_a_changed_property_list_requests_a_full_sync(world, synced):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])

    assert started() == [("FULL", "the property list changed")]


@pytest.mark.usefixtures("no_nightly_refresh")
def test_an_old_full_sync_requests_a_new_one(world, synced):
    for _ in range(8):
        world.later(23 * HOUR)
        world.reconcile()

    assert started() == [("FULL", "the last one is older than FULL_SYNC_INTERVAL")]


def test_a_requested_full_sync_waits_for_the_run_in_progress(world, synced):
    lifecycle.start(world.connection(), "RECONCILE", "ada")
    world.sync_state().request_full_sync("a reason")
    assert started() == [("RECONCILE", "")]

    finish()
    assert started() == [("FULL", "a reason")]


def test_what_was_requested_during_a_full_sync_is_still_requested_after_it(world):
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

    world.later(16 * MINUTE)
    assert [kind for kind, _ in started()] == ["FULL"]


def test_a_cancelled_full_sync_that_was_not_requested_delays_no_later_one(world, synced):
    lifecycle.cancel(lifecycle.start(world.connection(), "FULL", "ada"), "ada")
    assert started() == []

    world.sync_state().request_full_sync("a reason")
    assert started() == [("FULL", "a reason")]


@pytest.mark.parametrize(("hours", "kind"), [(23, "RECONCILE"), (72, "FULL")])
def test_downtime_gives_one_sync_and_one_refresh(world, synced, hours, kind):
    world.later(hours * HOUR)

    assert [one for one, _ in started()] == [kind, "REFRESH"]
    finish()
    assert started() == []


@pytest.mark.parametrize(
    ("cron", "zone", "now", "slot"),
    [
        ("0 0 3 * * *", "UTC", "2026-07-10T12:00", "2026-07-10T03:00"),
        ("30 15 3 * * *", "UTC", "2026-07-10T03:15:29", "2026-07-09T03:15:30"),
        ("15 3 * * *", "UTC", "2026-07-10T12:00", "2026-07-10T03:15"),
        # The first Monday with six fields; with five, any Monday or any of the first seven days.
        ("0 0 3 1-7 * MON", "UTC", "2026-07-21T12:00", "2026-07-06T03:00"),
        ("0 3 1-7 * MON", "UTC", "2026-07-21T12:00", "2026-07-20T03:00"),
        ("0 0 3 ? * MON", "UTC", "2026-07-21T12:00", "2026-07-20T03:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-07-10T12:00", "2026-07-10T01:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-10-25T12:00", "2026-10-25T02:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-10-25T01:30", "2026-10-24T01:00"),
        ("0 0 3 * * *", "Europe/Zurich", "2026-03-29T12:00", "2026-03-29T01:00"),
    ],
)
def test_the_cron_has_seconds_first_and_follows_tz(world, settings, cron, zone, now, slot):
    settings.REFRESH_CRON, settings.TIME_ZONE = cron, zone
    world.clock.stop()
    world.clock.move_to(datetime.fromisoformat(now).replace(tzinfo=UTC))

    assert schedule.last_refresh_slot().astimezone(UTC).isoformat().startswith(slot)
