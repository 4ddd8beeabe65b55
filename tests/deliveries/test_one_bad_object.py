"""What one object does to its own delivery, and does not do to the others."""

from datetime import timedelta
from functools import reduce

import pytest
from django.utils import timezone

from deliveries.models import Delivery, Inbox
from guestgraph_apaleo.sandbox import Response
from sync.models import ApaleoObject


@pytest.fixture
def stays(world):
    ids = [world.account.add_reservation() for _ in range(4)]
    for stay in ids:
        world.deliver(stay)
    return ids


@pytest.mark.parametrize("status", [403, 500])
def test_an_object_that_fails_whole_requests_is_refused_alone(world, stays, status):
    spoiler = f"{stays[0]}:".encode()
    world.engine.on("/records", lambda r: Response(status) if spoiler in r.body else None)

    world.drain()

    assert world.hotel.out_of_step() == [("reservation", stays[0])]
    assert world.row(stays[0]).reason == f"The engine refused it (status {status})"
    assert Inbox.objects.get().failures == 0


def test_a_dismissed_objects_delivery_is_dismissed_and_not_called_processed(world, stays):
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stays[0]
    world.drain()
    ApaleoObject.objects.dismiss("ada", "a test booking")

    world.later(10)
    world.drain()

    delivery = Delivery.objects.get(object_id=stays[0])
    assert (delivery.status, delivery.dismissal_reason) == ("DISMISSED", "a test booking")


@pytest.mark.slow
def test_a_long_429_pauses_the_connection_for_that_long_and_says_so(world, stays):
    world.apaleo.throttle(retry_after=600)

    world.drain()

    inbox = Inbox.objects.get()
    assert "429" in inbox.wait_reason
    assert inbox.waits_until > timezone.now() + timedelta(seconds=300)
    Delivery.objects.targets().retry_now()
    world.drain()
    world.assert_converged()


def test_requests_that_all_fail_pause_the_connection_and_refuse_nothing(world, stays):
    world.engine.fail("/records", 500, times=None)

    world.drain()

    assert Inbox.objects.get().failures == 1
    assert not ApaleoObject.objects.awaiting_retry().exists()


def test_a_lone_object_in_such_an_outage_is_tried_every_half_minute(world):
    world.engine.fail("/records", 500, times=None)
    stay = world.account.add_reservation()
    world.account.delete_booking(world.account.reservations[stay]["bookingId"])
    world.deliver(stay)
    for _ in range(6):
        world.drain()
        world.later(30)
    world.engine.heal()

    world.drain()

    assert world.hotel.in_step(stay)
    assert not Delivery.objects.pending().exists()


def test_an_object_that_cannot_be_encoded_is_refused_alone(world, stays):
    address = reduce(lambda inner, _: {"in": inner}, range(600), {})
    document = world.account.reservations[stays[0]] | {
        "primaryGuest": {"lastName": "a\0b", "address": address}
    }
    world.apaleo.fail(f"/reservations/{stays[0]}", 200, document)

    world.drain()

    assert world.hotel.out_of_step() == [("reservation", stays[0])]
