"""A dismissal holds for the version that was there, and for no later one."""

import pytest

from deliveries.models import Delivery
from guestgraph_apaleo.sandbox import Response
from tests.harness.health import health_of


def dismiss_and_heal(world):
    assert Delivery.objects.targets().dismiss("ada", "a test booking") == 1
    world.tenant.refuse = None
    world.apaleo.heal()
    world.later()


@pytest.mark.parametrize("failing_side", ["apaleo", "engine"])
def test_the_next_version_is_sent_even_if_its_first_read_fails(world, stay, failing_side):
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stay
    world.drain()
    dismiss_and_heal(world)
    guest = world.account.person()
    world.edit(stay, primaryGuest=guest)
    failing_values = [guest["email"].lower()]

    def fail_on_her_email(request):
        return Response(500) if request.query["identifier"] in failing_values else None

    if failing_side == "apaleo":
        world.apaleo.fail(f"/{stay}$", 500, times=None)
        world.deliver(stay)
        world.drain()
    else:
        world.engine.on("/guests$", fail_on_her_email)
        world.reconcile()

    assert world.row(stay).due_at
    failing_values.clear()
    world.apaleo.heal()
    world.later(3600)
    world.drain()
    world.assert_converged()


def test_an_unreadable_one_is_not_sent_until_it_is_edited(world, stay):
    world.apaleo.fail(f"/{stay}$", 500, times=None)
    world.drain()
    Delivery.objects.targets().dismiss("ada", "a test booking")
    world.later()
    world.deliver(stay)
    world.drain()
    world.apaleo.heal()
    world.later(3600)
    world.settle()
    world.full_sync()
    assert world.hotel.guests_in_engine(stay) == {}

    world.edit(stay, comment="Arrives late")
    world.reconcile()
    world.assert_converged()


def test_dismissing_what_waits_for_the_engine_does_not_end_the_outage(world, stay):
    world.engine.down()
    world.drain()
    Delivery.objects.targets().dismiss("ada", "in vain")

    world.later(30)
    world.drain()
    assert "The engine did not answer" in health_of(world)[1]

    world.engine.heal()
    world.later(30)
    world.drain()
    assert health_of(world) == ("OK", "")
