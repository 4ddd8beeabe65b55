"""A pause or a cancel lets the batch that is on its way end, and no other begin."""

import pytest
from django import db
from django.core.management import CommandError, call_command

from connections.access import Clients
from connections.clients.errors import Stopped
from connections.clients.retry import RetryPolicy
from connections.pause import pause, resume
from guestgraph_apaleo.sandbox import Response
from sync.models import ApaleoObject, Marks
from sync.runs import lifecycle
from sync.runs.listing import Step
from sync.runs.pipeline import submit_steps
from sync.tenant.check import make_ready
from tests.harness.processes import eventually


def add_two_groups(world):
    """Together they are too many for one request."""
    stays = []
    for _ in range(2):
        companions = [{"lastName": "TBA"}] * 50
        stays.append(world.account.add_reservation(additionalGuests=companions, booker=None))
    return stays


def during_first_request(world, act):
    world.engine.on("/records$", lambda _: (act(), db.connection.close()), times=1, method="POST")


def requests_made(world):
    return world.engine.count("POST", "/records$")


def test_no_request_of_a_full_sync_begins_after_a_pause(world):
    add_two_groups(world)
    run = world.start_run("FULL")
    during_first_request(world, lambda: pause("lakeview", "ada"))

    lifecycle.advance(run)

    assert requests_made(world) == 1
    assert ApaleoObject.objects.filter(state="SUBMITTED").count() == 1
    assert not ApaleoObject.objects.filter(state="SENDING").exists()
    resume(world.connection(), "ada")
    assert world.see_through(run).duplicates == 0
    world.assert_converged()


def test_what_a_cancelled_run_had_left_is_not_sent_by_the_inbox(world):
    add_two_groups(world)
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
    for stay in add_two_groups(world):
        world.deliver(stay)
    during_first_request(world, lambda: pause("lakeview", "ada"))

    world.drain()

    assert requests_made(world) == 1
    resume(world.connection(), "ada")
    world.drain()
    world.assert_converged()


def test_a_run_that_is_cancelled_in_an_outage_leaves_the_inbox_nothing_to_send(world):
    add_two_groups(world)
    world.engine.fail("/records$", 503, times=None)
    run = world.see_through(world.start_run("FULL"), most_waits=3)

    lifecycle.cancel(run, "ada")
    world.engine.heal()
    world.later(600)
    world.drain()

    assert world.tenant.records == {}
    world.full_sync()
    world.assert_converged()


def test_a_request_that_fails_after_a_pause_is_neither_repeated_nor_halved(world):
    add_two_groups(world)
    run = world.start_run("FULL")
    during_first_request(world, lambda: pause("lakeview", "ada"))
    world.engine.fail("/records$", 502)

    lifecycle.advance(run)

    assert requests_made(world) == 1
    resume(world.connection(), "ada")
    world.see_through(run)
    world.assert_converged()


def test_a_booking_that_was_withdrawn_is_sent_even_if_the_list_then_misses_it(world):
    world.account.generate(reservations=4)
    world.engine.fail("/records$", 503, times=None)
    run = world.see_through(world.start_run("FULL"), most_waits=1)

    [first_booking, *_] = world.account.bookings.values()
    short_list = {"bookings": [first_booking], "count": 1}
    world.apaleo.fail("/bookings$", 200, short_list, times=None)
    world.engine.heal()
    world.see_through(run)

    world.assert_converged()


def test_a_cancel_takes_effect_while_a_request_hangs(world):
    add_two_groups(world)
    run = world.start_run("FULL")
    due_meanwhile = []

    def cancel_and_hang():
        lifecycle.cancel(run, "ada")
        eventually(lambda: not ApaleoObject.objects.unsettled().exists())
        due_meanwhile.append(ApaleoObject.objects.exclude(due_at=None).count())

    during_first_request(world, cancel_and_hang)
    lifecycle.advance(run)

    assert (due_meanwhile, requests_made(world)) == ([0], 1)
    assert ApaleoObject.objects.filter(state="SUBMITTED").count() == 1


def test_a_reservation_that_two_pages_have_claimed_is_withdrawn_from_both(world):
    add_two_groups(world)
    run = world.start_run("FULL")
    clients = Clients.open(world.connection(), RetryPolicy.within(60))
    make_ready(clients)

    def listed_now():
        world.later()
        page = clients.apaleo.reservations()
        return Step("reservation", page.items, page.asked, left=0, cursor=None)

    first_page = listed_now()
    stay = first_page.documents[-1]["id"]
    world.edit(stay, primaryGuest=world.account.person())
    second_page = listed_now()
    del second_page.documents[0]

    def cancel_after_the_second_claim():
        eventually(lambda: world.row(stay).claimed_version == second_page.documents[0]["modified"])
        lifecycle.cancel(run, "ada")

    during_first_request(world, cancel_after_the_second_claim)
    with pytest.raises(Stopped):
        submit_steps(clients, run, iter([first_page, second_page]), lambda *_: None, lambda: False)

    assert world.row(stay).claim is None
    assert world.row(stay).due_at is None


def test_a_booking_that_was_withdrawn_and_then_deleted_is_found_gone(world):
    stay = world.account.add_reservation()
    booking_id = world.account.reservations[stay]["bookingId"]
    world.full_sync()
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.later()
    world.engine.fail("/records$", 503, times=None)
    run = world.see_through(world.start_run("FULL"), most_waits=1)

    world.account.delete_booking(booking_id)
    world.engine.heal()
    world.see_through(run)

    assert world.row(booking_id).state == "GONE"


def test_a_version_that_the_engine_takes_a_minute_to_fail_on_is_refused(world):
    stay = world.account.add_reservation()

    def fail_slowly(request):
        if f"{stay}:".encode() in request.body:
            world.later(59)
            return Response(504)
        return None

    world.engine.on("/records$", fail_slowly)

    assert world.full_sync().finished_at
    assert world.row(stay).state == "REFUSED"


def test_each_half_of_a_request_that_fails_slowly_goes_out_under_open_marks(world):
    stays = [world.account.add_reservation(booker=None) for _ in range(4)]
    had_open_marks = []

    def fail_slowly(request):
        if b"sourceObject" in request.body:
            had_open_marks.append(Marks.objects.open().exists())
            db.connection.close()
        if f"{stays[0]}:".encode() in request.body:
            world.later(59)
            return Response(500)
        return None

    world.engine.on("/records$", fail_slowly)
    world.full_sync()

    assert len(had_open_marks) > 3
    assert all(had_open_marks)


def test_a_changed_booking_whose_run_is_cancelled_in_an_outage_is_still_sent(world):
    booking_id = world.account.add_reservation().partition("-")[0]
    world.full_sync()
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.later()
    world.engine.fail("/records$", 503, times=None)

    lifecycle.cancel(world.see_through(world.start_run("FULL"), most_waits=2), "ada")
    world.engine.heal()
    world.later(600)
    world.drain()

    world.assert_converged()


def test_lookups_that_were_held_up_for_ten_minutes_are_made_again(world):
    stay = world.account.add_reservation(primaryGuest=world.account.person(), booker=None)
    world.engine.on("/guests$", lambda _: world.later(601), times=1)

    world.deliver(stay)
    world.drain()

    assert world.tenant.records == {}
    world.settle()
    world.settle()
    assert world.hotel.in_step(stay)


def test_a_repair_that_is_told_to_wait_makes_no_request_after_a_pause(world):
    stay = world.account.add_reservation()
    world.full_sync()
    world.edit(stay, primaryGuest=world.account.person())
    world.engine.requests.clear()
    during_first_request(world, lambda: pause("lakeview", "ada"))
    world.engine.fail("/records$", 429, method="POST", times=2)

    with pytest.raises(CommandError):
        call_command("verify", "--repair")

    assert requests_made(world) == 1
