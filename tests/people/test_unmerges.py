"""People whom a steward has unmerged in the engine stay apart through later edits."""

import pytest

from guestgraph_apaleo.sandbox.engine import reviews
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
    unmerge,
)

pytestmark = pytest.mark.usefixtures("synced")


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


@pytest.mark.parametrize("is_father_detached", [True, False])
@pytest.mark.parametrize(
    "edit", [{"birthDate": "1990-02-03"}, {"phone": "+41446681801"}, {"phone": PHONE}]
)
def test_a_son_does_not_go_back_to_the_father_of_his_name(world, is_father_detached, edit):
    fathers = arrive(world, person("Hans|Kern", phone=PHONE))
    sons = arrive(world, person("Hans|Kern"))
    unmerge(world, fathers if is_father_detached else sons)
    son = guest_of(world, sons)

    change(world, sons, person("Hans|Kern") | edit)

    assert guest_of(world, sons) == son != guest_of(world, fathers)
    assert set(WithheldContact.objects.values_list("difference", flat=True)) == {"UNMERGED"}


def test_a_new_stay_goes_to_the_side_that_it_fits_or_to_neither(world):
    fathers = arrive(world, person("Hans|Kern|1950-02-03"))
    sons = arrive(world, person("Hans|Kern"))
    unmerge(world, sons)

    unclear = arrive(world, person("Hans|Kern"))
    dated = arrive(world, person("Hans|Kern|1950-02-03"))

    assert guest_of(world, unclear) not in (guest_of(world, fathers), guest_of(world, sons))
    assert guest_of(world, dated) == guest_of(world, fathers)


def test_an_id_that_a_circle_has_put_on_both_sides_is_not_sent_again(world):
    marc = person("Marc|Roth")
    first, second = (arrive(world, marc, alone("Lena|Roth")) for _ in range(2))
    unmerge(world, first, 0)

    change(world, first, marc, alone("Lena|Roth|1980-02-03"))

    assert guest_of(world, first, 0) != guest_of(world, second, 0)


def test_a_rejected_review_holds_as_an_unmerge_does(world):
    with_email = arrive(world, person("Hans|Kern|1950-02-03"))
    with_phone = arrive(world, alone("Hans|Kern|1950-02-03", phone=PHONE))
    [review] = world.tenant.graph.reviews
    reviews.decide(world.tenant.graph, review, {"decision": "REJECT"})

    change(world, with_phone, person("Hans|Kern|1950-02-03", phone=PHONE))

    assert guest_of(world, with_phone) != guest_of(world, with_email)
    assert world.withheld(with_phone) == {("PRIMARY_GUEST", "EMAIL", "SHARED")}


@pytest.mark.parametrize(
    ("father", "son", "booker"),
    [
        (person("Hans|Graf", phone=PHONE), person("Hans|Graf"), None),
        (person("Hans|Graf"), person("Hans|Graf"), None),
        (alone("Hans|Graf"), alone("Hans|Graf"), person("Nora|Imhof")),
    ],
)
def test_their_later_stays_do_not_come_together_again(world, father, son, booker):
    arrive(world, father, booker=booker)
    unmerge(world, arrive(world, son, booker=booker))
    world.refresh()

    sons, fathers = (arrive(world, one, booker=booker) for one in (son, father))

    assert guest_of(world, sons) != guest_of(world, fathers)


def test_nor_as_the_companion_of_someone_who_has_their_email(world):
    arrive(world, person("Hans|Graf"))
    unmerge(world, arrive(world, person("Hans|Graf")))
    world.refresh()

    stays = [arrive(world, person("Eva|Graf"), alone("Hans|Graf")) for _ in range(2)]

    assert guest_of(world, stays[0], 0) != guest_of(world, stays[1], 0)
