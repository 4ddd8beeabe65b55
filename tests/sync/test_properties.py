"""Training bookings stay out of the graph."""

from io import StringIO

import pytest
from django.core.management import call_command

from tests.api.answers import status_of


@pytest.fixture
def training(world):
    world.account.set_live("ZRH")
    world.account.add_reservation("ZRH", age=9000)
    return world.account.add_reservation("GVA", age=9000)


def left_out(world, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    return world.hotel.out_of_step() == [("reservation", stay), ("booking", booking_id)]


def test_a_property_in_test_is_left_out_beside_a_live_one(world, training):
    world.deliver(training)
    world.drain()
    world.full_sync()
    call_command("preflight", stdout=(said := StringIO()))
    call_command("verify", stdout=StringIO(), stderr=StringIO())

    assert left_out(world, training)
    assert status_of(world)["propertiesLeftOut"] == ["GVA"]
    assert "left out while in Test: GVA" in said.getvalue()


def test_it_comes_in_with_a_full_sync_once_it_is_live(world, training):
    world.full_sync()
    world.account.set_live("GVA")

    run = world.reconcile()

    assert (run.kind, run.why) == ("FULL", "GVA is no longer left out")
    world.assert_converged()


def test_naming_it_takes_it_anyway(world, training):
    world.change("lakeview", apaleoPropertyIds=["ZRH", "GVA"])

    world.full_sync()

    world.assert_converged()


def test_a_new_one_is_left_out_from_its_first_delivery(world):
    world.account.set_live("ZRH")
    world.full_sync()
    world.account.add_property("TRAINING")
    stay = world.account.add_reservation("TRAINING")

    world.deliver(stay)
    world.drain()

    assert left_out(world, stay)
