"""An erasure takes all of one person, and nobody else."""

from itertools import product

import pytest
from django.core.management import CommandError

from tests.guests.erasing import COMPANION, assert_stays_out, command, erase, has, records_of
from tests.guests.reader import PRIMARY, left_in_engine
from tests.people.entries import alone, arrive, change, guest_of, guests_named, person


@pytest.fixture(autouse=True)
def ready(world):
    world.account.generate(reservations=2)
    world.full_sync()


def test_a_guest_with_a_relay_alias_is_erased_as_booker_too(world):
    fay = person("Fay|Quandt", email="f.4711@guest.booking.com")
    stay = arrive(world, fay, booker=fay)

    erase(world, stay)
    booking_id = world.account.reservations[stay]["bookingId"]
    world.account.edit_booking(booking_id, booker=fay | {"phone": "+41446681800"})
    world.later()

    assert_stays_out(world, fay)


def test_a_companion_with_a_name_alone_is_erased_in_every_version(world):
    mia = alone("Mia|Quandt")
    stay = arrive(world, person("Fay|Quandt"), mia)
    change(world, stay, person("Fay|Quandt|1980-02-03"), mia)

    erase(world, stay, COMPANION)

    assert_stays_out(world, mia)
    assert has(world, person("Fay|Quandt"))


def test_a_guest_whose_email_was_corrected_is_erased_under_both(world):
    stay = arrive(world, person("Fay|Quandt", email="fya@example.org"))
    change(world, stay, person("Fay|Quandt", email="fay@example.org"))

    erase(world, stay)

    assert_stays_out(world, person("Fay|Quandt"))


def test_one_who_shares_her_email_is_set_apart_and_never_joins_her_guest(world):
    fays, gustavs = arrive(world, person("Fay|Quandt")), arrive(world, person("Gustav|Quandt"))
    fay = guest_of(world, fays)
    command("erase", "lakeview", fay, "--yes")

    change(world, gustavs, person("Gustav|Quandt|1980-02-03"))

    listed = records_of(world, fay)
    assert guest_of(world, gustavs) != fay
    assert [record["objectId"] for record in listed["records"]] == [fays]
    assert [record["objectId"] for record in listed["othersWithContact"]] == [gustavs] * 2


@pytest.mark.slow
def test_erasing_an_initial_leaves_both_relatives_and_joins_neither(world):
    names = ("Anna|Quandt", "Arno|Quandt", "A.|Quandt")
    *_, initial = (arrive(world, person(name)) for name in names)

    erase(world, initial)
    arrive(world, person("Arno|Quandt"))

    assert len(guests_named(world, "Anna")) == len(guests_named(world, "Arno")) == 1
    assert guests_named(world, "Anna") != guests_named(world, "Arno")


def test_one_of_two_namesakes_in_a_room_is_erased_alone(world):
    stay = arrive(world, alone("Anna|Quandt"), alone("Anna|Quandt"))

    erase(world, stay, COMPANION)
    change(world, stay, alone("Anna|Quandt"), alone("Anna|Quandt"), alone("Ben|Roth"))

    assert list(world.held(stay)) == [PRIMARY, ("ADDITIONAL_GUEST", 1)]


@pytest.mark.slow
def test_erasing_an_anonymised_guest_keeps_her_companion(world):
    stay = arrive(world, person("Eva|Quandt"), alone("Ben|Roth"))
    change(world, stay, alone("Anonymized|Anonymized"), alone("Ben|Roth"))

    command("erase", "lakeview", *left_in_engine(world), "--yes")
    change(world, stay, alone("Anonymized|Anonymized"), alone("Ben|Roth|1980-02-03"))

    assert COMPANION in world.held(stay)
    assert world.hotel.in_step(stay)


@pytest.mark.slow
def test_the_placeholder_of_an_anonymised_stay_points_to_the_person(world):
    stay = arrive(world, person("Eva|Quandt"))
    eva = guest_of(world, stay)
    change(world, stay, alone("Anonymized|Anonymized"))

    with pytest.raises(CommandError, match=f"only the placeholder.*{eva}"):
        command("erase", "lakeview", guest_of(world, stay), "--yes")


@pytest.mark.slow
def test_a_guest_whose_name_is_restored_is_no_longer_left_in_the_engine(world):
    stay = arrive(world, alone("Eva|Quandt"))
    change(world, stay, alone("Anonymized|Anonymized"))
    assert len(left_in_engine(world)) == 1

    change(world, stay, alone("Eva|Quandt"))

    assert left_in_engine(world) == []


@pytest.mark.slow
def test_one_of_five_hundred_guests_is_erased_and_the_others_go_on(world):
    syllables = ["ba", "de", "fi", "go", "ku", "lo", "mu", "ni"]
    names = ["".join(parts).title() for parts in product(syllables, repeat=3)][:500]
    guests = [alone(f"{name}|{name[::-1].title()}sson") for name in names]
    stay = arrive(world, *guests)

    erase(world, stay, ("ADDITIONAL_GUEST", 7))
    change(world, stay, *reversed(guests))

    assert len(world.held(stay)) == 499
    assert not has(world, guests[8])


def test_others_records_are_listed_straight_after_a_steward_has_merged_the_holder(world):
    fays, gustavs = arrive(world, person("Fay|Quandt")), arrive(world, person("Gustav|Quandt"))
    survivor = guest_of(world, arrive(world, alone("Fay|Imhof")))

    world.tenant.merge(survivor, guest_of(world, fays))

    [other] = records_of(world, survivor)["othersWithContact"]
    assert other["objectId"] == gustavs
