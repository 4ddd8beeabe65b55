"""Apaleo lists, stores or allows less than it was asked to."""

import pytest

from connections import subscriptions
from tests.api.answers import status_of
from tests.harness.clock import HOUR
from tests.harness.health import OK, health_of

PATH = "/connections/lakeview/subscription"


def subscribe_and_sync(world):
    assert subscriptions.confirm(world.connection())
    world.full_sync()
    return dict(world.account.subscriptions)


@pytest.mark.parametrize("times", [1, 2, 9])
@pytest.mark.parametrize("status", [404, 204])
def test_a_list_that_seems_empty_brings_no_double_and_no_false_removal(world, status, times):
    before = subscribe_and_sync(world)

    world.apaleo.fail("/subscriptions$", status, method="GET", times=times)
    world.reconcile()
    assert world.account.subscriptions.keys() == before.keys()
    assert status_of(world)["subscription"]["state"] == "ACTIVE"

    world.apaleo.fail("/subscriptions$", status, method="GET", times=times)
    assert world.api("DELETE", PATH).json()["state"] == "REMOVED"
    assert world.account.subscriptions == {}


def test_a_list_that_cannot_be_read_stops_no_reconciliation(world):
    subscribe_and_sync(world)
    world.apaleo.fail("/subscriptions$", 200, [{"id": "x", "events": 5}], times=None)

    assert world.reconcile().outcome == "SUCCEEDED"


@pytest.mark.parametrize("listed", [[], ["ZRH"]])
def test_an_event_type_that_apaleo_drops_is_named_and_not_asked_for_again(world, listed):
    world.change("lakeview", apaleoPropertyIds=listed)
    world.account.dropped_events = {"reservation/checked-in"}
    subscribe_and_sync(world)
    world.apaleo.requests.clear()

    world.reconcile()

    assert world.apaleo.count("PUT") + world.apaleo.count("POST", "/subscriptions") == 0
    status = status_of(world)
    assert status["subscription"]["missingEventTypes"] == ["reservation/checked-in"]
    assert not status["fullSyncOwed"]
    assert "The subscription lacks reservation/checked-in" in health_of(world)[1]

    world.account.dropped_events = set()
    assert world.api("PUT", PATH).json()["missingEventTypes"] == []


@pytest.mark.parametrize("listed", [[], ["ZRH"]])
def test_without_the_right_to_booking_events_the_others_still_come(world, listed):
    world.change("lakeview", apaleoPropertyIds=listed)
    world.account.forbidden_topics = {"booking"}
    before = subscribe_and_sync(world)

    world.reconcile()
    world.account.add_reservation("ZRH")

    assert (world.account.subscriptions, world.account.deliver()) == (before, 1)
    assert not status_of(world)["fullSyncOwed"]
    state, reasons = health_of(world)
    assert state == "WARNING"
    assert all(words in reasons for words in ("lacks booking/", "more often"))


def test_full_syncs_run_more_often_until_the_booking_subscription_is_allowed(world):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    world.account.forbidden_topics = {"booking"}
    subscribe_and_sync(world)

    def next_run_after_two_days():
        for _ in range(4):
            world.later(12 * HOUR)
            world.reconcile()
        return world.sync_state().next_run()[0]

    assert next_run_after_two_days() == "FULL"

    world.account.forbidden_topics = set()
    world.reconcile()
    world.full_sync()
    assert (len(world.account.subscriptions), health_of(world)) == (2, OK)
    assert next_run_after_two_days() == "RECONCILE"


def test_a_socket_that_is_closed_on_reuse_does_not_fail_a_restore(world):
    world.apaleo.close_on_reuse()

    assert world.api("PUT", PATH).json()["state"] == "ACTIVE"
    assert len(world.account.subscriptions) == 1


@pytest.mark.parametrize("listed", [[], ["ZRH"]])
@pytest.mark.parametrize("refused", ["reservation/set-to-no-show", "booking/deleted"])
def test_a_refused_optional_event_costs_no_other_and_no_warning(world, settings, listed, refused):
    world.change("lakeview", apaleoPropertyIds=listed)
    world.account.refused_events = {refused}
    before = subscribe_and_sync(world)

    world.reconcile()

    events = {event for hook in before.values() for event in hook["events"]}
    assert set(settings.APALEO_EVENT_TYPES) - events == {refused}
    assert status_of(world)["subscription"]["missingEventTypes"] == [refused]
    assert (world.account.subscriptions, health_of(world)) == (before, OK)
