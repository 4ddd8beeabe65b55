"""What one object does to its own delivery, and does not do to the others."""

from datetime import timedelta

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
    assert (delivery.state, delivery.dismissal_reason) == ("DISMISSED", "a test booking")


def test_a_long_429_pauses_the_connection_for_that_long_and_says_so(world, stays):
    world.apaleo.throttle(retry_after=600)

    world.drain()

    inbox = Inbox.objects.get()
    assert "429" in inbox.pause_reason
    assert inbox.paused_until > timezone.now() + timedelta(seconds=300)
    Delivery.objects.retry_now()
    world.drain()
    world.assert_converged()
