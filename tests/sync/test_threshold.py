"""Health warns of the tenant's review threshold while a regular is still one guest."""

import pytest

from tests.harness import crm
from tests.harness.health import OK, health_of


@pytest.fixture
def regular(world):
    world.full_sync()
    return world.account.person()


def stay(world, guest, times=1):
    """Someone else books, so each stay makes one record of the guest."""
    for _ in range(times):
        world.deliver(world.account.add_reservation(primaryGuest=guest))
        world.drain()


def guest_ids_of(world, guest):
    records = world.tenant.records.values()
    return {r.guest_id for r in records if r.body["payload"]["lastName"] == guest["lastName"]}


def test_health_warns_at_four_fifths_of_the_threshold_before_the_regular_splits(world, regular):
    stay(world, regular, times=7)
    assert health_of(world) == OK

    stay(world, regular)

    state, reasons = health_of(world)
    assert (state, len(guest_ids_of(world, regular))) == ("WARNING", 1)
    for words in ("8 records", "reviewThreshold of 10", "`preview lakeview --set-threshold`"):
        assert words in reasons
    assert not world.tenant.graph.reviews


@pytest.mark.slow
def test_the_warning_ends_with_the_reconciliation_after_the_threshold_is_raised(world, regular):
    stay(world, regular, times=8)
    world.reconcile()
    assert "reviewThreshold" in health_of(world)[1]

    world.tenant.graph.review_threshold = 100
    world.reconcile()

    assert health_of(world) == OK
    stay(world, regular, times=4)
    assert (health_of(world), len(guest_ids_of(world, regular))) == (OK, 1)


@pytest.mark.slow
def test_a_threshold_that_was_raised_too_little_warns_again_at_the_next_stay(world, regular):
    stay(world, regular, times=8)
    world.tenant.graph.review_threshold = 11
    world.reconcile()

    stay(world, regular)

    assert "reviewThreshold of 11" in health_of(world)[1]


def test_records_from_another_source_system_count_toward_the_warning(world, regular):
    for _ in range(7):
        crm.add_customer(world.tenant, regular)

    stay(world, regular)

    assert "8 records" in health_of(world)[1]


def test_many_reviews_alone_are_no_reason_to_warn(world, regular):
    """Namesakes with one birth date and no contact in common are each put up for review."""
    name = {"firstName": regular["firstName"], "lastName": regular["lastName"]}
    for _ in range(12):
        world.account.add_reservation(primaryGuest=name | {"birthDate": "1975-06-07"})

    assert world.reconcile().reviews_queued > 50
    assert health_of(world) == OK


def test_a_full_sync_counts_each_record_once(world):
    """Her bookings are stored while the page of her reservations is being looked up."""
    guest = world.account.person()
    for _ in range(3):
        world.account.add_reservation(primaryGuest=guest, booker=guest)

    world.full_sync()

    assert (world.tenant.received, health_of(world)) == (6, OK)
