"""Leases, cancelling, and going on from a cursor."""

import pytest
from django import db

from connections.clients.errors import Stopped
from connections.leases import lease
from guestgraph_apaleo.sandbox import Response
from sync.models import Run
from sync.runs import lifecycle
from tests.harness.clock import HOUR
from tests.harness.processes import eventually

pytestmark = pytest.mark.both_databases


def start(world, kind=Run.Kind.FULL):
    return lifecycle.start(world.connection(), kind, by="a test")


def test_a_connection_has_one_walk_and_one_refresh_at_a_time(world):
    start(world)
    refresh = start(world, Run.Kind.REFRESH)

    with pytest.raises(lifecycle.RunInProgress):
        start(world, Run.Kind.RECONCILE)
    assert start(world, Run.Kind.REFRESH) == refresh


def test_a_run_that_another_process_holds_is_left_alone(world):
    run = start(world)

    with lease(run.row):
        assert not lifecycle.advance(run)
    assert world.apaleo.requests == []


def test_a_lapsed_lease_is_taken_over_and_its_old_holder_writes_nothing(world):
    run = start(world)
    with lease(run.row) as old:
        world.later(HOUR)

        with lease(run.row) as new:
            new.update(done=7)
            with pytest.raises(Stopped):
                old.update(done=1)

    assert run.row.get().done == 7


@pytest.mark.slow
def test_a_run_goes_on_from_its_cursor_slice_by_slice(world):
    world.account.generate(reservations=500)
    run, slices = start(world), 0

    while not run.finished_at:
        lifecycle.advance(run, should_end=lambda: True)
        run.refresh_from_db()
        slices += 1

    world.assert_converged()
    assert slices == 6
    assert (run.bookings_seen, run.duplicates, run.versions_submitted) == (400, 0, 900)


def test_a_cancelled_run_stops_and_says_by_whom(world):
    world.account.generate(reservations=500)
    run = start(world)

    def cancel(request):
        lifecycle.cancel(run.row.get(), "the night porter")
        db.connection.close()

    world.engine.on("/records", cancel, times=1)
    lifecycle.advance(run)

    run.refresh_from_db()
    assert (run.outcome, run.last_error) == ("FAILED", "Cancelled by the night porter")
    assert world.tenant.received <= 400
    assert world.sync_state().full_sync_requested_at


@pytest.mark.slow
def test_a_full_sync_goes_on_from_its_cursor_after_an_outage(world):
    world.account.generate(reservations=300)
    world.apaleo.on("/reservations$", lambda r: Response(503) if "from" in r.query else None, 4)

    run = world.full_sync()

    world.assert_converged()
    assert (run.outcome, run.bookings_seen, run.reservations_seen) == ("SUCCEEDED", 240, 300)
    assert world.apaleo.count("GET", "/bookings$") == 2
    assert world.sync_state().full_sync_requested_at is None


def test_completing_clears_only_what_was_requested_before_it_began(world):
    world.account.generate(reservations=10)
    run = start(world)
    lifecycle.advance(run, should_end=lambda: True)
    world.sync_state().request_full_sync("the subscription was replaced")

    lifecycle.advance(run)

    assert run.row.get().outcome == "SUCCEEDED"
    assert world.sync_state().full_sync_reason == "the subscription was replaced"


@pytest.mark.slow
def test_answered_batches_are_recorded_while_a_slow_engine_works_on_the_rest(world):
    world.account.generate(reservations=200, bookings=10)
    run, recorded = start(world), []

    def hold_the_third_batch_of_reservations(request):
        if world.tenant.received > 200 and not recorded:
            recorded.append(False)
            recorded[0] = eventually(lambda: run.row.get().versions_submitted > 10)
            db.connection.close()

    world.engine.on("/records", hold_the_third_batch_of_reservations)
    lifecycle.advance(run)

    assert recorded == [True]
