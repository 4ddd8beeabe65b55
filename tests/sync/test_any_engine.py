"""The main job, checked through the engine's own API.

It runs against the stand-in, or against the engine that TEST_ENGINE_URL and TEST_ENGINE_KEY name.
"""

import os
import secrets

import pytest
import requests
from django.core.management import call_command

from guestgraph_apaleo.tasks import purge
from tests.sandbox import contracts

FIELDS = ("firstName", "lastName", "email", "phone", "birthdate")


@pytest.fixture
def ask(world, settings):
    """Fills the account, and gives a function that reads the engine."""
    url = os.environ.get("TEST_ENGINE_URL") or world.engine.url
    key = os.environ.get("TEST_ENGINE_KEY") or world.tenant.key
    # A real tenant keeps what earlier runs sent.
    settings.ENGINE_SOURCE_SYSTEM = f"apaleo-test-{secrets.token_hex(4)}"
    world.change("lakeview", engineBaseUrl=url, engineApiKey=key)
    # A real tenant also has the earlier runs' people, so these must be others.
    seed = secrets.randbits(30) if os.environ.get("TEST_ENGINE_URL") else 1
    world.account.generate(reservations=120, seed=seed)
    if os.environ.get("CONTRACTS_DIR"):
        reservations, bookings = contracts.swagger_examples()
        world.account.load(reservations=reservations, bookings=bookings)

    def ask(path):
        path = path.replace("SYSTEM", settings.ENGINE_SOURCE_SYSTEM)
        answer = requests.get(f"{url}/api/v1{path}", headers={"X-API-Key": key}, timeout=60)
        assert answer.status_code == 200, path
        return answer.json()

    return ask


def assert_rosters_and_held_ids_agree(world, ask):
    for kind, object_id in world.hotel.objects():
        entries = ask(f"/source-objects/SYSTEM/{kind}/{object_id}")["roster"]
        roster = {(entry["role"], entry.get("position")): entry for entry in entries}
        people, held = world.account.people(kind, object_id), world.held(object_id)
        assert roster.keys() == people.keys() == held.keys()
        for slot, entry in roster.items():
            assert held[slot].source_record_id == entry["sourceRecordId"]
            assert held[slot].guest_id == entry["guestId"]
            records = ask(f"/guests/{entry['guestId']}/records")["records"]
            [payload] = [r["payload"] for r in records if r["id"] == entry["sourceRecordId"]]
            # A phone that is not in E.164 form is under `person`, as it was typed.
            payload |= {"phone": payload.get("person", {}).get("phone", payload.get("phone", ""))}
            assert tuple(payload.get(name, "").strip() for name in FIELDS) == people[slot][:5]


@pytest.mark.slow
def test_a_full_sync_leaves_apaleos_rosters_and_their_guest_ids(world, ask):
    run = world.full_sync()

    assert (run.outcome, run.versions_submitted) == ("SUCCEEDED", len(world.hotel.objects()))
    assert_rosters_and_held_ids_agree(world, ask)
    assert world.full_sync().records_submitted == 0
    assert world.refresh().outcome == "SUCCEEDED"
    call_command("verify")


@pytest.mark.slow
def test_after_a_lost_database_moved_objects_are_adopted_and_only_a_change_is_sent(world, ask):
    world.full_sync()
    changed, *moved = list(world.account.reservations)[:80]
    for stay in moved:
        booking_id = world.account.reservations[stay]["bookingId"]
        world.account.edit_reservation(stay, comment="modified moves, the people stay")
        world.account.edit_booking(booking_id, comment="and so does the booking's")
    world.edit(changed, primaryGuest=world.account.person(), additionalGuests=None)
    purge(world.connection())
    world.write_file()

    run = world.full_sync()

    assert (run.outcome, run.records_submitted) == ("SUCCEEDED", 1)
    assert_rosters_and_held_ids_agree(world, ask)
