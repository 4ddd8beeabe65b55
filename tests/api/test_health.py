import pytest

from connections import subscriptions
from connections.models import Connection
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
    assert_health(world, state, "A delivery has waited")


def test_an_outage_that_lasts(world):
    world.deliver(world.account.add_reservation())
    world.engine.down()

    for state in ["WARNING"] * 5 + ["FAILING"]:
        world.drain()
        assert_health(world, state, "paused: The engine did not answer")
        world.later(30)
        world.beat()


def test_a_refused_object(world):
    world.tenant.refuse = lambda record: record["sourceObject"]["type"] == "booking"
    world.deliver(world.account.add_reservation())
    world.drain()

    assert_health(world, "WARNING", "1 object awaits a retry")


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

    assert_health(world, "FAILING", "do not belong to the account OTHER", "reconciliation failed")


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

    world.engine.heal()
    world.refresh()

    assert_health(world, "OK")
