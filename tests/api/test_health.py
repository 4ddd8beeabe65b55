import pytest

from connections import subscriptions
from connections.models import Connection
from connections.pause import pause, resume
from guestgraph_apaleo.serving.instance import begin_afresh
from sync.runs import lifecycle
from tests.api.answers import status_of
from tests.harness.clock import MINUTE


@pytest.fixture(autouse=True)
def well(world, endpoint):
    world.account.add_reservation()
    subscriptions.confirm(world.connection())
    world.full_sync()
    world.beat()


def assert_health(world, state, *reasons):
    health = status_of(world)["health"]
    assert (health["state"], len(health["reasons"])) == (state, len(reasons)), health
    for words, reason in zip(reasons, health["reasons"], strict=True):
        assert words in reason


def test_a_connection_that_is_well_has_no_reasons(world):
    assert_health(world, "OK")


def test_silent_workers_come_before_a_removed_subscription(world):
    subscriptions.remove(world.connection())
    world.later(2 * MINUTE)
    world.beat("deliveries", "retry")
    assert_health(world, "FAILING", "workers are silent (sync)", "removed the subscription")

    world.beat("sync", instance="another")
    assert_health(world, "WARNING", "removed the subscription")


@pytest.mark.parametrize(("minutes", "state"), [(6, "WARNING"), (61, "FAILING")])
def test_an_old_backlog(world, minutes, state):
    world.deliver("R-1")
    assert_health(world, "OK")

    world.later(minutes * MINUTE)
    world.reconcile()
    world.beat()
    assert_health(world, state, "The workers are behind")


def test_an_outage_that_lasts(world):
    world.deliver(world.account.add_reservation())
    world.engine.down()

    for state in ["WARNING", "WARNING", "FAILING"]:
        world.drain()
        assert_health(world, state, "1 change is waiting")
        world.later(20)
        world.beat()


def test_a_long_outage_advises_nothing_but_waiting(world):
    world.deliver(world.account.add_reservation())
    world.engine.down()
    world.later(6 * MINUTE)
    world.drain()
    world.beat()

    assert_health(world, "WARNING", "goes on by itself", "waited for over five minutes")
    assert status_of(world)["health"]["reasons"][1].endswith("five minutes.")


@pytest.mark.parametrize("work", ["a delivery", "the subscription"])
def test_a_wrong_apaleo_secret_is_failing_at_once(world, work):
    world.change("lakeview", apaleoClientSecret="mistyped-9f31c07a")
    if work == "a delivery":
        world.deliver(world.account.add_reservation())
        world.drain()
    else:
        subscriptions.confirm(world.connection())

    assert_health(world, "FAILING", "Correct the connections file")


def test_a_pause_does_not_hide_a_stop(world):
    world.change("lakeview", engineApiKey=world.engine.add_tenant().key)
    world.reconcile()
    pause("lakeview", "ada")

    assert_health(world, "WARNING", "Paused by ada", "The connection has stopped")


def test_a_pause_does_not_hide_a_refused_credential(world):
    world.change("lakeview", apaleoClientSecret="mistyped-9f31c07a")
    subscriptions.confirm(world.connection())
    pause("lakeview", "ada")

    assert_health(world, "WARNING", "Paused by ada", "A credential was refused")


def test_what_a_pause_held_up_gets_time_to_catch_up(world):
    pause("lakeview", "ada")
    world.deliver(world.account.add_reservation())
    world.later(120 * MINUTE)
    resume(world.connection(), "ada")
    world.beat()
    assert_health(world, "OK")

    world.later(3 * MINUTE)
    world.beat()
    assert_health(world, "FAILING", "waited for over an hour", "overdue")


def test_a_subscription_that_is_about_to_be_checked_asks_for_no_step(world):
    world.connect("alpine")
    begin_afresh(["alpine"])

    reasons = status_of(world, "alpine")["health"]["reasons"]
    assert [reason.partition(". ")[2] for reason in reasons] == [
        "That needs no step of yours.",
        "One starts by itself.",
    ]


def test_a_refused_object(world):
    world.tenant.refuse = lambda record: record["sourceObject"]["type"] == "booking"
    world.deliver(world.account.add_reservation())
    world.drain()

    assert_health(world, "WARNING", "1 reservation or booking could not be sent")


def test_reconciliations_that_keep_finding_unannounced_changes(world):
    for _ in range(3):
        assert_health(world, "OK")
        world.account.add_reservation(age=600, notify=False)
        world.reconcile()
    assert_health(world, "WARNING", "no delivery announced")

    world.reconcile()
    assert_health(world, "OK")


def test_a_reconciliation_that_is_overdue(world):
    world.later(75 * MINUTE)
    world.beat()

    assert_health(world, "WARNING", "overdue")


def test_a_cancelled_run_is_no_failure(world):
    for kind in ("FULL", "REFRESH"):
        lifecycle.cancel(world.start_run(kind), "ada")

    assert_health(world, "OK")


def test_credentials_of_another_account(world):
    world.change("lakeview", apaleoAccount="OTHER")
    world.full_sync()

    assert_health(world, "FAILING", "do not belong to the account OTHER")


def use_client(world, **rights):
    client = world.account.add_client(**rights)
    world.change("lakeview", apaleoClientId=client.id, apaleoClientSecret=client.secret)
    world.full_sync()


def test_a_client_that_may_not_read_the_account(world):
    use_client(world, forbidden=["account"])

    assert_health(world, "WARNING", "forbids reading the account")


def test_a_client_without_personal_data(world):
    world.account.add_reservation()
    use_client(world, personal_data=False)

    assert_health(world, "WARNING", "personal-data setting")


def test_one_empty_object_among_adopted_ones_is_no_reason(world):
    world.account.add_reservation(primaryGuest={})
    world.full_sync()
    Connection.objects.update(versions_submitted=0)

    assert status_of(world)["objectsWithoutPeople"] == 1
    assert_health(world, "OK")


def test_an_open_run_that_does_not_move_is_a_warning(world):
    lifecycle.start(world.connection(), "RECONCILE", by="a test")
    world.later(20 * MINUTE)
    world.beat()

    assert_health(world, "WARNING", "The reconciliation does not move: No worker has taken it")


def test_a_failed_refresh_is_a_warning_until_one_succeeds(world):
    world.engine.fail("/guests/", 401, times=None)
    world.refresh()
    assert_health(world, "WARNING", "The last refresh failed: The engine answered 401")
    assert "verify" not in status_of(world)["health"]["reasons"][0]

    world.engine.heal()
    world.refresh()

    assert_health(world, "OK")
