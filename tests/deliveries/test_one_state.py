"""An object owns its failure, and its deliveries only show it."""

import pytest

from deliveries.models import Delivery
from guestgraph_apaleo.sandbox import Response
from sync.models import ApaleoObject
from tests.api.answers import status_of
from tests.harness.health import OK, health_of


def firewall(world, status, *words):
    """It objects to any request with one of these words. Gives the list, for a test to empty."""
    words = [word.encode() for word in words]
    world.engine.on(
        "/records", lambda r: Response(status) if any(w in r.body for w in words) else None
    )
    return words


def listed(world, stay):
    items = world.api("GET", "/connections/lakeview/deliveries").json()["items"]
    return [item for item in items if item["objectId"] == stay]


@pytest.mark.slow
@pytest.mark.parametrize("status", [502, 422, 413, 401, None])
def test_whatever_the_answer_the_object_is_refused_and_later_ones_go_through(world, stay, status):
    firewall(world, status, f"{stay}:")
    world.drain()

    world.deliver(world.account.add_reservation())
    world.later(10)
    world.drain()

    assert world.hotel.out_of_step() == [("reservation", stay)]
    [delivery] = listed(world, stay)
    assert (delivery["state"], delivery["attempts"]) == ("PENDING", 2)
    assert delivery["reason"].startswith("The engine refused it")
    assert ApaleoObject.objects.awaiting_retry().dismiss("ada", "a test booking") == 1
    assert (listed(world, stay)[0]["state"], health_of(world)) == ("DISMISSED", OK)


@pytest.mark.parametrize("kind", ["FULL", "RECONCILE"])
@pytest.mark.parametrize("who", ["two reservations", "a guest who is also the booker"])
def test_a_run_lists_both_as_refused_and_moves_the_sync_points(world, kind, who):
    world.full_sync()
    before = world.connection().sync_points.first().modified_through
    world.later(600)
    guest = world.account.person()
    other = {"booker": guest} if "booker" in who else {}
    for _ in range(1 if other else 2):
        world.account.add_reservation(primaryGuest=guest, **other)
    world.account.add_reservation()
    firewall(world, 403, guest["email"])

    run = world.run(kind)

    refused = ApaleoObject.objects.awaiting_retry().as_keys()
    assert (len(refused), set(refused)) == (2, set(world.hotel.out_of_step()))
    assert run.finished_at
    assert world.connection().sync_points.first().modified_through > before


@pytest.mark.parametrize("dismissed_on", ["the object", "the delivery"])
def test_take_back_on_a_delivery_takes_back_its_object(world, stay, dismissed_on):
    words = firewall(world, 422, f"{stay}:")
    world.drain()
    rows = ApaleoObject.objects if dismissed_on == "the object" else Delivery.objects.targets()
    rows.dismiss("ada", "a test booking")
    words.clear()

    assert Delivery.objects.targets().take_back() == 1
    world.drain()

    assert listed(world, stay)[0]["state"] == "PROCESSED"
    world.assert_converged()


def test_a_dismissed_object_that_apaleo_fails_to_give_rests(world, stay):
    world.apaleo.fail(f"/{stay}$", 500, times=None)
    world.drain()
    ApaleoObject.objects.dismiss("ada", "broken in Apaleo")
    reads = world.apaleo.count("GET", f"/{stay}$")

    world.later(7200)
    world.drain()

    assert world.apaleo.count("GET", f"/{stay}$") == reads
    assert [delivery["state"] for delivery in listed(world, stay)] == ["DISMISSED"]
    # After two hours without a run, health would warn that one is overdue.
    world.start_run("FULL")
    assert (status_of(world)["objectsAwaitingRetry"], health_of(world)) == (0, OK)


def test_a_run_that_mends_an_object_ends_its_delivery(world, stay):
    words = firewall(world, 422, f"{stay}:")
    world.drain()
    words.clear()

    world.reconcile()

    assert (listed(world, stay)[0]["state"], health_of(world)) == ("PROCESSED", OK)
    world.assert_converged()
