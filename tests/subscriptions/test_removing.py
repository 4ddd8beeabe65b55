from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from connections import subscriptions
from connections.models import Subscription
from guestgraph_apaleo.sandbox import Response
from sync.models import Run
from sync.runs import lifecycle, schedule
from tests.api.answers import assert_problem, status_of

PATH = "/connections/lakeview/subscription"


@pytest.fixture(autouse=True)
def two_hooks(world, no_full_sync_requested):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    assert world.api("PUT", PATH).json()["state"] == "ACTIVE"
    world.full_sync()


def state(world):
    return status_of(world)["subscription"]["state"], len(world.account.subscriptions)


def fail_the_second(world, method):
    """Also when it is asked again."""
    answers = iter([None, Response(500), Response(500)])
    world.apaleo.on("/v1/subscriptions", lambda request: next(answers), times=3, method=method)


def test_removing_takes_both_away_and_masks_the_secret(world, endpoint):
    first, second = (world.api("DELETE", PATH).json() for _ in range(2))

    assert (first["removed"], first["endpoint"]) == (True, f"{endpoint}/apaleo/events/***")
    assert (second["removed"], second["endpoint"], second["id"]) == (False, None, None)
    assert state(world) == ("REMOVED", 0)


def test_a_removal_outlasts_reconciliations_and_ends_with_put(world):
    world.api("DELETE", PATH)

    world.reconcile()
    subscriptions.confirm(world.connection())
    assert state(world) == ("REMOVED", 0)

    assert world.api("PUT", PATH).status_code == 200
    assert state(world) == ("ACTIVE", 2)


def test_a_bookers_edit_made_while_it_was_removed_arrives(world):
    booking = world.account.reservations[world.account.add_reservation("ZRH")]["bookingId"]
    world.full_sync()
    world.api("DELETE", PATH)
    world.account.edit_booking(booking, booker=world.account.person())
    world.later()

    world.api("PUT", PATH)
    schedule.start_due_runs()
    lifecycle.advance(Run.objects.open().get(kind="FULL"))

    world.assert_converged()


def test_if_only_one_can_be_deleted_it_is_put_back(world):
    fail_the_second(world, "DELETE")

    assert_problem(world.api("DELETE", PATH), 502, "apaleo-unreachable")

    assert state(world) == ("ACTIVE", 2)
    assert set(Subscription.objects.get().hook_ids) == set(world.account.subscriptions)
    assert status_of(world)["fullSyncOwed"]


def test_if_it_cannot_be_put_back_it_is_missing_until_repaired(world):
    fail_the_second(world, "DELETE")
    world.apaleo.fail("/v1/subscriptions", 500, method="POST")

    assert world.api("DELETE", PATH).status_code == 502
    assert state(world) == ("MISSING", 1)

    world.reconcile()
    assert state(world) == ("ACTIVE", 2)


def test_a_deletion_whose_answers_were_lost_makes_a_check_due(world):
    world.apaleo.fail("/v1/subscriptions", 500, method="DELETE", after=True, times=2)

    assert world.api("DELETE", PATH).status_code == 502

    assert Subscription.objects.get().due_at


def test_if_only_one_can_be_created_it_stays_and_the_other_is_tried_again(world):
    world.api("DELETE", PATH)
    fail_the_second(world, "POST")

    assert_problem(world.api("PUT", PATH), 502, "apaleo-unreachable")
    assert state(world) == ("MISSING", 1)
    assert Subscription.objects.get().due_at

    subscriptions.confirm(world.connection())
    assert state(world) == ("ACTIVE", 2)


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_a_listing_that_fails_without_a_body_changes_nothing(world, method):
    before = dict(world.account.subscriptions)
    world.apaleo.fail("/v1/subscriptions", 500, method="GET", times=2)

    assert_problem(world.api(method, PATH), 502, "apaleo-unreachable")

    assert world.account.subscriptions == before
    assert status_of(world)["lastError"]["where"] == "APALEO"


def subscription(*arguments):
    call_command("subscription", *arguments, stdout=(said := StringIO()))
    return said.getvalue()


def test_the_command_removes_and_restores(world):
    assert subscription("remove", "lakeview").endswith("/apaleo/events/***.\n")
    assert "there was no subscription" in subscription("remove", "lakeview")
    assert state(world) == ("REMOVED", 0)

    assert "lakeview: the subscription is active" in subscription("restore", "lakeview")
    assert state(world) == ("ACTIVE", 2)


def test_the_command_names_what_went_wrong(world):
    world.apaleo.down()

    with pytest.raises(CommandError, match="lakeview: Apaleo did not answer"):
        subscription("remove", "lakeview")
    with pytest.raises(CommandError, match="No connection is named alpine"):
        subscription("remove", "alpine")


@pytest.mark.parametrize("status", [504, None])
def test_a_restore_whose_answer_was_lost_shows_that_it_worked(world, status):
    world.api("DELETE", PATH)
    world.full_sync()
    world.apaleo.fail("/v1/subscriptions", status, method="POST", after=True)

    assert world.api("PUT", PATH).json()["state"] == "ACTIVE"

    assert (state(world), status_of(world)["fullSyncOwed"]) == (("ACTIVE", 2), True)


def test_a_removal_whose_answer_was_lost_shows_that_it_worked(world):
    world.apaleo.fail("/v1/subscriptions", 504, method="DELETE", after=True)

    assert world.api("DELETE", PATH).json()["removed"]
    assert state(world) == ("REMOVED", 0)
