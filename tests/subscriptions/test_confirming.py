import pytest
from django.utils import timezone

from connections import subscriptions
from connections.models import Subscription
from sync.models import Run, SyncState
from sync.runs import schedule
from tests.api.answers import status_of
from tests.harness.processes import free_port

WRITES = ("POST", "PUT", "DELETE")


def confirm(world, name="lakeview"):
    subscriptions.confirm(world.connection(name))
    return Subscription.objects.get(connection=name)


def confirm_and_forget(world):
    """A subscription that has stood for a while."""
    subscription = confirm(world)
    SyncState.objects.update(full_sync_requested_at=None)
    world.apaleo.requests.clear()
    return subscription


def hooks(world):
    return list(world.account.subscriptions.values())


def writes(world):
    return sum(world.apaleo.count(method, "/v1/subscriptions") for method in WRITES)


def test_a_new_connection_subscribes_and_requests_a_full_sync(world, endpoint, settings):
    assert status_of(world)["subscription"]["state"] == "UNKNOWN"

    confirm(world)

    [hook] = hooks(world)
    assert hook["endpointUrl"] == endpoint + world.hotel.webhook_path
    assert (set(hook["events"]), hook["propertyIds"]) == (set(settings.APALEO_EVENT_TYPES), [])
    shown = status_of(world)["subscription"]
    assert (shown["state"], shown["active"], shown["id"]) == ("ACTIVE", True, hook["id"])
    assert status_of(world)["fullSyncOwed"]


def test_one_that_fits_is_left_alone(world):
    confirm_and_forget(world)

    assert (confirm(world).state, writes(world)) == ("ACTIVE", 0)
    assert not status_of(world)["fullSyncOwed"]


@pytest.mark.parametrize("change", ["events", "secret", "public URL", "secret and public URL"])
def test_one_that_differs_is_replaced_and_leaves_no_orphan(world, settings, change):
    confirm_and_forget(world)
    if "events" in change:
        settings.APALEO_EVENT_TYPES = ["reservation/changed"]
    if "secret" in change:
        world.change("lakeview", webhookSecret="a-new-secret-5f0c21")
    if "public URL" in change:
        settings.PUBLIC_URL = settings.PUBLIC_URL.replace("127.0.0.1", "localhost")

    assert confirm(world).state == "ACTIVE"

    [hook] = hooks(world)
    assert hook["endpointUrl"] == settings.PUBLIC_URL + world.hotel.webhook_path
    assert set(hook["events"]) == set(settings.APALEO_EVENT_TYPES)
    assert status_of(world)["fullSyncOwed"]


def test_a_secret_with_odd_characters_still_reaches_its_endpoint(world):
    world.change("lakeview", webhookSecret="sé\"cret-5f0c21;<=>+'日本")

    assert confirm_and_forget(world).state == "ACTIVE"
    assert (confirm(world).state, writes(world)) == ("ACTIVE", 0)


def test_a_property_list_gets_a_second_one_for_booking_events(world):
    confirm(world)
    world.change("lakeview", apaleoPropertyIds=["ZRH"])

    confirm(world)

    topics = {(*h["propertyIds"], *{e.split("/")[0] for e in h["events"]}) for h in hooks(world)}
    assert topics == {("ZRH", "reservation"), ("booking",)}
    world.change("lakeview", apaleoPropertyIds=[])
    assert confirm(world).hook_ids == [hook["id"] for hook in hooks(world)]
    assert len(hooks(world)) == 1


def test_a_bookers_edit_arrives_under_a_property_list(world):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    booking = world.account.reservations[world.account.add_reservation("ZRH")]["bookingId"]
    confirm(world)
    world.full_sync()

    world.account.edit_booking(booking, booker=world.account.person())
    world.later()
    assert world.account.deliver() == 1
    world.drain()

    world.assert_converged()


def test_other_subscriptions_are_never_touched(world, endpoint):
    world.account.add_subscription({"endpointUrl": "https://tool.example/x", "topics": ["Folio"]})
    world.account.add_subscription(
        {"endpointUrl": f"{endpoint}/apaleo/events/not-ours", "events": ["booking/changed"]}
    )
    world.connect("alpine", world.account)
    confirm(world, "alpine")
    others = hooks(world)

    confirm(world)
    assert len(hooks(world)) == 4
    subscriptions.remove(world.connection())

    assert hooks(world) == others


def test_a_secret_that_passed_to_another_connection_takes_its_subscription_along(world):
    [old] = confirm(world).hook_ids
    secret = world.hotel.entry["webhookSecret"]
    world.change("lakeview", webhookSecret="a-new-secret-5f0c21")
    world.connect("alpine", world.account, webhookSecret=secret)

    assert confirm(world, "alpine").hook_ids == [old]
    assert old not in confirm(world).hook_ids
    assert len(hooks(world)) == 2


def test_a_double_is_deleted(world):
    confirm_and_forget(world)
    world.account.add_subscription({k: v for k, v in hooks(world)[0].items() if k != "id"})

    assert confirm(world).hook_ids == [hook["id"] for hook in hooks(world)]
    assert (len(hooks(world)), status_of(world)["fullSyncOwed"]) == (1, False)


def test_a_listing_that_answers_404_is_empty(world):
    world.apaleo.fail("/v1/subscriptions", 404, method="GET", times=2)

    assert (confirm(world).state, len(hooks(world))) == ("ACTIVE", 1)


def test_a_later_read_that_fails_makes_the_state_unknown_and_creates_nothing(world):
    confirm_and_forget(world)
    world.apaleo.fail("/v1/subscriptions", 500, method="GET")

    failed = confirm(world)

    assert (failed.state, writes(world)) == ("UNKNOWN", 0)
    assert failed.due_at
    assert (confirm(world).state, status_of(world)["fullSyncOwed"]) == ("ACTIVE", False)


def test_a_listing_that_trips_the_connector_does_not_hold_up_the_first_sync(world):
    world.apaleo.fail("/v1/subscriptions", 200, [{"id": "x", "events": 5}])
    Subscription.objects.update(due_at=timezone.now())

    confirm(world)
    schedule.start_due_runs()

    assert (Run.objects.syncs().count(), writes(world)) == (1, 0)


def test_an_endpoint_that_apaleo_cannot_reach_leaves_it_missing(world, settings):
    settings.PUBLIC_URL = f"http://127.0.0.1:{free_port()}"

    attempts = [confirm(world) for _ in range(4)]

    assert {one.state for one in attempts} == {"MISSING"}
    assert [bool(one.due_at) for one in attempts] == [True, True, True, False]
    status = status_of(world)
    assert "422 HealthcheckFailed" in status["lastError"]["reason"]
    assert "There is no subscription" in " ".join(status["health"]["reasons"])


def test_a_creation_whose_answer_was_lost_is_not_made_twice(world):
    world.apaleo.fail("/v1/subscriptions", 500, method="POST", after=True)

    assert [confirm(world).state for _ in range(2)] == ["MISSING", "ACTIVE"]
    assert (len(hooks(world)), status_of(world)["fullSyncOwed"]) == (1, True)


@pytest.mark.parametrize("listed", [[], ["ZRH"]])
def test_a_reconciliation_repairs_what_was_deleted_in_apaleo(world, listed):
    world.change("lakeview", apaleoPropertyIds=listed)
    world.full_sync()
    confirm_and_forget(world)
    world.account.subscriptions.popitem()

    world.reconcile()

    assert len(hooks(world)) == 1 + len(listed)
    status = status_of(world)
    assert (status["subscription"]["state"], status["fullSyncOwed"]) == ("ACTIVE", True)
