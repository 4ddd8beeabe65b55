"""A sync skips nothing, whatever happens to the lists between two pages."""

import pytest

from guestgraph_apaleo.sandbox import Response
from sync.mapping import documents

PAGES = r"/booking/v1/reservations$"
BOOKING_PAGES = r"/booking/v1/bookings$"


def listed_ids(world, by):
    """Reservation ids in the order of a page."""
    documents = sorted(world.account.reservations.values(), key=by)
    return [document["id"] for document in documents]


@pytest.mark.slow
def test_reservations_edited_between_pages_make_no_other_one_be_missed(world):
    world.account.generate(reservations=700)
    oldest = iter(listed_ids(world, by=documents.modified))

    def edit_a_row_already_read(request):
        if request.query["pageSize"] == "200":
            world.account.edit_reservation(next(oldest), primaryGuest=world.account.person())
            world.later(3)

    world.apaleo.on(PAGES, edit_a_row_already_read, times=4, after=True)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()


@pytest.mark.slow
def test_a_thousand_reservations_in_one_second_edited_meanwhile_all_arrive(world):
    world.account.generate(reservations=1000, same_second=True)
    already_read = listed_ids(world, by=lambda doc: doc["id"])[:7]

    def edit_and_reshuffle(request):
        world.account.reshuffle()
        if "to" in request.query and already_read:
            world.account.edit_reservation(already_read.pop(), primaryGuest=world.account.person())
            world.later(3)

    world.apaleo.on(PAGES, edit_and_reshuffle, after=True)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()


@pytest.mark.slow
def test_a_short_page_does_not_end_a_list(world):
    world.account.generate(reservations=90)
    world.account.generate(reservations=60, seed=2, same_second=True)
    world.apaleo.page_cap = 25

    run = world.full_sync()

    world.assert_converged()
    assert run.reservations_seen == 150
    assert world.apaleo.count("GET", "/bookings/") == 0


@pytest.mark.slow
def test_a_booking_that_the_listing_missed_is_read_singly(world):
    world.account.generate(reservations=300)

    def shift_the_list(request):
        for booking_id in list(world.account.bookings)[:30]:
            world.account.delete_booking(booking_id)

    world.apaleo.on(BOOKING_PAGES, shift_the_list, times=1, after=True)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()
    assert 0 < world.apaleo.count("GET", "/bookings/") <= 60


@pytest.mark.slow
def test_a_list_that_ends_far_below_its_count_keeps_the_run_waiting(world):
    world.account.generate(reservations=500)
    world.apaleo.on(PAGES, lambda request: Response(204) if "from" in request.query else None)

    run = world.see_through(world.start_run("FULL"), most_waits=2)

    assert run.finished_at is None
    assert "300 short of its count" in run.waits_for
    assert not world.connection().sync_points.exists()
    assert world.sync_state().full_sync_requested_at


def test_a_list_that_repeats_for_ever_fails_the_run(world):
    world.account.generate(reservations=4)
    page = {"reservations": list(world.account.reservations.values()), "count": 900}
    page["reservations"].sort(key=documents.modified)
    world.apaleo.on(PAGES, lambda request: Response(200, page))

    assert "repeats a page" in world.full_sync().last_error


def test_a_crowded_second_that_never_adds_up_fails_the_run(world):
    world.account.generate(reservations=4, same_second=True)
    page = {"reservations": list(world.account.reservations.values()), "count": 8}
    world.apaleo.on(PAGES, lambda request: Response(200, page))

    assert "never gives all the reservations" in world.full_sync().last_error


def test_a_page_of_bookings_that_repeats_fails_the_run(world):
    world.account.generate(reservations=4)
    page = {"bookings": list(world.account.bookings.values()), "count": 900}
    world.apaleo.on(BOOKING_PAGES, lambda request: Response(200, page))

    assert "repeats a page of bookings" in world.full_sync().last_error
