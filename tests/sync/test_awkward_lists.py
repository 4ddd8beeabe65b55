"""Lists that end early, or that Apaleo cannot make in time."""

import pytest

from guestgraph_apaleo.sandbox import Response


def answer_204(world, name, times):
    """To everything asked of this list, from its second page on."""
    left = [times]

    def answer(request):
        is_later_page = "from" in request.query or request.query["pageNumber"] != "1"
        if left[0] and (is_later_page or left[0] < times):
            left[0] -= 1
            return Response(204)
        return None

    world.apaleo.on(f"/{name}$", answer)


@pytest.mark.slow
@pytest.mark.parametrize("times", [1, 2, 7])
@pytest.mark.parametrize("name", ["reservations", "bookings"])
def test_a_204_in_the_middle_of_a_list_loses_nothing(world, name, times):
    world.account.generate(reservations=15)
    world.apaleo.page_cap = 10
    answer_204(world, name, times)

    run = world.full_sync()

    assert (run.outcome, run.reservations_seen, run.bookings_seen) == ("SUCCEEDED", 15, 12)
    world.assert_converged()


def test_a_204_inside_a_crowded_second_loses_nothing(world):
    world.account.generate(reservations=15, same_second=True)
    world.apaleo.page_cap = 10
    answers = iter([Response(204)] * 3)
    world.apaleo.on(
        "/reservations$", lambda r: next(answers, None) if r.query["pageNumber"] == "2" else None
    )

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()


def test_a_crowded_second_that_answers_only_204_loses_nothing(world):
    world.account.generate(reservations=15, same_second=True)
    world.account.add_reservation()
    world.apaleo.page_cap = 10
    answers = iter([Response(204)] * 2)
    world.apaleo.on("/reservations$", lambda r: next(answers, None) if "to" in r.query else None)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()


def test_a_first_page_that_answers_204_twice_is_not_taken_for_an_empty_account(world):
    world.account.generate(reservations=5)
    answers = iter([Response(204)] * 2)
    world.apaleo.on("/reservations$", lambda r: next(answers, None) if "sort" in r.query else None)

    assert world.full_sync().reservations_seen == 5
    world.assert_converged()


def test_deletions_explain_a_list_that_ends_early(world):
    world.account.generate(reservations=15)
    world.apaleo.page_cap = 10

    def delete_two(request):
        for booking_id in list(world.account.bookings)[:2]:
            world.account.delete_booking(booking_id)

    world.apaleo.on("/bookings$", delete_two, times=1, after=True)

    assert world.see_through(world.start_run("FULL"), most_waits=3).outcome == "SUCCEEDED"
    world.assert_converged()


@pytest.mark.slow
def test_pages_get_smaller_until_apaleo_can_make_them_in_time(world):
    world.account.generate(reservations=130)
    world.apaleo.largest_timely_page = 50

    run = world.full_sync()

    assert (run.outcome, run.reservations_seen, run.bookings_seen) == ("SUCCEEDED", 130, 104)
    world.assert_converged()


@pytest.mark.slow
def test_a_page_that_gets_smaller_in_the_middle_of_a_list_begins_where_the_last_ended(world):
    world.account.generate(reservations=1, bookings=230)

    def slow_down(request):
        world.apaleo.largest_timely_page = 25

    world.apaleo.on("/bookings$", slow_down, after=True)

    assert world.full_sync().bookings_seen == 230
    world.assert_converged()


@pytest.mark.parametrize("path", ["/reservations$", "/bookings$", "/properties$", "/current$"])
def test_a_499_passes(world, path):
    world.account.add_reservation()
    world.apaleo.fail(path, 499, times=2)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()
