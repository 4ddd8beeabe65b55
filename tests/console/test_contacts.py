import re

import pytest

from connections.models import Connection
from sync.models import Run, WithheldContact
from tests.console.conftest import (
    LAKEVIEW,
    RUNS,
    SHARED,
    add_stay,
    guest_page,
    named,
    object_page,
    primary,
    rows,
)
from tests.harness import leaks
from tests.people.entries import (
    add_rule,
    change,
    change_booker,
    guests_named,
    living_at,
    person,
    strangers,
)

NAMES = ["Anna Keller", "Bruno Rossi", "Chloe Martin", "Dario Frei", "Elif Demir", "Farid Haddad"]
EMAIL = "post@keller.example"
PHONE = "+41446681800"
HOMES = [("Hauptstrasse 5", "Bern"), ("Murgasse 12", "Graz")]


def stays_with(account, names, **contact):
    guests = [named(name, **contact) for name in names]
    return [account.add_reservation(primaryGuest=guest, booker=guest) for guest in guests]


def withheld_rows(client, stay):
    return rows(client.get(object_page(stay)).text, "Withheld contacts")


@pytest.fixture
def desk(world):
    """Six guests give the desk's email, and two a company's phone."""
    stays = stays_with(world.account, NAMES, email="desk@lakeview-hotel.ch")
    stays_with(world.account, ["Gita Rao", "Hugo Lenz"], phone=PHONE)
    world.later()
    world.full_sync()
    return stays


def test_a_withheld_contact_links_to_the_guest_who_has_it(world, viewer):
    holder = primary(world, add_stay(world, primaryGuest=named("Anna Keller", email=EMAIL)))
    stay = add_stay(world, primaryGuest=named("Bruno Keller", email=EMAIL))
    [row] = withheld_rows(viewer, stay)
    why = "They count as two people: another first name"
    assert row[:4] == ["Primary guest", "Email", holder.guest_id, why]
    assert guest_page(holder.guest_id) in viewer.get(object_page(stay)).text

    WithheldContact.objects.update(guest_id="", difference="")
    assert withheld_rows(viewer, stay)[0][2].startswith("Not known yet")
    world.refresh()
    assert withheld_rows(viewer, stay) == [row]


PASSPORT = {"identificationType": "PassportNumber", "identificationNumber": "X4471902"}
BORN = {"birthDate": "1980-03-04"}
ANNA = named("Anna Maria Keller", email=EMAIL, phone=PHONE, title="Ms", **BORN, **PASSPORT)
UNDATED = named("Anna Keller", email=EMAIL)
ALONE = named("Anna Keller")
OWN_EMAIL = {"email": EMAIL}


@pytest.mark.parametrize(
    ("typed", "why", "advice", "edit"),
    [
        (UNDATED | {"firstName": "Anja"}, "another first name", "correct the first name", ALONE),
        (UNDATED | {"lastName": "Kaufmann"}, "another surname", "correct the last name", ALONE),
        (UNDATED | {"lastName": "Kaufmann"}, "another surname", "enter the birth date", BORN),
        (UNDATED | {"birthDate": "1980-04-03"}, "another birth date", "correct the birth", BORN),
        (
            UNDATED | {"title": "Mr"},
            "another title",
            "a missing birth date",
            BORN | {"title": "Ms"},
        ),
        (
            UNDATED | {"middleInitial": "T"},
            "another middle name",
            "a missing birth date or phone",
            {"middleInitial": "M", "phone": PHONE},
        ),
        (UNDATED | {"lastName": "Keller Jr"}, "a suffix", "as on their other stays", ALONE),
        ({"lastName": "Keller", "email": EMAIL}, "says too little", "name in full", ALONE),
        (UNDATED | named("TBA TBA"), "placeholder", "name in Apaleo", ALONE),
        (ALONE | {"email": "noemail@keller.example"}, "filler", "real email", OWN_EMAIL),
        (ALONE | {"email": "a1@guest.airbnb.com"}, "relay address", "own email", OWN_EMAIL),
        (ALONE | {"email": "a1@guest.booking.com"}, "relay address", "own email", OWN_EMAIL),
        (ALONE | {"email": "desk@ignored.example"}, "ignores it", "own email", OWN_EMAIL),
        (ALONE | {"phone": "668 18 00"}, "cannot be read", "country code", {"phone": PHONE}),
    ],
)
def test_following_the_advice_joins_the_guest(world, viewer, typed, why, advice, edit):
    add_rule(world, "desk@ignored.example", "IGNORE")
    anna = add_stay(world, primaryGuest=ANNA)
    stay = add_stay(world, primaryGuest=typed)
    [row] = withheld_rows(viewer, stay)
    assert why in row[3]
    assert advice in row[4]

    change(world, stay, typed | edit)
    assert withheld_rows(viewer, stay) == []
    assert primary(world, stay).guest_id == primary(world, anna).guest_id
    assert rows(viewer.get(SHARED).text) == []


@pytest.mark.parametrize(
    ("others", "why"),
    [
        (["Beat|Frei"], "another home address"),
        (strangers(51), "a name proves nothing"),
    ],
)
def test_one_birth_date_on_both_stays_joins_what_a_shared_contact_could_not(
    world, viewer, others, why
):
    first, moved = (person("Ida|Kern", **living_at(*home)) for home in HOMES)
    earlier = add_stay(world, primaryGuest=first)
    for name in others:
        world.account.add_reservation(primaryGuest=person(name), booker=None)
    world.reconcile()
    stay = add_stay(world, primaryGuest=moved)
    [row] = withheld_rows(viewer, stay)
    assert why in row[3]
    assert "enter the birth date on one of that guest" in row[4]

    change(world, earlier, first | BORN)
    change(world, stay, moved | BORN)

    assert len(guests_named(world, "Ida")) == 1


def test_a_title_can_be_mended_where_no_detail_is_missing(world, viewer):
    add_stay(world, primaryGuest=UNDATED | {"title": "Ms"})
    typed = UNDATED | BORN | {"title": "Mr", "phone": PHONE}
    stay = add_stay(world, primaryGuest=typed, booker=typed)
    assert "on the booking too" in withheld_rows(viewer, stay)[0][4]
    assert "in other capitals" in withheld_rows(viewer, stay)[0][4]

    mended = typed | {"title": "Ms", "lastName": "KELLER"}
    change(world, stay, mended)
    change_booker(world, stay, mended)

    assert len(guests_named(world, "Anna")) == 1


def test_where_only_an_earlier_version_has_the_contact_the_advice_ends(world, viewer):
    stay = add_stay(world, primaryGuest=UNDATED | {"firstName": "Petra"})

    change(world, stay, UNDATED)
    later = add_stay(world, primaryGuest=UNDATED)

    assert "the desk can do nothing" in withheld_rows(viewer, later)[0][4]
    assert len(guests_named(world, "Anna")) == 1


def test_removing_a_second_entry_leaves_the_one_guest(world, viewer):
    stay = add_stay(world, primaryGuest=UNDATED, additionalGuests=[UNDATED])
    anna = primary(world, stay).guest_id
    assert "remove the second entry" in withheld_rows(viewer, stay)[0][4]

    change(world, stay, UNDATED)

    assert withheld_rows(viewer, stay) == []
    assert [slot.guest_id for slot in world.held(stay).values()] == [anna]


def test_their_own_email_joins_someone_who_had_anothers(world, viewer):
    add_stay(world, primaryGuest=ANNA)
    bruno = named("Bruno Keller", email="bruno@keller.example")
    earlier = add_stay(world, primaryGuest=bruno)
    stay = add_stay(world, primaryGuest=bruno | OWN_EMAIL)
    assert "own email in Apaleo" in withheld_rows(viewer, stay)[0][4]

    change(world, stay, bruno)

    assert guests_named(world, "Bruno") == {primary(world, earlier).guest_id}


def test_after_a_merge_no_page_calls_a_guest_and_herself_two_people(world, viewer):
    anna = primary(world, add_stay(world, primaryGuest=ANNA)).guest_id
    stay = add_stay(world, primaryGuest=UNDATED | {"firstName": "Anja"})
    world.tenant.merge(anna, primary(world, stay).guest_id)
    assert "two people" not in viewer.get(guest_page(anna)).text

    world.refresh()

    for page in (object_page(stay), guest_page(anna), SHARED):
        assert "two people" not in viewer.get(page).text
    assert "one guest since" in withheld_rows(viewer, stay)[0][3]
    assert rows(viewer.get(SHARED).text) == []
    [withheld] = world.api("GET", f"/connections/lakeview/objects/reservation/{stay}").json()[
        "withheld"
    ]
    assert withheld["difference"] is None


def test_a_corrected_document_joins_two_stays_of_one_booking(world, viewer):
    anna = add_stay(world, primaryGuest=ANNA)
    mistyped = ANNA | {"identificationNumber": "X4471903"}
    stay = add_stay(world, primaryGuest=mistyped, booking_id=anna.partition("-")[0])
    assert "correct the document" in withheld_rows(viewer, stay)[0][4]

    world.edit(stay, primaryGuest=ANNA)
    world.full_sync()
    assert withheld_rows(viewer, stay) == []
    assert primary(world, stay).guest_id == primary(world, anna).guest_id


def test_the_most_shared_guest_comes_first_with_examples_and_no_value(world, viewer, desk):
    page = viewer.get(SHARED).text
    email, phone = rows(page)
    assert (email[1:3], phone[1:3]) == (["Email", "10 records"], ["Phone", "2 records"])
    assert email[0] in {primary(world, stay).guest_id for stay in desk}
    assert guest_page(email[0]) in page
    assert (len(email[-1].split(", ")), len(phone[-1].split(", "))) == (3, 2)
    private = {"desk@lakeview", "446681800", *leaks.private_values(world)}
    assert leaks.found_in(page, private) == []
    assert rows(viewer.get(f"{SHARED}?kind=phone").text) == [phone]


def test_a_guest_has_one_row_and_contacts_of_nobody_follow_by_reason(world, viewer):
    anna = add_stay(world, primaryGuest=named("Anna Keller", email=EMAIL, phone=PHONE))
    add_stay(world, primaryGuest=named("Bruno Keller", email=EMAIL, phone=PHONE))
    stays_with(world.account, NAMES[:2], email="noemail@hotel.example")
    relayed = add_stay(world, primaryGuest=named("Gita Rao", email="g1@guest.airbnb.com"))

    guest, fillers, relays = rows(viewer.get(SHARED).text)
    assert guest[:3] == [primary(world, anna).guest_id, "Email, phone", "1 record"]
    assert fillers[:3] == ["Nobody: filler values", "Email", "4 records"]
    assert relays[-1] == relayed
    assert rows(viewer.get(f"{SHARED}?reason=relay").text) == [relays]


def test_each_connection_has_its_own_rows(world, viewer, desk):
    stays_with(world.connect("alpine").account, NAMES[:3], email="desk@lakeview-hotel.ch")
    world.later()
    world.full_sync("alpine")
    assert [row[3] for row in rows(viewer.get(SHARED).text)] == ["lakeview", "alpine", "lakeview"]
    [only] = rows(viewer.get(f"{SHARED}?connection=alpine").text)
    assert only[1:3] == ["Email", "4 records"]


def test_a_connection_and_a_run_show_what_became_of_the_records(world, viewer):
    labels = {
        "guests_created": "Guests created",
        "guests_attached": "Attached to a known guest",
        "guests_merged": "Records that merged guests",
        "flagged_for_review": "Flawed or without an identifier",
        "contacts_withheld": "Contacts withheld",
        "reviews_queued": "Reviews queued",
    }
    counts = {field: count for count, field in enumerate(labels, 1)}
    run = Run.objects.create(connection=world.connection(), kind="FULL", **counts)
    Connection.objects.update(**counts)
    for url in (LAKEVIEW, f"{RUNS}{run.pk}/change/"):
        shown = dict(re.findall(r"<dt>([^<]*)</dt><dd>(\d+)</dd>", viewer.get(url).text))
        assert {field: int(shown[label]) for field, label in labels.items()} == counts
