"""An edit that mends a mistake keeps the guest, and one that hands the stay on does not."""

import pytest

from tests.people.entries import (
    PHONE,
    alone,
    arrive,
    booker_of,
    change,
    change_booker,
    guest_of,
    guests_named,
    person,
)

pytestmark = pytest.mark.usefixtures("synced")


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [
        ("Jonh|Smith", "John|Smith"),
        ("Jofn|Smith", "John|Smith"),
        ("John|Smith|1980-03-04", "John|Smith|1980-04-03"),
        ("|Smith", "John|Smith"),
        ("Ana|López García", "Ana|García López"),
    ],
)
def test_a_slip_that_is_mended_keeps_the_guest_and_his_email_for_later_stays(
    world, typed, corrected
):
    stay = arrive(world, person(typed), booker=person(typed))
    first = guest_of(world, stay)

    change(world, stay, person(corrected))
    later = arrive(world, person(corrected))

    assert guest_of(world, stay) == guest_of(world, later) == first
    assert world.withheld(stay) == world.withheld(later) == set()


MISTAKES = [
    (person("Daniel|Roth"), person("Daniela|Roth")),
    (person("Daniela|Roth|1958-02-03"), person("Daniela|Roth|1985-07-09")),
    (person("Kim|Roth", title="Mr"), person("Kim|Roth|1985-07-09", title="Ms")),
    (person("Ida|Roth", middleInitial="A"), person("Ida|Roth|1985-07-09", middleInitial="T")),
]


@pytest.mark.parametrize(("typed", "corrected"), MISTAKES)
def test_a_guest_of_one_booking_follows_its_correction(world, typed, corrected):
    stay = arrive(world, typed)
    first = guest_of(world, stay)

    change(world, stay, corrected)
    later = arrive(world, corrected)

    assert guest_of(world, stay) == guest_of(world, later) == first
    assert world.withheld(stay) == world.withheld(later) == set()


@pytest.mark.parametrize(
    ("typed", "corrected"), [*MISTAKES[:2], (person("Ida|Baumann"), person("Ida|Bachmann"))]
)
@pytest.mark.parametrize("booker", [None, person("Pia|Stern", email="pia@example.org")])
def test_a_correction_after_her_next_stay_makes_one_guest_with_the_email(
    world, typed, corrected, booker
):
    first = arrive(world, typed, booker=booker)
    second = arrive(world, corrected, booker=booker)
    assert guest_of(world, first) != guest_of(world, second)

    change(world, first, corrected)
    third = arrive(world, corrected)

    assert guest_of(world, first) == guest_of(world, second) == guest_of(world, third)
    assert guests_named(world, typed["firstName"]) == {guest_of(world, third)}
    assert world.withheld(first) == world.withheld(third) == set()


@pytest.mark.parametrize("is_booker_first", [True, False])
def test_she_is_one_guest_once_the_booker_is_corrected_too(world, is_booker_first):
    typed, corrected = MISTAKES[0]
    stay = arrive(world, typed, booker=typed)
    edits = [change_booker, change] if is_booker_first else [change, change_booker]

    edits[0](world, stay, corrected)
    assert guest_of(world, stay) != booker_of(world, stay)
    edits[1](world, stay, corrected)

    later = arrive(world, corrected)
    assert {guest_of(world, later)} == guests_named(world, "Daniel") | guests_named(
        world, "Daniela"
    )


def test_both_corrections_in_one_sync_keep_the_guest(world):
    typed, corrected = MISTAKES[0]
    stay = arrive(world, typed, booker=typed)
    world.account.edit_booking(stay.partition("-")[0], booker=corrected)

    change(world, stay, corrected)

    assert guests_named(world, "Daniela") == guests_named(world, "Daniel")


@pytest.mark.parametrize(("typed", "corrected"), MISTAKES[:2])
def test_what_was_taken_back_lets_no_relative_in(world, typed, corrected):
    stay = arrive(world, typed)
    change(world, stay, corrected)

    relative = arrive(world, typed)

    assert guest_of(world, relative) != guest_of(world, stay)


@pytest.mark.parametrize(("typed", "corrected"), MISTAKES[:2])
def test_for_a_guest_with_other_stays_it_is_a_relative(world, typed, corrected):
    earlier, stay = arrive(world, typed), arrive(world, typed)

    change(world, stay, corrected)

    assert guest_of(world, stay) != guest_of(world, earlier)


def test_it_is_no_correction_while_the_old_entry_is_still_in_the_room(world):
    stay = arrive(world, person("Daniel|Roth"))
    daniel = guest_of(world, stay)

    change(world, stay, person("Daniela|Roth"), person("Daniel|Roth"))

    assert guest_of(world, stay) != guest_of(world, stay, 0) == daniel


@pytest.mark.parametrize(
    "relative",
    [
        person("Maria|Rossi", phone=PHONE),
        person("Luca|Rossi|1970-02-03", phone=PHONE),
        person("Maria|Rossi|1972-06-07", phone=PHONE),
        person("Mario|Rossi|2005-06-07", phone=PHONE, email="junior@example.org"),
    ],
)
def test_an_edit_of_more_than_one_thing_hands_the_stay_to_another_guest(world, relative):
    stay = arrive(world, person("Mario|Rossi|1970-02-03", phone=PHONE))
    first = guest_of(world, stay)

    change(world, stay, relative)

    assert guest_of(world, stay) != first


def test_a_corrected_stay_heals_the_split_of_a_traveller_with_her_own_phone(world):
    assistant = person("Nora|Imhof")
    arrive(world, alone("Katrin|Vogt"), booker=assistant)
    stay = arrive(world, alone("Katrun|Vogt", phone=PHONE), booker=assistant)

    change(world, stay, alone("Katrin|Vogt", phone=PHONE))

    assert len(guests_named(world, "Katrin") | guests_named(world, "Katrun")) == 1
    world.assert_converged()


def test_a_corrected_companion_with_a_name_alone_goes_to_her_guest(world):
    marc = person("Marc|Roth")
    earlier = arrive(world, marc, alone("Katrin|Roth"), booker=marc)
    stay = arrive(world, marc, alone("Katrun|Roth"), booker=marc)

    change(world, stay, marc, alone("Katrin|Roth"))

    assert guest_of(world, stay, 0) == guest_of(world, earlier, 0)
