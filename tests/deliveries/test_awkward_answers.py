"""Answers that drip, flood, break off or lag, and a clock that is off."""

import pytest

from connections.clients import apaleo, engine
from deliveries.models import Delivery, Inbox
from deliveries.process import drain
from tests.api.answers import status_of
from tests.harness.health import OK, health_of
from tests.harness.processes import eventually


@pytest.fixture
def stays(world):
    ids = [world.account.add_reservation() for _ in range(6)]
    world.full_sync()
    return ids


def replace_guests(world, stays):
    for stay in stays:
        world.edit(stay, primaryGuest=world.account.person())
        world.deliver(stay)


def waiting():
    return {delivery.object_id: delivery.reason for delivery in Delivery.objects.pending()}


@pytest.mark.slow
@pytest.mark.parametrize("start", ["head", "body"])
def test_an_object_whose_answer_drips_runs_out_of_time_alone(world, stays, monkeypatch, start):
    monkeypatch.setattr(apaleo, "TIMEOUT", 1)
    replace_guests(world, stays)
    world.apaleo.drip(f"/{stays[0]}$", start)

    world.drain()

    assert waiting() == {stays[0]: "Apaleo did not answer in time when asked for a reservation"}
    assert world.hotel.out_of_step() == [("reservation", stays[0])]


@pytest.mark.slow
@pytest.mark.parametrize("start", ["head", "body"])
def test_an_engine_that_drips_moves_its_connection_among_the_slow_until_it_is_well(
    world, stays, start
):
    replace_guests(world, stays)
    world.engine.drip("", start)

    drain("lakeview", within=0.3)

    assert (Inbox.objects.get().queue, world.connection().last_error_at) == ("retry", None)
    world.engine.heal()
    world.drain()
    assert Inbox.objects.get().queue == "deliveries"
    world.assert_converged()


@pytest.mark.slow
def test_an_ingest_whose_answer_drips_has_a_deadline_too(world, stays, monkeypatch):
    monkeypatch.setattr(engine, "INGEST_TIMEOUT", 0.3)
    replace_guests(world, stays)
    world.engine.drip("/records$")

    world.drain()

    host = world.engine.url.removeprefix("http://")
    assert set(waiting().values()) == {
        f"The engine did not answer in time when sent records [{host}]"
    }


@pytest.mark.slow
@pytest.mark.parametrize("reason", ["over 64 MiB", "cannot be read"])
def test_an_answer_that_is_too_large_or_too_deep_fails_its_object_alone(world, stays, reason):
    replace_guests(world, stays)
    if reason == "over 64 MiB":
        world.apaleo.flood(f"/{stays[0]}$", mebibytes=65)
    else:
        world.apaleo.fail(f"/{stays[0]}$", 200, b"[" * 400_000, times=None)

    world.drain()

    assert reason in waiting()[stays[0]]
    assert world.hotel.out_of_step() == [("reservation", stays[0])]


def test_a_kept_alive_socket_that_is_closed_on_reuse_costs_no_pause_and_no_error(world, stays):
    world.apaleo.close_on_reuse()
    world.engine.close_on_reuse()
    replace_guests(world, stays)

    world.drain()
    runs = [world.see_through(world.start_run(kind), most_waits=1) for kind in ("FULL", "REFRESH")]

    assert [run.outcome for run in runs] == ["SUCCEEDED"] * 2
    assert (status_of(world)["lastError"], status_of(world)["counters"]["errors"]) == (None, 0)
    world.assert_converged()


def test_a_499_for_one_read_passes(world, stays):
    replace_guests(world, stays[:1])
    world.apaleo.fail(f"/{stays[0]}$", 499)

    world.drain()

    world.assert_converged()


def test_a_client_secret_with_a_plus_gets_its_token(world):
    client = world.account.add_client()
    client.secret += "+a/b=%41 c:d"
    world.connect("lakeview", world.account, client=client)

    assert world.full_sync().outcome == "SUCCEEDED"


@pytest.fixture
def lagging(world, stays):
    world.clock.stop()
    world.account.read_lag = 0.9


def test_a_bookers_edit_that_is_readable_only_after_its_event_arrives(world, stays, lagging):
    booking = world.row(stays[0]).booking_id
    world.account.edit_booking(booking, booker=world.account.person())
    world.deliver(booking, "Booking")

    world.settle()

    assert waiting() == {}
    world.assert_converged()


def test_a_new_reservation_that_is_readable_only_after_its_event_arrives(world, lagging):
    world.deliver(world.account.add_reservation())

    world.settle()

    world.assert_converged()


def test_a_late_edit_is_not_hidden_by_an_earlier_one_that_was_deferred(world, stays, lagging):
    booking = world.row(stays[0]).booking_id
    for seconds in (1, 0):
        world.account.edit_booking(booking, booker=world.account.person())
        world.deliver(booking, "Booking")
        world.later(seconds)
        world.drain()
        world.later(2 * seconds)

    world.later()
    world.drain()

    world.assert_converged()


def test_a_delivery_that_brings_nothing_new_is_read_once_more_and_no_more(world, stays):
    world.deliver(stays[0])

    for _ in range(2):
        world.settle()

    assert (world.apaleo.count("GET", f"/{stays[0]}$"), waiting()) == (2, {})


def edit_twice_in_a_second(world, stay):
    for _ in range(2):
        modified = world.clock.now().replace(microsecond=0).isoformat()
        world.account.edit_reservation(stay, primaryGuest=world.account.person(), modified=modified)
        world.deliver(stay)
        world.drain()
    world.settle()
    world.settle()


@pytest.mark.parametrize("skew", [120, -120])
def test_two_edits_in_a_second_do_not_clash_when_apaleos_date_is_off(world, skew):
    world.clock.stop()
    stay = world.account.add_reservation(age=900)
    world.full_sync()
    world.apaleo.date_skew = skew

    edit_twice_in_a_second(world, stay)

    world.assert_converged()
    assert health_of(world) == OK


def test_health_counts_an_object_that_has_clashed_until_its_next_version(world, stays):
    world.clock.stop()
    # The connector's own clock is ahead too, so nothing tells it that the second is not over.
    world.apaleo.date_skew = 120
    world.clock.connector_ahead = 120
    edit_twice_in_a_second(world, stays[0])
    world.full_sync()

    assert (health_of(world)[0], status_of(world)["objectsClashed"]) == ("WARNING", 1)

    world.edit(stays[0], comment="any edit")
    world.reconcile()
    assert health_of(world) == OK
    world.assert_converged()


@pytest.mark.slow
def test_reservations_that_hang_become_unreadable_and_the_others_go_through(world, monkeypatch):
    monkeypatch.setattr(apaleo, "TIMEOUT", 1.5)
    world.full_sync()
    stays = [world.account.add_reservation() for _ in range(8)]
    for stay in stays:
        world.deliver(stay)
    hanging = stays[:6]
    world.apaleo.hang(f"/({'|'.join(hanging)})$")

    def states_after_a_round():
        # In the same proportion to a read's time as in the retry cluster.
        drain("lakeview", should_end=lambda: True, within=4.5)
        return [world.row(stay).state for stay in stays]

    eventually(lambda: states_after_a_round() == ["UNREADABLE"] * 6 + ["SUBMITTED"] * 2)
    assert all(world.hotel.in_step(stay) for stay in stays[6:])


def test_no_request_begins_once_a_rounds_time_is_up(world):
    world.deliver(world.account.add_reservation())

    drain("lakeview", should_end=lambda: True, within=0)

    assert world.apaleo.requests == []
    assert Inbox.objects.get().is_slow
