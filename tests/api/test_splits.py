"""Deciding a split through the ops API."""

import json

import pytest

from connections.pause import pause, resume
from guestgraph_apaleo.models import Action
from sync.guest_ids import splits
from sync.models import Change, HeldGuestId
from tests.api.answers import assert_problem
from tests.console.conftest import split_a_guest
from tests.harness.processes import OPS_TOKEN
from tests.sandbox.contracts import check_openapi_answer

PATH = "/connections/lakeview/splits/decide"


def post(world, body, token=OPS_TOKEN, path=PATH, content_type="application/json"):
    text = body if isinstance(body, str) else json.dumps(body)
    return world.web.post(path, text, content_type, headers={"Authorization": f"Bearer {token}"})


def listed(world):
    return world.api("GET", "/connections/lakeview/splits").json()["items"]


@pytest.fixture
def split(world):
    """The list's item with the record's new owner as the choice, and the guest that is held."""
    held, owner = split_a_guest(world)
    [item] = listed(world)
    return item | {"guestId": owner}, held.guest_id


def test_a_choice_is_stored_and_recorded_once_and_changed_only_by_naming_it(world, split):
    choice, former = split

    first, repeated = post(world, choice), post(world, choice)

    assert (first.status_code, first.json()) == (200, repeated.json())
    assert (first.json()["guestId"], listed(world)) == (choice["guestId"], [])
    check_openapi_answer(world.web.get("/api-docs").json(), "POST", PATH, 200, first.content)
    change = Change.objects.get(cause="DECIDED")
    assert (change.previous_guest_id, change.guest_id) == (former, choice["guestId"])
    assert Action.objects.get(change_message__startswith="Chose").user.username == "the ops API"

    overruling = choice | {"guestId": former}
    assert_problem(post(world, overruling), 409, "conflict")
    changed = post(world, overruling | {"previousGuestId": choice["guestId"]})
    assert changed.json()["guestId"] == former


def test_a_refused_choice_stores_nothing(world, split):
    choice, former = split
    world.change("lakeview", readToken="a-read-token-5f0c21-7d3e9a")
    world.connect("alpine", world.account)
    [unsplit] = set(world.account.reservations) - {choice["objectId"]}

    assert_problem(post(world, choice, "a-read-token-5f0c21-7d3e9a"), 401, "unauthorized")
    assert_problem(post(world, choice, path=PATH.replace("lakeview", "alpine")), 404, "not-found")
    assert_problem(post(world, choice | {"position": 0}), 404, "not-found")
    assert_problem(post(world, choice | {"objectId": unsplit}), 409, "conflict")
    assert_problem(post(world, choice, content_type="text/plain"), 415, "invalid-request")
    for body in ("{", "null", "[]", "[" * 100_000, choice | {"objectId": "\0"}):
        assert_problem(post(world, body), 400, "invalid-request")

    stranger = post(world, choice | {"guestId": "someone-else"})
    offered = assert_problem(stranger, 409, "guest-not-offered")["currentGuestIds"]
    assert set(offered) == {former, choice["guestId"]}

    connection = pause("lakeview", "a test")
    assert_problem(post(world, choice), 409, "connection-paused")
    resume(connection, "a test")
    world.engine.down()
    assert_problem(post(world, choice), 502, "engine-unreachable")

    assert [item["guestId"] for item in listed(world)] == [former]
    assert not Change.objects.filter(cause="DECIDED").exists()


def test_a_slot_that_changes_while_the_engine_is_asked_is_not_decided(world, split, monkeypatch):
    choice, _ = split

    def offer_after_a_release(engine, held):
        offer = offered(engine, held)
        HeldGuestId.objects.filter(pk=held.pk).delete()
        return offer

    offered = splits.offered
    monkeypatch.setattr(splits, "offered", offer_after_a_release)

    assert "changed meanwhile" in assert_problem(post(world, choice), 409, "conflict")["detail"]
    assert not Action.objects.filter(change_message__startswith="Chose").exists()
