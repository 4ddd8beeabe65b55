"""An erasure covers what is not in the engine yet, and what a refill has moved."""

import pytest
from django.core.management import CommandError

from sync.models import ApaleoObject, Erasure
from sync.tenant.refill import refill
from tests.guests.erasing import COMPANION, assert_stays_out, command, erase, has, records_of
from tests.guests.reader import PRIMARY, left_in_engine
from tests.people.entries import EMAIL, alone, arrive, change, deliver, guest_of, person

EVA, BEN = person("Eva|Quandt"), alone("Ben|Roth")
ANONYMISED = person("Anonymized|Anonymized")


@pytest.fixture(autouse=True)
def ready(world):
    world.account.generate(reservations=2)
    world.full_sync()


def move_to_a_new_tenant(world):
    world.hotel = world.connect("lakeview", world.account)
    world.tenant = world.hotel.tenant
    world.see_through(refill(world.connection(), "ada"))


def has_email(world):
    return any(EMAIL in str(record.body) for record in world.tenant.records.values())


@pytest.mark.slow
def test_a_booker_whom_the_threshold_has_split_is_erased_from_all_her_rooms(world):
    world.change("lakeview", keepReviewThreshold=True)
    first = world.account.add_reservation(booker=EVA, primaryGuest=EVA)
    for _ in range(13):
        world.account.add_reservation(booking_id=first.partition("-")[0], primaryGuest=EVA)
    world.full_sync()
    assert len(records_of(world, guest_of(world, first))["records"]) == 15

    erase(world, first)

    assert_stays_out(world, EVA)


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_stay_that_waits_in_a_pause_is_covered(world, is_announced):
    sent = arrive(world, EVA)
    command("pause", "lakeview")
    waiting = world.account.add_reservation(
        age=5, booker=EVA, primaryGuest=EVA, additionalGuests=[BEN]
    )
    relatives = world.account.add_reservation(age=5, primaryGuest=person("Hans|Quandt"))
    if is_announced:
        world.deliver(waiting)

    erase(world, sent)

    command("resume", "lakeview")
    assert_stays_out(world, EVA)
    assert list(world.held(waiting)) == [COMPANION]
    assert world.hotel.in_step(relatives)


def test_a_booker_whose_edit_waits_in_a_pause_is_covered(world):
    sent, other = arrive(world, EVA), arrive(world, BEN)
    command("pause", "lakeview")
    world.account.edit_booking(other.partition("-")[0], booker=EVA)
    world.later()
    world.deliver(other.partition("-")[0], "Booking")

    erase(world, sent)

    command("resume", "lakeview")
    assert_stays_out(world, EVA)


def refuse(world, guest):
    """Long enough ago that no reconciliation lists it."""
    stay = world.account.add_reservation(age=86400, primaryGuest=guest)
    ApaleoObject.objects.create(
        connection=world.connection(),
        object_type="reservation",
        object_id=stay,
        state="REFUSED",
        attempts=1,
    )
    ApaleoObject.objects.filter(object_id=stay).request_read()
    return stay


@pytest.mark.parametrize("has_changed_since", [False, True])
def test_a_refused_stay_is_covered_and_its_list_puts_that_back(world, tmp_path, has_changed_since):
    sent, refused = arrive(world, EVA), refuse(world, EVA)
    kept = tmp_path / "eva.csv"

    said = command("erase", "lakeview", guest_of(world, sent), "--yes", "--save-list", kept)

    assert refused in said.partition("were waiting to be sent")[2]
    assert (
        world.tenant.roster("reservation", sent).popitem()[1].id
        in (tmp_path / "eva.sql").read_text()
    )
    if has_changed_since:
        world.tenant.delete_records([world.tenant.roster("reservation", sent)[PRIMARY].id])
        world.account.delete_reservation(sent)
        world.edit(refused, status="Canceled")
    Erasure.objects.all().delete()
    for _ in range(2):
        command("erase", "lakeview", "--put-back", kept, "--yes")
    assert Erasure.objects.filter(object_id=refused).count() == 1
    world.full_sync()
    assert world.tenant.roster("reservation", refused) == {}


def test_a_waiting_stay_that_cannot_be_read_is_named(world):
    sent, refused = arrive(world, EVA), refuse(world, EVA)
    world.apaleo.fail(f"/reservations/{refused}", 500, times=None)

    with pytest.raises(CommandError, match=f"{refused} waits to be sent"):
        erase(world, sent)
    assert not Erasure.objects.exists()


@pytest.mark.parametrize("is_anonymised_first", [True, False])
def test_the_companion_of_an_anonymised_guest_reaches_a_new_tenant(world, is_anonymised_first):
    stay = arrive(world, EVA, BEN)
    eva = guest_of(world, stay)
    if not is_anonymised_first:
        command("erase", "lakeview", eva, "--yes")
    change(world, stay, alone("Anonymized|Anonymized"), BEN)
    if is_anonymised_first:
        command("erase", "lakeview", eva, "--yes")
    world.edit(stay, additionalGuests=[BEN | {"email": "ben@example.org"}])

    move_to_a_new_tenant(world)

    assert has(world, BEN)
    assert_stays_out(world, EVA)


def test_an_anonymised_entry_that_keeps_her_email_goes_with_her(world):
    stay = arrive(world, EVA, BEN)
    eva = guest_of(world, stay)
    change(world, stay, ANONYMISED, BEN)

    command("erase", "lakeview", eva, "--yes")
    world.tenant.delete_records(
        [one["sourceRecordId"] for one in records_of(world, eva)["records"]]
    )
    change(world, stay, ANONYMISED, alone("Ben|Roth|1980-02-03"), alone("Cleo|Imhof"))

    assert_stays_out(world, EVA)
    assert len(world.held(stay)) == 2
    assert not has_email(world)


def test_a_placeholder_that_is_added_with_her_email_is_not_sent(world):
    stay = arrive(world, EVA)
    erase(world, stay)

    change(world, stay, EVA, person("|TBA"), BEN)

    assert has(world, BEN)
    assert not has_email(world)


@pytest.mark.parametrize("drop", ["deleted", "anonymised"])
def test_one_who_was_left_in_the_engine_is_erased_in_the_present_tenant(world, drop):
    dropped, kept = arrive(world, EVA), arrive(world, EVA)
    if drop == "deleted":
        world.account.delete_reservation(dropped)
        deliver(world, dropped)
    else:
        change(world, dropped, ANONYMISED)
    move_to_a_new_tenant(world)
    eva = guest_of(world, kept)
    assert left_in_engine(world) == [eva]

    command("erase", "lakeview", eva, "--yes")

    world.tenant.delete_records(
        [one["sourceRecordId"] for one in records_of(world, eva)["records"]]
    )
    assert_stays_out(world, EVA)
    assert (left_in_engine(world), has_email(world)) == ([], False)


def test_an_old_id_that_cannot_be_followed_is_refused(world):
    dropped, kept = arrive(world, EVA), arrive(world, EVA)
    world.account.delete_reservation(dropped)
    deliver(world, dropped)
    world.edit(kept, primaryGuest=BEN, additionalGuests=[EVA])
    move_to_a_new_tenant(world)

    with pytest.raises(CommandError, match="from before a refill"):
        command("erase", "lakeview", *left_in_engine(world), "--yes")


def test_no_hash_of_the_object_depends_on_the_erased_person(world):
    stays = [arrive(world, guest, BEN) for guest in (EVA, alone("Cleo|Imhof"))]
    for stay in stays:
        erase(world, stay)
    rows = ApaleoObject.objects.filter(object_id__in=stays)
    hashes = rows.values_list("hash", "claimed_hash", "claimed_people")
    assert set(hashes.all()) == {("", "", "")}
    records = len(world.tenant.records)

    world.full_sync()

    [(of_ben, *_)] = set(hashes.all())
    assert of_ben
    assert len(world.tenant.records) == records


def test_a_companion_who_is_erased_later_leaves_no_hash_behind(world):
    stay = arrive(world, EVA, BEN)
    erase(world, stay)
    assert Erasure.objects.get(object_id=stay).companion_hashes

    erase(world, stay, COMPANION)

    assert [one.companion_hashes for one in Erasure.objects.filter(object_id=stay)] == [[], []]


def test_a_namesake_among_the_companions_does_not_vouch_for_the_erased_person(world):
    elder, younger = person("Eva|Quandt|1960-05-06"), alone("Eva|Quandt|1990-11-23")
    stay = arrive(world, elder, younger)
    erase(world, stay)
    change(world, stay, alone("Anonymized|Anonymized"), younger)

    change(world, stay, elder)

    assert not has_email(world)


def test_two_companions_of_one_name_reach_a_new_tenant(world):
    bens = [alone("Ben|Roth|1960-05-06"), alone("Ben|Roth|1992-11-23")]
    stay = arrive(world, EVA, *bens)
    erase(world, stay)
    change(world, stay, alone("Anonymized|Anonymized"), *bens)

    move_to_a_new_tenant(world)

    assert len(world.held(stay)) == 2
