import pytest
from django import db

from connections.leases import lease
from deliveries.models import Delivery, HourlyCount, Inbox
from tests.api.answers import status_of

pytestmark = pytest.mark.both_databases


@pytest.fixture
def stay(world):
    stay = world.account.add_reservation()
    world.full_sync()
    world.apaleo.requests.clear()
    return stay


def reads(world, stay):
    return world.apaleo.count("GET", f"/reservations/{stay}$")


def states():
    return list(Delivery.objects.order_by("pk").values_list("state", flat=True))


def test_a_new_reservation_arrives_with_its_booking(world, log):
    stay = world.account.add_reservation()
    world.deliver(stay)
    assert world.is_due()

    world.drain()

    world.assert_converged()
    assert (states(), world.is_due()) == (["PROCESSED"], False)
    assert f"lakeview: reservation {stay} submitted (1 delivery)\n" in log.text
    assert f"lakeview: booking {world.row(stay).booking_id} submitted\n" in log.text
    status = status_of(world)
    assert (status["counters"]["versionsSubmitted"], status["pendingEvents"]) == (2, 0)
    assert status["lastActivityAt"]


@pytest.mark.slow
def test_each_object_is_read_once_for_all_its_deliveries(world):
    stays = [world.account.add_reservation() for _ in range(60)]
    for stay in stays * 3:
        world.deliver(stay)

    world.drain()

    assert {reads(world, stay) for stay in stays} == {1}
    assert world.apaleo.count("GET", "/bookings/") == 60
    assert states() == ["PROCESSED"] * 180
    assert sum(HourlyCount.objects.values_list("processed", flat=True)) == 180
    world.assert_converged()


def test_an_edit_that_touches_no_person_submits_nothing(world, stay, log):
    received = world.tenant.received
    world.edit(stay, comment="A quiet room")
    world.deliver(stay)
    world.deliver(stay)

    world.drain()

    assert (world.tenant.received, states()) == (received, ["PROCESSED"] * 2)
    assert world.apaleo.count("GET", "/bookings/") == 0
    assert f"reservation {stay} had nothing to submit (2 deliveries)" in log.text


def test_a_delivery_that_arrives_during_the_read_gets_a_read_of_its_own(world, stay):
    def edit_again(request):
        world.edit(stay, primaryGuest=world.account.person())
        world.deliver(stay)
        db.connection.close()

    world.deliver(stay)
    world.apaleo.on(f"/reservations/{stay}", edit_again, times=1, after=True)

    world.drain()

    assert (reads(world, stay), states()) == (2, ["PROCESSED"] * 2)
    world.assert_converged()


def test_two_edits_in_one_second_end_with_the_later_person(world, stay):
    world.clock.stop()
    for _ in range(2):
        world.account.edit_reservation(stay, primaryGuest=world.account.person())
        world.deliver(stay)
        world.drain()
    assert states() == ["PENDING"] * 2

    world.later()
    world.drain()

    assert states() == ["PROCESSED"] * 2
    assert {delivery.attempts for delivery in Delivery.objects.all()} == {0}
    world.assert_converged()


def test_a_deferred_object_and_its_delivery_share_the_second_read(world, stay):
    other = world.account.add_reservation()
    world.clock.stop()
    for edited in (other, stay):
        world.later(1)
        world.account.edit_reservation(edited, primaryGuest=world.account.person())
        world.deliver(edited)
    world.drain()
    for edited in (other, stay):
        assert Delivery.objects.get(object_id=edited).next_attempt_at == world.row(edited).due_at
    world.apaleo.requests.clear()

    for _ in range(2):
        world.later()
        world.drain()

    assert (reads(world, stay), reads(world, other), states()) == (1, 1, ["PROCESSED"] * 2)
    world.assert_converged()


def test_a_page_read_before_a_delivery_does_not_undo_it(world, stay):
    def edit_and_drain(request):
        if "sort" in request.query and not Delivery.objects.exists():
            world.edit(stay, primaryGuest=world.account.person())
            world.deliver(stay)
            world.drain()
        db.connection.close()

    world.edit(stay, primaryGuest=world.account.person())
    world.apaleo.on("/reservations$", edit_and_drain, after=True)

    world.reconcile()

    assert states() == ["PROCESSED"]
    world.assert_converged()


def test_an_object_that_is_gone_or_elsewhere_ends_its_delivery(world):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    elsewhere = world.account.add_reservation("GVA")
    world.deliver(elsewhere)
    world.deliver(world.account.reservations[elsewhere]["bookingId"], "Booking")
    world.deliver("NEVER-1")

    world.settle()

    assert (states(), world.tenant.received) == (["PROCESSED"] * 3, 0)
    assert (world.row("NEVER-1").state, world.row(elsewhere).state) == ("GONE", "ELSEWHERE")


def test_a_connection_is_drained_by_one_process_at_a_time(world, stay):
    world.deliver(stay)

    with lease(Inbox.objects.filter(connection="lakeview")):
        world.drain()
        assert (world.is_due(), states()) == (False, ["PENDING"])
    world.settle()

    assert states() == ["PROCESSED"]


def test_a_drain_that_was_overtaken_makes_its_successor_wait_for_nothing(world, stay):
    def overtake(request):
        Inbox.objects.update(lease_token=None, lease_until=None)
        db.connection.close()

    world.deliver(stay)
    world.apaleo.on(f"/reservations/{stay}", overtake, times=1)
    world.apaleo.fail("/booking/", times=None)

    world.drain()

    assert (states(), Inbox.objects.get().failures, world.is_due()) == (["PENDING"], 0, True)


def test_credentials_of_another_account_read_no_object(world):
    world.change("lakeview", apaleoAccount="OTHER")
    world.deliver(world.account.add_reservation())

    world.drain()

    assert (states(), world.apaleo.count("GET", "/booking/")) == (["PENDING"], 0)
    assert "'LAKEVIEW', not 'OTHER'" in status_of(world)["lastError"]["reason"]
