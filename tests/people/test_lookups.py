"""Lookups are few, and their answers are not thrown away under a rate limit or a hang."""

import threading
import time

import pytest
from django import db

from deliveries.process import drain
from guestgraph_apaleo.sandbox import Response
from sync.people import planner
from tests.people.entries import alone, arrive, person, strangers


def lookups(world, kind):
    return sum(request.query.get("type") == kind for request in world.engine.requests)


def test_a_new_id_needs_no_lookup(world):
    world.full_sync()

    arrive(world, alone("Ada|Frei"), alone("Ben|Frei"), booker=None)

    assert (lookups(world, "EXTERNAL_KEY"), len(world.tenant.graph.guests)) == (0, 2)


def test_in_a_first_sync_a_new_booker_is_not_asked_for_again_with_her_room(world):
    guest = world.account.person()
    stay = world.account.add_reservation(primaryGuest=guest, booker=guest)
    world.deliver(stay.partition("-")[0], "Booking")
    world.drain()
    world.engine.requests.clear()

    world.deliver(stay)
    world.drain()

    assert (world.engine.count("GET", "/guests"), len(world.tenant.graph.guests)) == (0, 1)
    world.assert_converged()


class RateLimit:
    """A proxy that lets so many requests through in each tenth of a second."""

    def __init__(self, allowed):
        self.allowed = allowed
        self.lock = threading.Lock()
        self.window = self.used = self.refused = 0

    def __call__(self, request):
        with self.lock:
            window = int(time.perf_counter() * 10)
            self.used = self.used + 1 if window == self.window else 1
            self.window = window
            if self.used <= self.allowed:
                return None
            self.refused += 1
            return Response(429)


def test_a_sync_gets_through_a_rate_limit_without_asking_twice(world):
    for _ in range(12):
        world.account.add_reservation()
    limit = RateLimit(allowed=10)
    world.engine.on("", limit)

    run = world.full_sync()

    world.assert_converged()
    assert (run.outcome, run.errors, limit.refused > 0) == ("SUCCEEDED", 0, True)
    assert len(world.engine.requests) - limit.refused < 80


def test_a_request_that_met_a_429_does_not_go_again_after_a_pause(world):
    world.full_sync()

    def refuse_and_pause(request):
        world.api("POST", "/connections/lakeview/pause")
        db.connection.close()
        return Response(429)

    world.engine.on("/records$", refuse_and_pause, times=1, method="POST")

    arrive(world, person("Ada|Frei"))

    assert (world.engine.count("POST", "/records$"), world.tenant.records) == (1, {})


@pytest.mark.parametrize("first_to_hang", [0, 20])
def test_lookups_that_hang_hold_up_only_their_own_reservation(world, first_to_hang):
    world.full_sync()
    guests = []
    for number, name in enumerate(strangers(26)):
        domain = "hanging" if number >= first_to_hang else "guests"
        guests.append(person(name, email=f"guest{number}.{name[:3]}@{domain}.example"))
    released = threading.Event()
    world.engine.on("/guests$", lambda r: "hanging" in str(r.query) and released.wait(30))
    stuck = world.account.add_reservation(primaryGuest=guests[0], additionalGuests=guests[1:])
    other = world.account.add_reservation()
    for stay in (stuck, other):
        world.deliver(stay)

    drain("lakeview", within=3)

    assert world.hotel.in_step(other)
    assert (world.row(stuck).attempts, world.connection().inbox.wait_kind) == (1, "")
    released.set()
    world.later(60)
    world.settle()
    world.assert_converged()


def test_the_versions_that_were_done_at_the_deadline_are_sent(world, monkeypatch):
    monkeypatch.setattr(planner, "LOOKED_UP_TOGETHER", 1)
    world.full_sync()
    stays = [world.account.add_reservation(booker=None) for _ in range(20)]
    for stay in stays:
        world.deliver(stay)
    world.engine.on("/guests$", lambda r: time.sleep(0.1 * ("guests.example" in str(r.query))))

    drain("lakeview", should_end=lambda: True, within=2)

    assert 0 < sum(map(world.hotel.in_step, stays)) < 20
    assert sum(world.row(stay).attempts for stay in stays) == 1
