"""People who come back with no contact of their own are found in somebody's circle."""

import pytest

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from sync import fetch
from sync.mapping.versions import Key
from sync.submit import members
from sync.submit.path import Submission
from sync.submit.send import send
from tests.people.entries import (
    EMAIL,
    PHONE,
    add_rule,
    alone,
    arrive,
    booker_of,
    guest_of,
    guests_named,
    living_at,
    person,
    strangers,
)

pytestmark = [pytest.mark.usefixtures("synced"), pytest.mark.both_databases]

ASSISTANT = person("Nora|Imhof")
MARC = person("Marc|Roth")


def book_many(world, guests, **fields):
    """Each on a booking of its own, and all in one sync."""
    add = world.account.add_reservation
    stays = [add(primaryGuest=guest, notify=False, **fields) for guest in guests]
    world.reconcile()
    return stays


@pytest.mark.parametrize("entry", [person, alone], ids=["her email", "names alone"])
def test_the_colleagues_whom_an_assistant_books_come_back_as_themselves(world, entry):
    colleagues = [entry(name) for name in strangers(12)]
    first = book_many(world, colleagues, booker=ASSISTANT)

    again = book_many(world, colleagues[:-1], booker=ASSISTANT)
    again.append(arrive(world, colleagues[-1], booker=ASSISTANT))

    assert [guest_of(world, stay) for stay in again] == [guest_of(world, stay) for stay in first]
    assert len(world.tenant.graph.guests) == 13
    assert not world.tenant.graph.reviews


def test_a_wife_with_a_name_alone_is_one_guest_over_three_summers(world):
    stays = [arrive(world, MARC, alone("Lena|Roth")) for _ in range(3)]

    assert len({guest_of(world, stay, 0) for stay in stays}) == 1


def test_she_is_found_through_the_room_the_booking_and_the_email_alike(world):
    arrive(world, MARC, alone("Lena|Roth"))
    arrive(world, alone("Lena|Roth"), booker=MARC)
    arrive(world, person("Lena|Roth"), booker=person("Lena|Roth"))
    arrive(world, MARC, alone("Lena|Rath"))

    assert len(guests_named(world, "Lena")) == 1


def test_a_namesake_who_comes_with_someone_else_is_another_guest(world):
    arrive(world, MARC, alone("Lena|Roth"))
    arrive(world, alone("Beat|Roth", phone=PHONE), alone("Lena|Roth"))

    assert len(guests_named(world, "Lena")) == 2


@pytest.mark.parametrize("name", ["|Roth", "TBA|Roth"])
def test_a_surname_alone_or_a_placeholder_is_not_looked_for(world, name):
    first, second = (arrive(world, MARC, alone(name)) for _ in range(2))

    assert guest_of(world, first, 0) != guest_of(world, second, 0)


def test_a_name_that_fits_two_of_the_circle_joins_neither(world):
    stay = arrive(world, MARC, alone("Anna|Roth"), alone("Arno|Roth"))

    vague = arrive(world, MARC, alone("A.|Roth"))

    assert guest_of(world, vague, 0) not in (guest_of(world, stay, 0), guest_of(world, stay, 1))


def test_duplicates_that_nothing_tells_apart_get_no_further_one(world):
    first = arrive(world, MARC, alone("Lena|Roth"))
    second = arrive(world, alone("Marc|Roth", phone=PHONE), alone("Lena|Roth"))
    arrive(world, MARC | {"phone": PHONE})

    third = arrive(world, MARC, alone("Lena|Roth"))

    assert guest_of(world, third, 0) in (guest_of(world, first, 0), guest_of(world, second, 0))


@pytest.mark.parametrize("booker", ["Anil Kumar|Rao", "Anil|Rao"])
def test_the_best_fit_wins_whoever_has_the_contact(world, booker):
    together = arrive(world, person("Anil|Rao"), person("Anil Kumar|Rao"))

    returned = arrive(world, person("Anil Kumar|Rao"), booker=person(booker))

    assert guest_of(world, returned) == guest_of(world, together, 0)


def test_a_mother_keeps_her_email_from_a_daughter_of_her_name(world):
    mother = person("Daniela|Lopez", middleInitial="M")
    stay = arrive(world, mother, alone("Daniela|Lopez|2019-06-25"))

    later = arrive(world, person("Daniela|Lopez"), booker=person("Daniela|Lopez"))

    assert guest_of(world, later) == guest_of(world, stay)


@pytest.mark.parametrize(
    "names",
    [
        ("Jing|Zhang", "Jing|Zheng"),
        ("Jan|Andersen", "Jan|Anderson"),
        ("Thomas|Martin", "Martin|Thomas"),
    ],
)
def test_like_names_among_colleagues_are_two_people(world, names):
    first, second = (arrive(world, person(name), booker=ASSISTANT) for name in names)

    assert guest_of(world, first) != guest_of(world, second)


def test_a_family_stays_whole_whichever_of_the_couple_has_the_room(world):
    arrive(world, MARC, alone("Lena|Roth"), alone("Mia|Roth"))

    arrive(world, person("Lena|Roth"), alone("Marc|Roth"), alone("Mia|Roth"))

    assert [len(guests_named(world, name)) for name in ("Marc", "Lena", "Mia")] == [1, 1, 1]


def test_a_companion_is_not_looked_for_on_an_email_that_the_page_shows_a_crowd_on(world):
    add = world.account.add_reservation
    add(primaryGuest=person("Peter|Müller"), booker=None, age=300)
    add(
        primaryGuest=person("Eva|Alt"),
        additionalGuests=[alone("Peter|Müller")],
        booker=None,
        age=200,
    )

    book_many(world, [person(name) for name in strangers(56)], booker=None)

    assert len(guests_named(world, "Peter")) == 2


def test_a_traveller_with_two_rooms_is_found_too(world):
    arrive(world, person("Ada|Frei"), booker=ASSISTANT)
    first = world.account.add_reservation(primaryGuest=person("Ada|Frei"), booker=ASSISTANT)
    world.account.add_reservation(primaryGuest=person("Ada|Frei"), booking_id=first[:-2])

    world.reconcile()

    assert len(guests_named(world, "Ada")) == 1


def test_colleagues_of_one_name_with_emails_of_their_own_are_two_people(world):
    for email in ("one@example.org", "two@example.org"):
        arrive(world, person("Michael|Müller", email=email), booker=ASSISTANT)

    assert len(guests_named(world, "Michael")) == 2


BERN, GRAZ = living_at("Hauptstrasse 5", "Bern"), living_at("Murgasse 12", "Graz")


@pytest.mark.parametrize("first_user", ["Nora|Imhof", "Michael|Müller"])
def test_two_home_addresses_on_an_agencys_email_are_two_people(world, first_user):
    arrive(world, person(first_user, **BERN if "Müller" in first_user else {}))
    arrive(world, person("Ada|Frei"))
    in_bern = arrive(world, person("Michael|Müller", **BERN))

    in_graz = arrive(world, person("Michael|Müller", **GRAZ))
    again = arrive(world, person("Michael|Müller", **living_at("Hauptstr. 5", "BERN")))

    assert guest_of(world, again) == guest_of(world, in_bern) != guest_of(world, in_graz)


def test_that_holds_where_the_owner_booked_the_others_himself(world):
    arrive(world, person("Ada|Frei"), booker=person("Michael|Müller", **BERN))
    world.refresh()

    arrive(world, person("Michael|Müller", **GRAZ))

    assert len(guests_named(world, "Michael")) == 2


def test_and_where_the_others_come_later_on_the_same_page(world):
    guests = [
        person("Michael|Müller", **BERN),
        person("Michael|Müller", **GRAZ),
        person("Eva|Müller"),
    ]

    on_its_way(world, guests, booker=None).complete()

    assert len(guests_named(world, "Michael")) == 2


def test_on_a_contact_that_one_person_uses_they_are_a_move(world):
    stays = [arrive(world, person("Michael|Müller", **home)) for home in (BERN, GRAZ)]

    assert guest_of(world, stays[0]) == guest_of(world, stays[1])


def test_a_family_that_moves_together_stays_whole(world):
    head = person("Marc|Roth", email="roth@example.org")
    for home in (BERN, GRAZ):
        arrive(world, head | home, head | home | {"firstName": "Lena"})

    assert (len(guests_named(world, "Marc")), len(guests_named(world, "Lena"))) == (1, 1)


@pytest.mark.parametrize(("others", "guests"), [(49, 1), (50, 2)])
def test_in_a_circle_of_over_fifty_a_name_proves_nothing(world, monkeypatch, others, guests):
    monkeypatch.setattr(members, "FIRST_LIMIT", 8)
    names = ["Peter|Müller", *strangers(others)]
    book_many(world, [alone(name) for name in names], booker=ASSISTANT)

    arrive(world, alone("Peter|Müller"), booker=ASSISTANT)

    assert len(guests_named(world, "Peter")) == guests
    assert len(guests_named(world, "Nora")) == 1


def test_namesakes_on_the_desks_phone_are_two_guests(world):
    names = ["Peter|Müller", "Ada|Keller", *strangers(50)]
    book_many(world, [alone(name, phone=PHONE) for name in names], booker=None)

    arrive(world, alone("Peter|Müller", phone=PHONE))
    arrive(world, alone("Ada|Keller", phone=PHONE))

    assert (len(guests_named(world, "Peter")), len(guests_named(world, "Ada"))) == (2, 2)


def test_an_assistant_keeps_an_office_email_however_many_she_books_with_it(world):
    book_many(world, [person(name) for name in strangers(60)], booker=ASSISTANT)

    stay = arrive(world, person("Ada|Frei"), booker=ASSISTANT)

    assert guests_named(world, "Nora") == {booker_of(world, stay)}


def on_its_way(world, guests, previous=None, **fields):
    """A page that is planned and claimed, and of which the engine has nothing yet."""
    keys = [
        Key("reservation", world.account.add_reservation(primaryGuest=g, **fields)) for g in guests
    ]
    clients = Clients.open(world.connection(), RetryPolicy())
    return Submission(clients, fetch.fetch(clients.apaleo, keys), previous=previous)


@pytest.mark.parametrize(("others", "guests"), [(3, 1), (51, 2)])
def test_the_page_on_its_way_counts_though_its_owner_has_no_id_yet(world, others, guests):
    names = ["Nora|Imhof", "Peter|Müller", *strangers(others)]
    first = on_its_way(world, [person(name) for name in names], booker=None)

    second = on_its_way(world, [person("Peter|Müller")], first.prepared, booker=None)
    first.complete()
    second.complete()

    assert len(guests_named(world, "Peter")) == guests


def test_a_booker_who_is_stored_but_not_yet_answered_has_one_circle(world):
    stays = [
        world.account.add_reservation(primaryGuest=alone("Urs|Kalt"), booker=ASSISTANT)
        for _ in range(2)
    ]
    clients = Clients.open(world.connection(), RetryPolicy())
    bookings = Submission(
        clients, fetch.fetch(clients.apaleo, [Key("booking", stay[:-2]) for stay in stays])
    )
    for claimed in bookings.decisions.versions[:1]:
        send(clients.engine, [claimed], bookings)

    rooms = fetch.fetch(clients.apaleo, [Key("reservation", stay) for stay in stays])
    Submission(clients, rooms, previous=bookings.prepared).complete()

    assert len(guests_named(world, "Urs")) == 1


def test_two_workers_do_not_each_make_a_guest_of_one_traveller(world):
    arrive(world, alone("Ada|Frei"), booker=ASSISTANT)
    first = on_its_way(world, [alone("Peter|Müller")], booker=ASSISTANT)

    arrive(world, alone("Peter|Müller"), booker=ASSISTANT)
    first.complete()
    world.settle()
    world.settle()

    assert len(guests_named(world, "Peter")) == 1
    world.assert_converged()


def test_a_member_whom_a_steward_has_merged_is_found_before_any_refresh(world):
    world.engine.retired_ids = False
    first = arrive(world, MARC, alone("Lena|Roth"))
    survivor = guest_of(world, arrive(world, alone("Lena|Roth", phone=PHONE)))
    world.tenant.merge(survivor, guest_of(world, first, 0))

    assert guest_of(world, arrive(world, MARC, alone("Lena|Roth")), 0) == survivor


def test_a_circle_spans_the_connections_of_one_tenant(world):
    world.connect("alpine", engineApiKey=world.tenant.key)
    world.api("POST", "/connections/alpine/resume?shareTenant=true")
    arrive(world, MARC, alone("Lena|Roth"))

    arrive(world, MARC, alone("Lena|Roth"), name="alpine")

    assert len(guests_named(world, "Lena")) == 1


def test_namesakes_on_an_email_that_the_tenant_ignores_are_two_guests(world):
    add_rule(world, EMAIL, "IGNORE")

    stays = [arrive(world, person(name)) for name in ["Ada|Frei", *["Peter|Müller"] * 2]]

    assert len(guests_named(world, "Peter")) == 2
    assert world.withheld(stays[0]) == {("PRIMARY_GUEST", "EMAIL", "IGNORED")}


def test_under_perfect_match_only_the_exact_name_fits(world):
    add_rule(world, EMAIL, "PERFECT_MATCH")
    names = ["Robert|Keller", "Robert|Keller", "Bob|Keller", "Anna|Roth", "Anna|Roth", "A.|Roth"]

    guests = [guest_of(world, arrive(world, person(name))) for name in names]

    assert (guests[0], guests[3], len(set(guests))) == (guests[1], guests[4], 4)
    assert not world.tenant.graph.reviews


def test_any_domain_that_the_tenant_masks_is_a_relay_domain(world):
    add_rule(world, "relay.example", "MASKED_ALIAS", "EMAIL_DOMAIN")
    alias = "k4711@relay.example"

    stay = arrive(world, person("Anna|Keller", email=alias), person("Beat|Keller", email=alias))
    later = arrive(world, person("Beat|Keller", email=alias))

    assert world.withheld(stay) == {
        ("PRIMARY_GUEST", "EMAIL", "RELAY"),
        ("ADDITIONAL_GUEST", "EMAIL", "RELAY"),
    }
    assert guest_of(world, later) != guest_of(world, stay, 0)
