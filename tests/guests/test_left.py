import pytest

from sync.tenant.refill import refill
from tests.guests.erasing import command
from tests.guests.reader import get

DROPS = {
    "DELETED": lambda world, stay: world.account.delete_reservation(stay),
    "EMPTIED": lambda world, stay: world.edit(stay, primaryGuest=None, additionalGuests=[]),
    "ANONYMISED": lambda w, stay: w.edit(
        stay, primaryGuest={"lastName": "Anonymized"}, additionalGuests=[]
    ),
}


@pytest.mark.parametrize("cause", DROPS)
def test_whoever_apaleo_drops_is_listed_as_left_in_the_engine_until_erased(world, stay, cause):
    had = [slot.guest_id for slot in world.held(stay).values()]
    DROPS[cause](world, stay)
    world.full_sync()

    def listed():
        items = get(world, "left-in-engine").json()["items"]
        return sorted((one["objectId"], one["cause"], one["guestId"]) for one in items)

    assert listed() == sorted((stay, cause, guest_id) for guest_id in had)
    assert stay in command("erase", "lakeview", had[0], "--yes")
    assert listed() == [(stay, cause, had[1])]


@pytest.mark.slow
def test_a_corrected_guest_and_one_who_is_back_are_not_listed(world, stay, anna):
    DROPS["EMPTIED"](world, stay)
    world.reconcile()
    for guest in (anna, {"lastName": "Korrigiert", "firstName": "Ottilie"}):
        world.edit(stay, primaryGuest=guest)
        world.reconcile()

    assert get(world, "left-in-engine").json()["items"] == []


def test_a_guest_into_whose_slot_a_placeholder_shifts_is_not_listed(world, stay):
    marc, nora, tba = (
        world.account.person(),
        {"firstName": "Nora", "lastName": "Imhof"},
        {"lastName": "TBA"},
    )
    for others in ([marc, nora, tba], [nora, tba]):
        world.edit(stay, additionalGuests=others)
        world.reconcile()

    assert get(world, "left-in-engine").json()["items"] == []


def test_a_refill_keeps_the_list(world, stay):
    DROPS["DELETED"](world, stay)
    world.full_sync()
    before = get(world, "left-in-engine").json()["items"]

    world.see_through(refill(world.connection(), "ada"))

    assert get(world, "left-in-engine").json()["items"] == before != []
