"""The tenant holds objects that the connector has no row for."""

import pytest

from connections.models import Connection
from guestgraph_apaleo.tasks import purge


@pytest.fixture
def synced(world):
    world.account.generate(reservations=40)
    world.full_sync()
    return list(world.account.reservations)


def lose_the_database(world):
    purge(Connection.objects.get())
    world.write_file()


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


@pytest.mark.slow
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


def test_a_contact_stays_with_its_keeper_who_has_left_the_reservation(world):
    ida = world.account.person()
    stay = world.account.add_reservation(primaryGuest=ida)
    world.full_sync()
    world.edit(stay, primaryGuest=world.account.person())
    world.reconcile()
    lose_the_database(world)
    other = world.account.add_reservation(primaryGuest=world.account.person(email=ida["email"]))

    world.deliver(other)
    world.drain()

    assert world.withheld(other) == {("PRIMARY_GUEST", "EMAIL", "SHARED")}
