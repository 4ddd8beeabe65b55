"""The console and health say nothing that has stopped being true, or never was."""

import re

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from connections import subscriptions
from connections.access import Clients
from connections.clients.errors import OutOfTime, Side, Throttled, TimedOut, Unavailable
from connections.clients.retry import RetryPolicy
from connections.leases import lease
from connections.models import Subscription
from connections.pause import pause, resume
from deliveries.models import Inbox
from guestgraph_apaleo.serving.instance import begin_afresh
from sync import fetch
from sync.mapping.versions import Key
from sync.models import Run
from sync.runs import lifecycle
from sync.submit.path import Submission
from sync.tenant.check import make_ready
from tests.api.endpoint import endpoint  # noqa: F401
from tests.console.conftest import (
    DELIVERIES,
    LAKEVIEW,
    LEFT,
    account,
    add_deliveries,
    add_stay,
    listed,
    logged_in,
    press,
)
from tests.harness.health import health_of

pytestmark = pytest.mark.usefixtures("endpoint")


def test_an_engine_that_hangs_is_failing_after_half_a_minute(world):
    subscriptions.confirm(world.connection())
    world.full_sync()
    world.beat()
    for seconds in (0, 15):
        world.later(seconds)
        with lease(Inbox.objects.all()) as held:
            Inbox.objects.get().wait_after(
                OutOfTime(Side.ENGINE, "was slow to answer"), held, timezone.now()
            )
    assert health_of(world)[0] == "WARNING"

    world.later(16)
    world.beat()
    assert health_of(world)[0] == "FAILING"

    resume(pause("lakeview", "ada"), "ada")
    assert health_of(world)[0] == "WARNING"


def test_a_run_that_waits_is_told_at_once(world):
    subscriptions.confirm(world.connection())
    world.full_sync()
    world.beat()
    world.engine.fail(times=None)

    world.see_through(world.start_run("RECONCILE"), most_waits=1)

    state, reasons = health_of(world)
    assert (state, "The reconciliation waits" in reasons) == ("WARNING", True)


@pytest.mark.parametrize(("kind", "is_failing"), [(TimedOut, True), (Unavailable, False)])
def test_only_a_hang_counts_from_when_the_run_last_got_ahead(world, monkeypatch, kind, is_failing):
    def fail_late(run_slice):
        world.later(31)
        raise kind(Side.ENGINE, "did not answer")

    monkeypatch.setattr(lifecycle, "refresh", fail_late)
    run = world.start_run("REFRESH")

    lifecycle.advance(run)

    run.refresh_from_db()
    assert (run.failures, run.is_failing) == (1, is_failing)


def test_a_run_no_longer_waits_once_the_engine_stores_a_record(world):
    world.account.generate(reservations=2)
    world.engine.fail(times=None)
    run = world.see_through(world.start_run("FULL"), most_waits=1)
    assert run.failures
    world.engine.heal()
    clients = Clients.open(world.connection(), RetryPolicy())
    make_ready(clients)
    reads = fetch.fetch(clients.apaleo, [Key("reservation", min(world.account.reservations))])

    Submission(clients, reads, run).complete()

    world.later(60)
    run.refresh_from_db()
    assert (run.failures, run.is_failing) == (0, False)


def test_a_reload_tries_a_key_that_a_refresh_was_refused_at_once(world):
    subscriptions.confirm(world.connection())
    add_stay(world)
    world.full_sync()
    world.engine.fail(status=401, times=None)
    world.refresh()
    assert world.sync_state().next_run_at > timezone.now()

    begin_afresh(["lakeview"])

    assert world.sync_state().next_run_at <= timezone.now()


def test_a_refreshs_refused_key_is_not_to_be_corrected_once_it_works(world):
    add_stay(world)
    world.engine.fail(status=401, times=None)
    world.refresh()
    assert "Correct the connections file" in health_of(world)[1]

    world.engine.heal()
    world.reconcile()

    assert "Correct the connections file" not in health_of(world)[1]


def test_a_refused_restore_has_a_next_step(world, operator):
    subscriptions.remove(world.connection())
    world.apaleo.fail("/subscriptions$", 403, method="POST", times=None)

    page = press(operator, LAKEVIEW, action="restore")

    assert "Then restore the subscription" in page


def test_an_old_subscription_that_stays_is_not_said_to_be_missing(world):
    subscriptions.confirm(world.connection())
    world.change("lakeview", webhookSecret="another-secret-of-some-length")
    world.apaleo.fail("/subscriptions/", 403, method="PUT", times=None)

    subscriptions.confirm(world.connection())

    assert "still has the old subscription" in health_of(world)[1]


def test_a_button_that_changes_nothing_says_so(world, operator):
    assert "was not paused" in press(operator, LAKEVIEW, action="resume")
    press(operator, LAKEVIEW, action="refresh")
    world.later()
    assert "Nothing new was started" in press(operator, LAKEVIEW, action="refresh")
    pause("lakeview", "ada")
    assert "was paused already" in press(operator, LAKEVIEW, action="pause")


def test_an_answer_to_resume_is_not_about_an_entry_that_came_later(world, operator):
    world.connect("alpine")
    world.full_sync("alpine")
    pause("lakeview", "ada")
    entry = re.search(r'name="entry" value="(\w+)"', press(operator, LAKEVIEW, action="resume"))[1]

    world.change("lakeview", engineApiKey=world.hotels["alpine"].tenant.key)
    page = press(operator, LAKEVIEW, action="resume", confirmed="yes", entry=entry)

    assert world.connection().paused_at
    assert "The same engineApiKey is used by alpine" in page


def test_a_stale_form_does_not_make_an_account_active_again(world):
    user = account("ida", "Viewer")
    boss = logged_in(User.objects.create_superuser("boss"))
    address = f"/admin/auth/user/{user.pk}/change/"
    as_opened = re.search(r'name="as_opened" value="(\w+)"', boss.get(address).text)[1]
    User.objects.filter(pk=user.pk).update(is_active=False)

    page = press(boss, address, username="ida", is_active="on", as_opened=as_opened)

    assert "changed after you opened" in page
    assert not User.objects.get(pk=user.pk).is_active


def test_a_part_of_a_name_finds_the_connections_rows(world, viewer):
    deliveries = add_deliveries(1)

    assert listed(viewer, f"{DELIVERIES}?connection=lake") == deliveries


def test_a_viewer_is_not_offered_erase(world, viewer, operator):
    world.account.delete_reservation(add_stay(world))
    world.full_sync()

    assert ["Erase…" in client.get(LEFT).text for client in (viewer, operator)] == [False, True]


def test_a_connection_that_is_only_starting_needs_no_attention(world, viewer):
    world.beat()
    Subscription.objects.update(due_at=timezone.now())

    page = viewer.get("/admin/").text

    assert ("1 is starting" in page, "needs attention" in page) == (True, False)


def test_a_429_in_an_outage_does_not_end_the_failing(world):
    world.deliver(add_stay(world))
    failing = []
    for kind in (Unavailable, Unavailable, Throttled):
        with lease(Inbox.objects.all()) as held:
            Inbox.objects.get().wait_after(
                kind(Side.ENGINE, "did not answer"), held, timezone.now()
            )
        failing.append(Inbox.objects.get().is_failing)
        world.later(31)

    assert failing == [False, True, True]


def test_a_waiting_run_gives_its_own_cause_unless_the_deliveries_have_told_it(world):
    add_stay(world)
    cause = {"wait_cause": "ENGINE_DOWN", "wait_reason": "The engine gave no answer in time"}
    # A first missed deadline leaves a cause on the inbox, but no finding.
    Inbox.objects.update(wait_kind="SLOW", **cause)
    Run.objects.create(connection_id="lakeview", kind="FULL", failures=1, **cause)

    assert "Details: The engine gave no answer in time" in health_of(world)[1]
