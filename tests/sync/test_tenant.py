"""The tenant holds less than the connector believes, or more."""

import pytest

from connections.models import Connection
from guestgraph_apaleo.pruning import purge
from guestgraph_apaleo.sandbox import Response
from sync.models import ApaleoObject


@pytest.fixture
def synced(world):
    world.account.generate(reservations=40)
    world.full_sync()
    return list(world.account.reservations)


def lose_the_database(world):
    purge(Connection.objects.get())
    world.write_file()


def test_an_emptied_tenant_is_filled_again_by_the_next_walk(world, synced):
    world.tenant.empty()

    run = world.reconcile()

    assert (run.kind, run.outcome) == ("FULL", "SUCCEEDED")
    assert "no longer holds" in run.why
    world.assert_converged()
    assert world.connection().full_sync_owed_at is None


@pytest.mark.parametrize("content_type", ["text/html", "application/problem+json"])
def test_a_404_from_something_in_front_of_the_engine_drops_nothing(world, synced, content_type):
    world.engine.fail("", 404, b"{}", {"Content-Type": content_type}, times=None)

    assert "The engine answered 404" in world.reconcile().last_error
    world.assert_converged()


def test_a_delivery_into_an_emptied_tenant_does_not_hide_the_loss(world, synced):
    world.tenant.empty()
    world.edit(synced[0], primaryGuest=world.account.person())
    world.deliver(synced[0])
    world.drain()
    assert world.hotel.in_step(synced[0])

    world.full_sync()

    world.assert_converged()


def test_a_key_that_names_another_tenant_with_the_same_objects_gets_its_guest_ids(world, synced):
    twin = world.connect("twin", world.account)
    world.full_sync("twin")
    sent = twin.tenant.received
    world.connect("lakeview", world.account, twin.tenant)

    world.full_sync()

    world.assert_converged()
    assert twin.tenant.received == sent


def test_a_changed_account_drops_the_state(world, synced):
    other = world.apaleo.add_account("OTHER", properties=["BER"])
    other.generate(reservations=5, seed=9)
    world.connect("lakeview", other, world.tenant)

    world.reconcile()

    world.assert_converged()
    assert ApaleoObject.objects.count() == 9


def test_a_first_full_sync_adopts_what_agrees_and_submits_the_rest(world, synced):
    for stay in synced[:30]:
        world.account.edit_reservation(stay, comment="modified moves, the people stay")
    world.edit(synced[30], primaryGuest=world.account.person())
    world.account.add_reservation()
    lose_the_database(world)

    run = world.full_sync()

    assert (run.versions_submitted, run.duplicates) == (3, 0)
    assert world.row(synced[0]).state == "ADOPTED"
    world.assert_converged()
    assert world.full_sync().records_submitted == 0


def test_a_delivery_before_the_first_full_sync_adopts_too(world, synced):
    world.edit(synced[0], comment="a quiet room")
    lose_the_database(world)
    sent = world.tenant.received

    world.deliver(synced[0])
    world.drain()

    assert world.tenant.received == sent
    assert world.held(synced[0])


def test_other_people_under_the_same_version_leave_no_hash(world, synced):
    stay = synced[0]
    modified = world.account.reservations[stay]["modified"]
    world.edit(stay, primaryGuest=world.account.person(), modified=modified)
    lose_the_database(world)
    world.full_sync()
    assert not world.hotel.in_step(stay)

    world.edit(stay, comment="any later version")
    world.reconcile()

    world.assert_converged()


def test_adoption_is_not_decided_by_one_object_of_a_page(world):
    world.account.generate(reservations=60)
    world.full_sync()
    lose_the_database(world)
    unknown = world.account.reservations[world.account.add_reservation()]["bookingId"]
    for booking_id in set(world.account.bookings) - {unknown}:
        world.account.edit_booking(booking_id, comment="modified moves")
    world.later()
    listed = sorted(world.account.bookings.values(), key=lambda booking: booking["id"] != unknown)
    nobody = [listed[0] | {"id": "EMPTY", "booker": None}]
    pages = iter([nobody, listed])
    count = len(listed) + 1
    world.apaleo.on(
        "/bookings$", lambda _: Response(200, {"bookings": next(pages), "count": count})
    )

    assert world.full_sync().versions_submitted == 2
