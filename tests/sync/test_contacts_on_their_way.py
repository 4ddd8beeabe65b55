"""A lookup cannot show a record that the engine has yet to store. Its contacts count as taken."""

from contextlib import suppress

import pytest

from connections.access import Clients
from connections.clients.errors import Stopped
from connections.clients.retry import RetryPolicy
from sync import fetch
from sync.mapping.versions import Key
from sync.submit.path import Submission
from tests.harness.late import LateEngine

EMAIL = "family@household.example"
WITHHELD = {("PRIMARY_GUEST", "EMAIL", "SHARED")}


@pytest.fixture
def world(world):
    world.full_sync()
    return world


def book(world, guest=None):
    return world.account.add_reservation(primaryGuest=guest or world.account.person(email=EMAIL))


def claim(world, stay):
    """As another worker, which has looked its people up and is about to send them."""
    clients = Clients.open(world.connection(), RetryPolicy())
    return Submission(clients, fetch.fetch(clients.apaleo, [Key("reservation", stay)]))


def arrive(world, guest=None):
    stay = book(world, guest)
    world.deliver(stay)
    world.drain()
    return stay


def carriers(world):
    payloads = [record.body["payload"] for record in world.tenant.records.values()]
    return {payload["lastName"] for payload in payloads if payload.get("email") == EMAIL}


def test_a_second_person_waits_for_the_answer_and_is_then_sent_without_the_contact(world):
    first = claim(world, book(world))
    second = arrive(world)
    assert (world.row(second).state, carriers(world)) == ("DEFERRED", set())

    first.complete()
    world.settle()

    assert (world.withheld(second), len(carriers(world))) == (WITHHELD, 1)
    world.assert_converged()


def test_neither_the_same_person_nor_an_outsider_waits(world):
    guest = world.account.person(email=EMAIL)
    claim(world, book(world, guest))

    stays = [arrive(world, guest), arrive(world, world.account.person())]

    assert all(world.hotel.in_step(stay) for stay in stays)


def test_a_worker_that_died_holds_a_contact_for_two_minutes_at_most(world):
    claim(world, book(world))
    second = arrive(world)

    world.later(121)
    world.drain()

    world.assert_converged()
    assert (world.hotel.in_step(second), len(carriers(world))) == (True, 1)


def test_a_request_that_the_engine_stores_long_after_its_timeout_keeps_its_contact(world):
    late_engine = LateEngine(world.engine, world.clock)
    with late_engine.storing_after(100):
        first = arrive(world)
    world.edit(first, primaryGuest=world.account.person())

    second = arrive(world)
    for _ in range(5):
        world.later(30)
        world.drain()

    assert (world.withheld(second), len(carriers(world))) == (WITHHELD, 1)
    world.assert_converged()


def test_a_worker_that_wakes_after_its_marks_have_lapsed_joins_no_strangers(world):
    world.clock.stop()
    frozen = claim(world, book(world))
    world.edit(frozen.decisions.versions[0].version.key.id, primaryGuest=world.account.person())
    world.later(300)
    arrive(world)

    with suppress(Stopped):
        frozen.complete()

    assert len(carriers(world)) == 1
