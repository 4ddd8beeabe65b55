"""An outage or a 429 ends no run. The run waits on its row, says why, and goes on."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from connections.clients.engine import PARALLEL_READS
from connections.clients.retry import RetryPolicy
from connections.leases import lease
from guestgraph_apaleo.sandbox import Response
from sync.management import foreground
from sync.models import Run
from sync.runs import lifecycle, schedule
from tests.harness.health import OK, health_of


def shown(world, run):
    return world.api("GET", f"/connections/{run.connection_id}/runs/{run.id}").json()


def after_one_page(world):
    world.account.generate(reservations=20)
    run = world.start_run("FULL")
    lifecycle.advance(run, should_end=lambda: True)
    return run


def test_a_throttled_run_keeps_no_lease_and_says_for_what_and_how_long_it_waits(world):
    run = after_one_page(world)
    world.apaleo.throttle(retry_after=600)

    lifecycle.advance(run)

    run.refresh_from_db()
    assert (run.is_leased, run.finished_at, run.time_left) == (False, None, None)
    assert not Run.objects.due().exists()
    assert "Apaleo answered 429" in shown(world, run)["waitsFor"]
    assert (shown(world, run)["perSecond"], bool(shown(world, run)["waitsUntil"])) == (None, True)
    calls = len(world.apaleo.requests)
    world.later(300)
    assert (lifecycle.advance(run), len(world.apaleo.requests)) == (False, calls)
    world.later(600)
    assert world.see_through(run).outcome == "SUCCEEDED"
    world.assert_converged()


def test_a_throttled_refresh_leaves_the_engines_reads_to_another_tenant(world):
    alpine = world.connect("alpine")
    for hotel in (world.hotel, alpine):
        hotel.account.generate(reservations=10)
        world.full_sync(hotel.name)
    busy, ours = Response(429, headers={"Retry-After": "600"}), world.tenant.key
    world.engine.on("/guests/", lambda r: busy if r.headers["X-API-Key"] == ours else None)

    waiting = world.see_through(world.start_run("REFRESH"), most_waits=1)
    other = world.start_run("REFRESH", "alpine")

    assert "The engine answered 429" in waiting.waits_for
    clients = lifecycle.clients_for(world.connection("alpine"), other, RetryPolicy())
    assert clients.engine.parallel_reads == PARALLEL_READS
    assert world.see_through(other).outcome == "SUCCEEDED"


def test_a_run_that_does_not_move_shows_why_in_place_of_its_old_speed(world):
    run = after_one_page(world)

    def pace():
        return shown(world, run)["perSecond"], shown(world, run)["waitsFor"]

    assert pace() == (None, "No worker has taken it")
    with lease(run.row):
        assert pace() == (run.rate, None)
    world.later(45)
    with lease(run.row):
        assert pace() == (None, "Apaleo or the engine is slow to answer")


def test_health_is_ok_within_a_minute_of_the_end_of_an_outage_that_met_a_reconciliation(world):
    stay = world.account.add_reservation()
    world.full_sync()
    world.edit(stay, primaryGuest=world.account.person())
    world.deliver(stay)
    world.engine.down()
    run = world.start_run("RECONCILE")
    for _ in range(9):
        world.later(60)
        world.drain()
        lifecycle.advance(run)
    assert health_of(world)[0] == "FAILING"

    world.engine.heal()
    world.later(60)
    world.drain()
    lifecycle.advance(run)

    assert (run.row.get().outcome, health_of(world)) == ("SUCCEEDED", OK)
    world.assert_converged()


@pytest.mark.slow
def test_an_operators_full_sync_outlasts_an_outage_and_ends_with_the_accounts_counts(world):
    world.full_sync()
    run = after_one_page(world)
    world.engine.fail("/records", times=None)

    world.see_through(run, most_waits=7)
    world.sync_state().store(next_run_at=run.started_at)
    schedule.start_due_runs()
    assert list(Run.objects.open()) == [run]
    assert health_of(world)[0] == "FAILING"
    assert "The full sync waits. The engine is not answering" in health_of(world)[1]

    world.engine.heal()
    world.see_through(run)

    assert (run.outcome, run.bookings_seen, run.reservations_seen) == ("SUCCEEDED", 16, 20)
    assert (run.versions_submitted, run.done, health_of(world)) == (36, 36, OK)
    world.assert_converged()


def test_reading_a_crowded_second_again_and_again_does_not_pass_for_progress(world):
    world.account.generate(reservations=12, same_second=True)
    world.apaleo.page_cap = 5
    world.apaleo.on(
        "/reservations$", lambda r: Response(503) if r.query["pageNumber"] == "3" else None, 1000
    )

    run = world.see_through(world.start_run("FULL"), most_waits=7)

    assert health_of(world)[0] == "FAILING"
    assert run.done <= len(world.hotel.objects())


def test_a_command_gives_up_on_an_outage_and_leaves_its_run_open(world, monkeypatch, log):
    monkeypatch.setattr(foreground, "GIVE_UP_AFTER", 0.3)
    world.account.generate(reservations=5)
    world.engine.down()

    with pytest.raises(CommandError) as gave_up:
        call_command("full_sync", stdout=StringIO(), stderr=StringIO())

    assert gave_up.value.returncode == 1
    assert "Run the command again to continue the full sync" in log.text
    assert not Run.objects.open().get().is_leased
    monkeypatch.undo()
    world.engine.heal()
    world.later(60)
    call_command("full_sync", stdout=StringIO(), stderr=StringIO())
    assert Run.objects.get().outcome == "SUCCEEDED"
    world.assert_converged()


@pytest.mark.slow
def test_a_command_waits_out_a_429_for_however_long(world, monkeypatch):
    monkeypatch.setattr(foreground, "GIVE_UP_AFTER", 0.3)
    world.apaleo.throttle(retry_after=1)

    call_command("reconcile", stdout=StringIO(), stderr=StringIO())

    assert Run.objects.get().outcome == "SUCCEEDED"


def test_a_404_from_a_proxy_before_the_engine_is_an_outage(world):
    world.account.generate(reservations=3)
    world.engine.fail("", 404, b"<html>no upstream</html>", times=None)

    run = world.see_through(world.start_run("FULL"), most_waits=8)
    assert (run.finished_at, run.wait_cause) == (None, "ENGINE_DOWN")

    world.engine.heal()
    assert world.see_through(run).outcome == "SUCCEEDED"
    world.assert_converged()
