"""One person is one guest, and two people never are, through the life of a stay."""

import pytest

from guestgraph_apaleo.sandbox import Response
from sync.models import WithheldContact
from tests.people.entries import (
    EMAIL,
    PHONE,
    alone,
    arrive,
    booker_of,
    change,
    deliver,
    guest_of,
    guests_named,
    person,
    strangers,
)

pytestmark = pytest.mark.usefixtures("synced")

FIRST_NAMES = ["Ada", "Bruno", "Carla", "Dario", "Elsa", "Felix", "Greta", "Hugo", "Ines", "Karl"]


def from_a_crm(world, **payload):
    world.tenant.graph.source_systems.add("crm")
    record = {"sourceSystem": "crm", "externalKey": str(world.tenant.received), "payload": payload}
    return world.tenant.ingest(record, 0, True)["guestId"]


@pytest.mark.parametrize("name", ["Ottilie|Brandstetter", "|Brandstetter"])
def test_a_walk_in_with_a_name_alone_is_one_guest_as_booker_and_as_guest(world, name):
    stay = arrive(world, alone(name), booker=alone(name))

    assert guest_of(world, stay) == booker_of(world, stay)


@pytest.mark.slow
def test_a_child_with_a_name_alone_stays_one_guest_through_versions_and_positions(world):
    mia, parent = alone("Mia|Keller"), person("Anna|Keller")
    stay = arrive(world, parent, mia)

    for first_name in FIRST_NAMES[:5]:
        change(world, stay, parent, alone(f"{first_name}|Keller"), mia)

    assert len(guests_named(world, "Mia")) == 1
    assert len(world.tenant.graph.guests) == 8


@pytest.mark.parametrize("domain", ["guest.booking.com", "m.expediapartnercentral.com"])
def test_a_stay_through_an_agency_joins_the_guest_whose_email_is_given_at_check_in(world, domain):
    arrive(world, person("Anna|Keller"))
    relayed = person("Anna|Keller", email=f"k.4711@{domain}")
    stay = arrive(world, relayed, booker=relayed)

    change(world, stay, person("Anna|Keller"))

    assert len(guests_named(world, "Anna")) == 1
    world.assert_converged()


def test_only_an_alias_that_the_engine_masks_goes_as_the_email(world):
    stays = [
        arrive(world, person("Anna|Keller", email=f"k.4711@{domain}"))
        for domain in ("guest.booking.com", "guest.airbnb.com")
    ]

    records = [world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None] for stay in stays]
    assert ["email" in record.body["payload"] for record in records] == [True, False]
    assert [world.withheld(stay) for stay in stays] == [{("PRIMARY_GUEST", "EMAIL", "RELAY")}] * 2


def test_a_wife_who_uses_her_husbands_email_is_one_guest_of_her_own(world):
    marc = guest_of(world, arrive(world, person("Marc|Roth")))

    stays = [arrive(world, person(name)) for name in ("Lena|Roth", "LENA|ROTH", "L.|Roth")]

    guests = {guest_of(world, stay) for stay in stays}
    assert len(guests) == 1
    assert marc not in guests


def test_an_older_record_that_the_profile_hides_still_tells_people_apart(world):
    stays = [arrive(world, person(name)) for name in ("Anna|Keller", "A.|Keller", "Arno|Keller")]

    anna, initial, arno = (guest_of(world, stay) for stay in stays)
    assert anna == initial != arno


def test_a_hidden_middle_initial_does_too(world):
    address = {"address": {"city": "Leeds"}}
    first = arrive(world, person("James|Orton", middleInitial="A"), age=90)
    arrive(world, person("James|Orton", **address), age=80)

    other = arrive(world, person("James|Orton", middleInitial="T"))

    assert guest_of(world, other) != guest_of(world, first)


def test_a_record_does_not_bridge_two_guests(world):
    anna = arrive(world, person("Anna|Keller"))
    arno = arrive(world, alone("Arno|Keller", phone=PHONE))

    arrive(world, person("A.|Keller", phone=PHONE))

    assert guest_of(world, anna) != guest_of(world, arno)


def test_two_namesakes_in_one_room_stay_two_when_they_change_places(world):
    with_email, without = person("Anna|Keller"), alone("Anna|Keller")
    stay = arrive(world, without, with_email)
    before = guest_of(world, stay), guest_of(world, stay, 0)

    change(world, stay, with_email, without)

    assert (guest_of(world, stay, 0), guest_of(world, stay)) == before
    assert len(guests_named(world, "Anna")) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "details",
    [
        [{"passport": "X4711808"}, {"passport": "Y9005312"}],
        [{"email": "one@example.org"}, {"email": "two@example.org"}],
    ],
)
def test_travellers_details_under_the_bookers_name_do_not_join_the_booker(world, details):
    first = arrive(world, alone("Anna|Keller"), booker=person("Anna|Keller"))
    booking_id = world.account.reservations[first]["bookingId"]
    second = arrive(world, alone("Anna|Keller"), booking_id=booking_id)

    for room, own in zip((first, second), details, strict=True):
        change(world, room, alone("Anna|Keller", **own))

    assert len({guest_of(world, first), guest_of(world, second), booker_of(world, first)}) == 3


def test_in_a_large_group_a_room_is_read_alone_and_still_tells_its_people_apart(world):
    booker = person("Anna|Keller")
    first = world.account.add_reservation(primaryGuest=booker, booker=booker)
    group = {"booking_id": first.partition("-")[0]}
    names = ["Anna|Keller", "Ben|Roth", *strangers(50)]
    lent, bens, *_ = (world.account.add_reservation(primaryGuest=alone(n), **group) for n in names)
    world.full_sync()
    ben = guest_of(world, bens)
    world.engine.requests.clear()

    change(world, lent, alone("Anna|Keller", email="traveller@example.org"))
    change(world, bens, alone("Ben|Roth", email="ben@example.org"))
    namesake = arrive(world, alone("Ben|Roth", email="other@example.org"), **group)

    assert world.engine.count("GET", "/source-objects/") < 20
    for name in ("Peter|Rast", "Peter Hans|Rast"):
        arrive(world, person(name, email="rast@example.org"), **group)
    assert guests_named(world, "Peter").isdisjoint(guests_named(world, "Peter Hans"))
    assert guest_of(world, lent) != booker_of(world, first)
    assert guest_of(world, bens) == ben != guest_of(world, namesake)


def test_a_guest_from_a_crm_keeps_his_email_and_gets_his_own_stays(world):
    marc = from_a_crm(world, firstName="Marc", lastName="Roth", email=EMAIL)

    his, hers = arrive(world, person("Marc|Roth")), arrive(world, person("Lena|Roth"))

    assert guest_of(world, his) == marc != guest_of(world, hers)
    assert WithheldContact.objects.get().guest_id == marc


def test_a_newsletter_address_with_no_name_joins_whoever_stays_with_it(world):
    subscriber = from_a_crm(world, email=EMAIL)

    assert guest_of(world, arrive(world, person("Lena|Roth"))) == subscriber


def test_so_does_a_guest_of_another_connection_keep_his(world):
    world.connect("alpine", engineApiKey=world.tenant.key)
    world.api("POST", "/connections/alpine/resume?shareTenant=true")
    his = arrive(world, person("Marc|Roth"), name="alpine")

    hers = arrive(world, person("Lena|Roth"))

    assert guest_of(world, his) != guest_of(world, hers)


@pytest.mark.slow
def test_a_page_knows_the_people_of_the_page_that_is_still_being_stored(world):
    world.engine.record_latency = 0.002
    for number in range(420):
        first_name = FIRST_NAMES[number // 200]
        guest = person(f"{first_name}|Keller", email=f"keller{number % 200}@example.org")
        world.account.add_reservation(primaryGuest=guest, age=1000 - number, notify=False)

    world.full_sync()

    assert guests_named(world, "Ada").isdisjoint(guests_named(world, "Bruno"))
    assert guests_named(world, "Ada").isdisjoint(guests_named(world, "Carla"))


def test_a_lookup_that_the_engine_fails_on_holds_up_only_its_own_object(world, log):
    world.engine.on("/guests$", lambda r: Response(500) if EMAIL in str(r.query) else None)
    bad = world.account.add_reservation(primaryGuest=person("Anna|Keller"))
    good = world.account.add_reservation()

    deliver(world, bad, good)

    assert (world.row(bad).state, world.hotel.in_step(good)) == ("REFUSED", True)
    assert "example.org" not in log.text + world.row(bad).reason


def test_nothing_is_sent_while_lookups_fail(world):
    world.engine.fail("/guests$", 404, times=None)

    stay = arrive(world, person("Anna|Keller"))

    assert (world.tenant.records, world.row(stay).attempts) == ({}, 0)


def test_a_refresh_finds_the_owner_who_came_after_a_placeholder_had_her_email(world):
    arrive(world, person("|TBA"))
    anna = guest_of(world, arrive(world, person("Anna|Keller")))

    world.refresh()

    assert WithheldContact.objects.get().guest_id == anna


def test_a_withheld_contact_follows_its_holder_through_a_merge(world):
    arrive(world, alone("Anna|Keller", phone=PHONE))
    arrive(world, person("Anna|Keller"))
    arrive(world, person("Ben|Roth", phone=PHONE))

    anna = guest_of(world, arrive(world, person("Anna|Keller", phone=PHONE)))

    assert set(WithheldContact.objects.values_list("guest_id", flat=True)) == {anna}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (person("Anna|Berger"), person("Anna|Burger", email="burger@example.org")),
        (alone("Min|Chen"), alone("Min|Cheng")),
        (alone("Xiaoming|Wang|2010-02-03"), alone("Xiaoling|Wang|2010-02-03")),
        (person("Xiaoming|Wang"), person("Xiaoling|Wang", email="ling@example.org")),
        (person("Jing|Zhang"), person("Jing|Zheng")),
        (person("Wei|Wang"), person("Wei Ling|Wang")),
    ],
)
def test_like_names_in_two_rooms_of_a_group_are_two_people(world, first, second):
    first_room = arrive(world, first, booker=first)
    booking_id = world.account.reservations[first_room]["bookingId"]

    second_room = arrive(world, second, booking_id=booking_id)

    assert guest_of(world, second_room) != guest_of(world, first_room)


@pytest.mark.parametrize("bookers_room", [0, 1])
def test_a_traveller_is_not_the_booker_who_has_a_room_of_her_own(world, bookers_room):
    booker = person("Min|Chen")
    guests = [person("Min|Cheng")]
    guests.insert(bookers_room, booker)
    first = world.account.add_reservation(primaryGuest=guests[0], booker=booker, age=90)
    booking_id = world.account.reservations[first]["bookingId"]
    second = world.account.add_reservation(primaryGuest=guests[1], booking_id=booking_id, age=60)

    world.full_sync()

    assert guest_of(world, first) != guest_of(world, second)
    assert booker_of(world, first) == guest_of(world, [first, second][bookers_room])


def test_twins_with_two_passports_stay_two_though_a_later_record_has_none(world):
    kirsten = "Kirsten|Holm|2010-02-03"
    arrive(world, person(kirsten, passport="X4711808"), age=90)
    arrive(world, person(kirsten), age=80)

    arrive(world, person("Karsten|Holm|2010-02-03", passport="Y9005312"))

    assert guests_named(world, "Kirsten").isdisjoint(guests_named(world, "Karsten"))


def test_a_national_number_without_an_address_is_read_in_the_propertys_country(world):
    world.account.add_property("BER")
    world.account.properties["BER"]["location"]["countryCode"] = "DE"
    world.reconcile()

    national = arrive(world, alone("Ute|Lang", phone="0151 23456789"), property_id="BER")
    later = arrive(world, alone("Ute|Lang", phone="+49 151 23456789"))
    other = arrive(world, alone("Otto|Lang", phone="0151 23456789"), property_id="BER")

    assert guest_of(world, national) == guest_of(world, later) != guest_of(world, other)
    WithheldContact.objects.update(guest_id="")
    world.refresh()
    assert WithheldContact.objects.get().guest_id == guest_of(world, later)


def test_a_filler_birth_date_is_kept_from_the_engines_matching(world):
    stay = arrive(world, person("Susan|Price|1969-12-31"))

    payload = world.tenant.roster("reservation", stay)["PRIMARY_GUEST", None].body["payload"]
    assert "birthdate" not in payload
    world.assert_converged()
