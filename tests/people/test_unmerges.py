"""People whom a steward has unmerged in the engine stay apart through later edits."""

import pytest

from sync.models import WithheldContact
from tests.people.entries import (
    PHONE,
    alone,
    arrive,
    booker_of,
    change,
    guest_of,
    guests_named,
    person,
)

pytestmark = pytest.mark.usefixtures("synced_with_advised_threshold")


def test_an_edit_does_not_undo_a_stewards_unmerge(world):
    ida = person("Ida|Kern")
    stay = arrive(world, ida, booker=ida)
    record = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None]
    world.tenant.unmerge(record.guest_id, [record.id])

    change(world, stay, ida | {"birthDate": "1980-02-03"})

    payload = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None].body["payload"]
    assert "email" not in payload
    assert payload["externalGuestId"] != record.body["payload"]["externalGuestId"]
    assert guest_of(world, stay) != booker_of(world, stay)

    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.edit_booking(booking_id, booker=ida | {"phone": PHONE})
    world.later()
    world.full_sync()

    assert guest_of(world, stay) != booker_of(world, stay)


def test_nor_do_edits_of_both_entries_in_one_sync(world):
    ida = alone("Ida|Kern")
    stay = arrive(world, ida, booker=ida)
    booking_id = world.account.reservations[stay]["bookingId"]
    record = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None]
    world.tenant.unmerge(record.guest_id, [record.id])

    for phone in ("+41446681801", "+41446681802", "+41446681803"):
        world.account.edit_booking(booking_id, booker=ida | {"phone": phone})
        world.edit(stay, primaryGuest=ida | {"phone": phone})
        world.full_sync()

        assert guest_of(world, stay) != booker_of(world, stay)
    assert len(guests_named(world, "Ida")) == 4


@pytest.mark.parametrize("name", ["Johana|Kern", "Johanna Marie|Kern", "Johanna|Kernn"])
def test_nor_does_a_correction_of_the_name(world, name):
    johanna = person("Johanna|Kern")
    stay = arrive(world, johanna, booker=johanna)
    record = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None]
    world.tenant.unmerge(record.guest_id, [record.id])

    change(world, stay, person(name))

    payload = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None].body["payload"]
    assert "email" not in payload
    assert payload["externalGuestId"] != record.body["payload"]["externalGuestId"]
    assert WithheldContact.objects.get().difference == "UNMERGED"


def test_an_unmerged_name_that_is_changed_back_makes_no_further_guest(world):
    johanna = alone("Johanna|Kern")
    stay = arrive(world, johanna, booker=johanna)
    record = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None]
    world.tenant.unmerge(record.guest_id, [record.id])
    change(world, stay, alone("Johana|Kern"))
    renamed = guest_of(world, stay)

    change(world, stay, johanna)

    assert guest_of(world, stay) == renamed != booker_of(world, stay)
