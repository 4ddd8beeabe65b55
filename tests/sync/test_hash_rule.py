"""What is submitted, and when a hash may be trusted."""

from datetime import timedelta

import pytest

from sync.models import ApaleoObject


@pytest.fixture
def stay(world):
    reservation_id = world.account.add_reservation(additionalGuests=[world.account.person()])
    world.full_sync()
    return reservation_id


def people(world, reservation_id):
    document = world.account.reservations[reservation_id]
    return {name: document[name] for name in ("primaryGuest", "additionalGuests")}


def test_an_edit_that_touches_no_identity_submits_nothing(world, stay):
    guest = people(world, stay)["primaryGuest"]
    padded = guest | {"lastName": f" {guest['lastName']} ", "address": {"city": "Bern"}}
    world.edit(stay, status="Canceled", departure="2031-01-01T10:00:00+01:00", primaryGuest=padded)

    assert world.reconcile().versions_submitted == 0
    assert world.row(stay).state == "UNCHANGED"


def test_a_changed_person_submits_everyone_on_the_version(world, stay):
    world.edit(stay, primaryGuest=world.account.person())

    assert world.reconcile().records_submitted == 2
    world.assert_converged()


def test_a_slot_that_is_gone_is_released(world, stay):
    world.edit(stay, additionalGuests=None)

    world.reconcile()

    assert list(world.held(stay)) == [("PRIMARY_GUEST", None)]


def test_a_version_with_nobody_on_it_changes_nothing_that_is_held(world, stay):
    held = world.held(stay)
    world.edit(stay, primaryGuest={"lastName": " "}, additionalGuests=None)

    assert world.reconcile().records_submitted == 0
    assert world.held(stay) == held
    assert world.row(stay).state == "NOBODY"


def test_people_a_then_b_half_stored_then_a_again_ends_with_a(world, stay):
    a = people(world, stay)
    world.edit(stay, primaryGuest=world.account.person())
    world.tenant.refuse = lambda record: record["sourceObject"]["role"] == "ADDITIONAL_GUEST"
    assert world.reconcile().outcome == "FAILED"
    world.tenant.refuse = None

    world.edit(stay, **a)
    world.reconcile()

    world.assert_converged()


def test_people_a_then_b_stored_but_never_answered_then_a_again_ends_with_a(world, stay):
    a = people(world, stay)
    world.edit(stay, primaryGuest=world.account.person())
    world.engine.fail("/records", status=401, after=True, times=2)
    assert world.reconcile().outcome == "FAILED"

    world.edit(stay, **a)
    world.reconcile()

    world.assert_converged()


def test_a_second_is_submitted_only_once_it_is_over(world, stay):
    world.clock.stop()
    world.account.edit_reservation(stay, primaryGuest=world.account.person())
    world.deliver(stay)
    world.drain()
    assert world.row(stay).state == "DEFERRED"

    world.edit(stay, primaryGuest=world.account.person())
    world.drain()

    world.assert_converged()


def test_a_foreground_run_waits_for_a_version_that_it_deferred(world):
    world.account.add_reservation(age=0)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()


def test_a_version_far_in_the_future_is_reported_and_not_deferred(world):
    next_year = world.clock.now().replace(microsecond=0) + timedelta(days=365)
    reservation_id = world.account.add_reservation(modified=next_year.isoformat())

    world.full_sync()

    assert world.hotel.in_step(reservation_id)
    assert f"{reservation_id} is dated in the future" in world.connection().last_error_reason
    assert world.connection().sync_points.first().modified_through < next_year


def test_a_bookings_dates_that_move_under_one_version_travel_with_the_next(world, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    world.edit(stay, departure="2031-01-01T10:00:00+01:00")
    assert world.full_sync().records_submitted == 0

    world.account.edit_booking(booking_id, comment="late")
    world.later()
    world.full_sync()

    [record] = world.tenant.roster("booking", booking_id).values()
    assert record.body["sourceObject"]["businessEnd"] == "2031-01-01T10:00:00+01:00"


def test_a_retried_version_keeps_the_hash_of_its_first_claim(world, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.later()
    world.engine.fail("/records", status=401, after=True, times=2)
    world.full_sync()
    world.edit(stay, departure="2031-01-01T10:00:00+01:00")
    assert world.full_sync().duplicates == 1

    world.account.edit_booking(booking_id, comment="late")
    world.later()

    assert world.full_sync().versions_submitted == 1


def test_an_unreadable_version_is_sent_once_and_suppresses_nothing(world, stay):
    world.edit(stay, primaryGuest=world.account.person(), modified="yesterday")
    for _ in range(2):
        world.deliver(stay)
        world.drain()
    sent = [r.body for key, r in world.tenant.records.items() if key.endswith(":yesterday")]
    assert ["recordTimestamp" in body for body in sent] == [False, False]
    assert world.connection().duplicates == 0

    world.edit(stay, comment="the same people, with a date again")
    world.reconcile()

    world.assert_converged()
    assert not ApaleoObject.objects.filter(hash="").exists()
