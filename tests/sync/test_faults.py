"""One fault stops nothing else."""

import re

import pytest

from connections.clients import engine
from guestgraph_apaleo.sandbox import Response

PAGES = r"/booking/v1/reservations$"


@pytest.fixture
def stay(world):
    world.account.generate(reservations=10)
    return world.account.add_reservation()


def test_a_refused_record_is_remembered_and_holds_up_nothing(world, stay):
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stay

    run = world.full_sync()

    assert (run.outcome, run.errors) == ("FAILED", 1)
    assert run.last_error.startswith("Some people could not be sent")
    assert world.hotel.out_of_step() == [("reservation", stay)]
    assert (world.row(stay).attempts, world.row(stay).reason) == (
        1,
        "The engine refused it (internal-error)",
    )
    assert world.connection().sync_points.count() == 2
    assert world.sync_state().full_sync_requested_at is None


@pytest.mark.slow
def test_a_refused_object_is_retried_with_backoff(world, stay):
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stay
    world.full_sync()
    world.later(10)
    world.drain()
    world.tenant.refuse = None

    world.later(10)
    world.drain()
    assert world.row(stay).attempts == 2
    world.later(20)
    world.drain()

    world.assert_converged()
    assert (world.row(stay).attempts, world.row(stay).due_at) == (0, None)


def test_a_dismissed_object_rests_until_its_next_version(world, stay):
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stay
    world.full_sync()
    type(world.row(stay)).objects.filter(object_id=stay).dismiss("an operator", "test data")

    assert world.full_sync().outcome == "SUCCEEDED"
    assert world.row(stay).dismissal_reason == "test data"

    world.tenant.refuse = None
    world.edit(stay, primaryGuest=world.account.person())
    world.reconcile()
    world.assert_converged()


def test_a_version_that_spoils_a_whole_request_is_refused_alone(world, stay):
    spoiled = stay.encode()
    world.engine.on(
        "/records", lambda request: Response(400) if spoiled + b":" in request.body else None
    )

    world.full_sync()

    assert world.hotel.out_of_step() == [("reservation", stay)]


def test_a_booking_that_is_gone_stops_no_run(world, stay):
    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.delete_booking(booking_id)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()
    assert (world.row(booking_id).state, world.row(booking_id).due_at) == ("GONE", None)


@pytest.mark.slow
def test_a_booking_that_apaleo_fails_on_is_remembered(world, stay):
    world.full_sync()
    other = world.account.add_reservation(age=5)
    booking_id = world.account.reservations[other]["bookingId"]
    world.apaleo.fail(f"/bookings/{booking_id}", status=500, times=None)

    assert world.reconcile().errors == 1
    assert world.hotel.out_of_step() == [("booking", booking_id)]

    world.apaleo.heal()
    world.later(10)
    world.drain()
    world.assert_converged()


def test_a_nul_in_a_name_is_removed(world, stay):
    world.edit(stay, primaryGuest={"lastName": "Zum\0brunnen", "address": {"city": "B\0ern"}})

    assert world.full_sync().outcome == "SUCCEEDED"
    [record] = world.tenant.roster("reservation", stay).values()
    assert record.body["payload"]["lastName"] == "Zumbrunnen"


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        lambda world: world.apaleo.throttle(retry_after=1),
        lambda world: world.apaleo.throttle(retry_after=None),
        lambda world: world.apaleo.on(PAGES, lambda _: world.apaleo.expire_tokens(), 1, after=True),
        lambda world: world.apaleo.fail(PAGES, status=503, body=b"<html>down</html>", times=2),
        lambda world: world.apaleo.fail(PAGES, status=200, body=b"<html>a proxy</html>"),
        lambda world: world.apaleo.fail(PAGES, status=None),
        lambda world: world.engine.fail("/records", status=503, body=b"<html>down</html>"),
        lambda world: world.engine.fail("/records", status=None, after=True),
    ],
    ids=["429", "bare 429", "lapsed token", "503", "HTML 200", "cut", "engine 503", "engine cut"],
)
def test_a_passing_fault_is_waited_out(world, stay, fault):
    fault(world)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()


def test_a_429_is_no_error(world, stay):
    world.apaleo.throttle(times=2, retry_after=1)

    assert world.full_sync().outcome == "SUCCEEDED"
    assert world.connection().last_error_at is None


def test_an_error_holds_the_status_and_tracking_id_but_never_the_body(world, stay):
    guest = world.account.reservations[stay]["primaryGuest"]
    body = f'{{"messages": ["{guest["lastName"]} is invalid"]}}'.encode()
    world.apaleo.fail(PAGES, status=422, body=body, headers={"Apaleo-Tracking-Id": "track-7"})

    assert world.full_sync().last_error == (
        "Apaleo answered 422 when asked for a page of reservations (tracking id track-7)"
    )
    assert world.connection().last_error_where == "APALEO"


def test_wrong_credentials_fail_at_once_with_their_code(world):
    world.change("lakeview", apaleoClientSecret="not-the-secret")

    assert "400 invalid_client" in world.full_sync().last_error


def test_a_403_from_the_token_address_is_an_outage_and_skips_no_check(world):
    world.connect("lakeview", world.account, apaleoAccount="OTHER")
    world.apaleo.fail("/connect/token", 403)

    run = world.see_through(world.start_run("FULL"), most_waits=1)

    assert "a proxy or firewall may be in the way" in run.waits_for
    assert world.connection().account_check == "UNCHECKED"
    assert "not 'OTHER'" in world.see_through(run).last_error


def test_a_redirect_is_not_followed(world, stay):
    world.engine.fail("/records", 307, headers={"Location": f"{world.apaleo.url}/else"}, times=None)

    assert "The engine answered 307" in world.full_sync().last_error
    assert world.apaleo.count("POST", "/else") == 0


def test_a_call_that_hangs_times_out(world, stay, monkeypatch):
    monkeypatch.setattr(engine, "INGEST_TIMEOUT", 0.3)
    world.engine.hang("/records")

    run = world.see_through(world.start_run("FULL"), most_waits=1)

    assert run.waits_for.startswith("The engine did not answer in time when sent records [")
    assert world.connection().last_error_where == "ENGINE"


@pytest.mark.parametrize("odd_id", ["../../../account/v1/accounts/current", "..", "a?b=c#d"])
def test_an_id_from_outside_stays_one_path_segment(world, odd_id):
    world.account.add_reservation()
    [document] = world.account.reservations.values()
    page = {"reservations": [document | {"bookingId": odd_id}], "count": 1}
    world.apaleo.on(PAGES, lambda request: Response(200, page))

    world.full_sync()

    assert world.row(odd_id).state == "GONE"
    assert world.apaleo.requests[-1].path.startswith("/booking/v1/bookings/")
    assert world.apaleo.requests[-1].query == {"expand": "reservations"}


def test_a_new_reservation_whose_first_read_failed_still_brings_its_booking(world):
    world.full_sync()
    stay = world.account.add_reservation(primaryGuest=None)
    world.apaleo.fail(f"/reservations/{stay}$", times=2)
    world.deliver(stay)
    world.drain()

    world.later(60)
    world.drain()

    world.assert_converged()


@pytest.mark.slow
def test_a_stray_404_does_not_count_as_gone(world, stay):
    world.full_sync()
    world.account.add_reservation(age=5)
    world.apaleo.fail("/bookings/", status=404, body=b"<html>no route</html>")

    world.reconcile()

    world.assert_converged()


def test_a_malformed_document_in_a_list_is_set_aside(world):
    stay, other = world.account.add_reservation(), world.account.add_reservation()
    documents = world.account.reservations
    page = {
        "reservations": [documents[stay] | {"additionalGuests": 5}, documents[other]],
        "count": 2,
    }
    world.apaleo.on(PAGES, lambda request: Response(200, page))

    assert world.full_sync().errors == 1
    assert world.hotel.out_of_step() == [("reservation", stay)]
    assert world.row(stay).reason == "Apaleo gave it in a form that cannot be read"


@pytest.mark.slow
def test_each_wait_is_logged_with_its_cause(world, log):
    world.apaleo.throttle(retry_after=1)

    world.full_sync()

    assert re.search(r"lakeview: Apaleo answered 429 .*; trying again in 1 s", log.text)
