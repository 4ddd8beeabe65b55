from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from sync.guest_ids import splits
from sync.models import Erasure
from sync.runs import lifecycle
from sync.tenant.refill import refill
from tests.api.answers import assert_problem
from tests.guests.erasing import (
    COMPANION,
    assert_stays_out,
    command,
    delete_in_the_engine,
    erase,
    has,
)
from tests.guests.reader import PRIMARY, Reader, activity, get, held_now

pytestmark = pytest.mark.both_databases


def test_it_lists_the_records_first_and_changes_nothing_unless_confirmed(world, stay, monkeypatch):
    slot, booking = world.held(stay)[PRIMARY], world.row(stay).booking_id
    before, out = held_now(), StringIO()
    monkeypatch.setattr("sys.stdin", StringIO("no\n"))

    with pytest.raises(CommandError, match="Nothing was changed"):
        call_command("erase", "lakeview", slot.guest_id, stdout=out)

    assert f"{slot.source_record_id}  reservation {stay}  primary guest" in out.getvalue()
    assert f"booking {booking}  booker" in out.getvalue()
    assert (held_now(), activity()) == (before, [])


def test_the_ids_are_released_and_the_feed_tells(world, stay, anna):
    reader, guest_id = Reader(world), world.held(stay)[PRIMARY].guest_id
    reader.follow()

    answer = world.api("POST", f"/connections/lakeview/guests/{guest_id}/erase").json()

    assert {one["role"] for one in answer["records"]} == {"BOOKER", "PRIMARY_GUEST"}
    assert [(one["cause"], one["previousGuestId"], one["guestId"]) for one in reader.follow()] == [
        ("ERASED", guest_id, None)
    ] * 2
    assert list(world.held(stay)) == [COMPANION]
    assert activity() == [("the ops API", f"Erased the guest {guest_id}")]
    assert "; 0 differ" in command("verify")


@pytest.mark.slow
def test_a_companion_goes_on_syncing_while_the_slots_shift(world, stay, anna):
    erase(world, stay)
    ben, cleo = world.account.person(), world.account.person()

    for people in ([anna, ben], [ben, cleo, anna], [ben, anna]):
        world.edit(stay, primaryGuest=people[0], additionalGuests=people[1:])
        world.deliver(stay)
        world.drain()
        in_engine = [
            r.body["payload"]["lastName"] for r in world.tenant.roster("reservation", stay).values()
        ]
        assert in_engine == [one["lastName"] for one in people if one is not anna]

    assert_stays_out(world, anna)


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        {"email": "a.new.one@example.org"},
        {"lastName": "Neuverheiratet"},
        {"phone": None, "birthDate": None},
    ],
    ids=["email", "surname", "fewer details"],
)
def test_the_person_stays_out_when_their_own_details_are_edited(world, stay, anna, edit):
    erase(world, stay)
    edited = {name: value for name, value in (anna | edit).items() if value}

    world.edit(stay, primaryGuest=edited)

    assert_stays_out(world, edited)


def test_once_the_entry_has_changed_only_known_companions_are_sent(world, stay, anna):
    [companion] = world.account.reservations[stay]["additionalGuests"]
    erase(world, stay)
    disguised = world.account.person()
    with_new_email = companion | {"email": "another.one@example.org"}

    world.edit(stay, primaryGuest=with_new_email, additionalGuests=[disguised])

    assert_stays_out(world, disguised)
    assert world.tenant.people("reservation", stay).keys() == {PRIMARY}
    assert Erasure.objects.get(object_id=stay).entry_hashes == []


def test_a_relative_with_the_same_surname_and_email_is_still_sent(world, stay, anna):
    erase(world, stay)
    child = world.account.person(lastName=anna["lastName"], email=anna["email"], firstName="Quirin")

    world.edit(stay, additionalGuests=[child])

    assert_stays_out(world, anna)
    assert has(world, child)


def test_a_new_stay_is_new(world, stay, anna):
    erase(world, stay)

    again = world.account.add_reservation(primaryGuest=anna)
    world.reconcile()

    assert world.hotel.in_step(again)
    assert world.withheld(again) == set()


@pytest.mark.slow
def test_a_refill_leaves_the_person_out_after_every_secret_has_changed(world, stay, anna, settings):
    erase(world, stay)
    companion = world.account.reservations[stay]["additionalGuests"][0]
    settings.SECRET_KEY = "another key"
    world.hotel = world.connect("lakeview", world.account)
    world.tenant = world.hotel.tenant

    world.see_through(refill(world.connection(), "ada"))

    assert_stays_out(world, anna)
    assert has(world, companion)


@pytest.mark.slow
def test_it_is_refused_until_a_refills_sync_has_ended(world, stay, anna):
    guest_id = world.held(stay)[PRIMARY].guest_id
    run = refill(world.connection(), "ada")
    with pytest.raises(CommandError, match="A full sync may still send"):
        command("erase", "lakeview", guest_id, "--yes")

    lifecycle.cancel(run, "ada")
    with pytest.raises(CommandError, match="A full sync may still send"):
        command("erase", "lakeview", guest_id, "--yes")
    assert not Erasure.objects.exists()

    world.full_sync()
    erase(world, stay)
    assert_stays_out(world, anna)


def test_it_works_after_the_administrator_has_deleted_the_records(world, stay, anna):
    guest_id = world.held(stay)[PRIMARY].guest_id
    delete_in_the_engine(world, guest_id)

    assert "taken off 2 place" in command("erase", "lakeview", guest_id, "--yes")

    world.edit(stay, additionalGuests=[companion := world.account.person()])
    assert_stays_out(world, anna)
    assert has(world, companion)


def test_an_id_that_was_merged_away_is_answered_with_its_survivor(world, stay):
    survivor, absorbed = (slot.guest_id for slot in world.held(stay).values())
    companions_record = world.held(stay)[COMPANION].source_record_id
    world.tenant.merge(survivor, absorbed)
    world.refresh()
    world.tenant.unmerge(survivor, [companions_record])
    before = held_now()

    answer = world.api("POST", f"/connections/lakeview/guests/{absorbed}/erase")

    assert (answer.status_code, answer.json()["guestId"]) == (409, survivor)
    with pytest.raises(CommandError, match=f"merged into {survivor}"):
        command("erase", "lakeview", absorbed, "--yes")
    assert (held_now(), Erasure.objects.exists()) == (before, False)


def test_an_object_whose_people_are_all_erased_is_not_sent(world, stay):
    for slot in (PRIMARY, COMPANION):
        erase(world, stay, slot)

    world.edit(stay, comment="A quiet room")
    world.reconcile()

    assert (world.held(stay), world.row(stay).state) == ({}, "ERASED")


def test_an_id_that_an_older_engine_has_merged_away_is_not_taken_for_deleted(world, stay):
    world.engine.retired_ids = False
    companion_id = world.held(stay)[COMPANION].guest_id
    survivor = world.held(stay)[PRIMARY].guest_id
    world.tenant.merge(survivor, companion_id)

    with pytest.raises(CommandError, match=f"merged into {survivor}"):
        command("erase", "lakeview", companion_id, "--yes")

    assert not Erasure.objects.exists()


@pytest.mark.parametrize("guest_id", ["nonsense", "00000000-0000-0000-0000-000000000000"])
def test_an_unknown_guest_is_not_found(world, guest_id):
    assert_problem(get(world, f"guests/{guest_id}/records"), 404, "not-found")


def test_nothing_is_erased_against_another_tenant(world, stay):
    before = held_now()
    world.change("lakeview", engineApiKey=world.engine.add_tenant().key)

    with pytest.raises(CommandError, match="has stopped"):
        command("erase", "lakeview", world.held(stay)[PRIMARY].guest_id, "--yes")

    assert held_now() == before


@pytest.mark.parametrize("is_decided", [True, False])
def test_no_slot_keeps_the_id_after_its_record_was_split_off(world, stay, is_decided):
    slot = world.held(stay)[PRIMARY]
    [owner] = world.tenant.unmerge(slot.guest_id, [slot.source_record_id])
    world.refresh()
    if is_decided:
        splits.decide(world.held(stay)[PRIMARY], slot.guest_id, "ada", owner)

    command("erase", "lakeview", slot.guest_id, "--yes")

    assert slot.guest_id not in str(held_now())
    assert (PRIMARY in world.held(stay)) != is_decided
