"""The run commands, as real processes."""

import re
import signal

import pytest
from django.core.management import call_command

from sync.models import Run
from tests.console.conftest import refuse_a_reservation
from tests.harness.processes import eventually

pytestmark = pytest.mark.real_time


@pytest.mark.slow
def test_one_command_syncs_every_connection_and_one_that_fails_stops_no_other(world):
    world.account.generate(reservations=20)
    world.connect("broken", engineApiKey="a-key-nobody-issued")

    done = world.command("full_sync")

    world.assert_converged()
    assert done.returncode == 1
    assert "broken: full sync failed" in done.stdout
    assert re.search(r"lakeview: full sync succeeded.*\n +20  reservations read", done.stdout)
    assert re.search(r"16 of 36, [\d,]+ a second, \d:\d\d:\d\d left", done.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["reconcile", "refresh"])
def test_a_run_that_succeeds_exits_with_0(world, command):
    world.account.generate(reservations=5)
    world.full_sync()

    done = world.command(command, "lakeview")

    assert done.returncode == 0
    assert "succeeded" in done.stdout


def test_an_unknown_name_lists_the_known_ones(world):
    done = world.command("full_sync", "lakevew")

    assert done.returncode == 1
    assert "No connection is named lakevew. The file has: lakeview." in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_from_its_cursor(world, how):
    world.account.generate(reservations=600)

    def hang_among_the_reservations(request):
        if world.tenant.received > 800:
            world.engine.hang("/v1/records$")
            hung.append(request)

    hung = []
    world.engine.on("/v1/records$", hang_among_the_reservations, times=9, after=True)
    first = world.start("full_sync")
    eventually(lambda: hung and Run.objects.filter(reservations_seen__gt=0).exists())
    assert first.stop(how).returncode != 0
    world.engine.heal()
    booking_pages = world.apaleo.count("GET", "/bookings$")

    second = world.command("full_sync")

    assert second.returncode == 0
    assert "continuing the unfinished full sync" in second.stdout
    assert Run.objects.get().outcome == "SUCCEEDED"
    assert world.apaleo.count("GET", "/bookings$") == booking_pages
    world.assert_converged()


def test_a_sync_that_only_leaves_retries_does_not_fail(world, capsys):
    refuse_a_reservation(world)
    world.later(10)

    call_command("full_sync")

    assert "full sync done, with some to retry" in capsys.readouterr().out
