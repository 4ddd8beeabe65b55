"""A pause or a cancel lets the request that is on its way end, and no other begin."""

import pytest
from django import db

from connections.pause import pause, resume
from sync.models import ApaleoObject
from sync.runs import lifecycle
from sync.submit import send


@pytest.fixture(autouse=True)
def small_requests(monkeypatch):
    """Several requests a page, without the time that hundreds of stays take."""
    monkeypatch.setattr(send, "RECORDS_PER_REQUEST", 2)


def during_first_request(world, act):
    world.engine.on("/records$", lambda _: (act(), db.connection.close()), times=1, method="POST")


def requests_made(world):
    return world.engine.count("POST", "/records$")


def test_no_request_of_a_full_sync_begins_after_a_pause(world):
    world.account.generate(reservations=8)
    run = world.start_run("FULL")
    during_first_request(world, lambda: pause("lakeview", "ada"))

    lifecycle.advance(run)

    assert requests_made(world) == 1
    assert ApaleoObject.objects.filter(state="SUBMITTED").count() == world.tenant.received
    assert not ApaleoObject.objects.filter(state="SENDING").exists()
    resume(world.connection(), "ada")
    assert world.see_through(run).duplicates == 0
    world.assert_converged()


def test_what_a_cancelled_run_had_left_is_not_sent_by_the_inbox(world):
    world.account.generate(reservations=8)
    run = world.start_run("FULL")
    during_first_request(world, lambda: lifecycle.cancel(run, "ada"))

    lifecycle.advance(run)
    world.later(600)
    world.drain()

    assert requests_made(world) == 1
    world.full_sync()
    world.assert_converged()


def test_deliveries_that_a_pause_interrupts_go_on_after_it(world):
    world.full_sync()
    for _ in range(5):
        world.deliver(world.account.add_reservation())
    during_first_request(world, lambda: pause("lakeview", "ada"))

    world.drain()

    assert requests_made(world) == 1
    resume(world.connection(), "ada")
    world.drain()
    world.assert_converged()
