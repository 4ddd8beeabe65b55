"""Who keeps a contact, on people alone."""

import pytest

from sync.mapping import cards, documents
from sync.mapping.ledger import Ledger, Party
from sync.mapping.likeness import Digests

EMAIL = "keller@example.org"


def person(text, **fields):
    """Takes `first name/last name/birth date`."""
    named = zip(("firstName", "lastName", "birthDate"), text.split("/"), strict=False)
    return dict(named) | (fields or {"email": EMAIL})


def withheld(*stays):
    """For each reservation in turn, the reasons of what each of its people is sent without."""
    ledger, digests, found = Ledger(), Digests("a secret"), []
    for stay in stays:
        primary, *others = stay if isinstance(stay, list) else [stay]
        document = {"id": "A-1", "primaryGuest": primary, "additionalGuests": others}
        version = documents.reservation(document, lambda property_id: True)
        refused = ledger.admit(Party.of(version, digests))
        found += [" ".join(w.reason for w in refused.get(p.slot, ())) for p in version.people]
    return found


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("Anna/Müller", "ANNA/MÜLLER"),
        ("Anna/Müller", "Anna/Mueller"),
        ("Anna/Müller", "Anna/Muller"),
        ("Håvard/Løken", "Haavard/Loeken"),
        ("Anna/Keller", "Keller/Anna"),
        ("Anna/Keller", "A./Keller"),
        ("A/Keller", "Anna/Keller"),
        ("Ana/García", "Ana/García López"),
        ("Anna/Keller-Roth", "Anna/Keller"),
        ("Anna/Keller", "Anna/Kelelr"),
        ("Christina/Keller", "Chirstina/Keller"),
        ("Anna/Keller", "Dr. Anna/Keller"),
        ("Anna/Keller", "/Anna Keller"),
        ("Anna/Keller/1980-02-03", "Anna/Keller"),
        ("Anna/Keller/1980-02-03", "Anna/Keller/1900-01-01"),
        ("Ольга/Петрова", "Olga/Petrova"),
        ("John A./Smith", "John/Smith"),
        ("Mr Hans/Keller", "Hans/Keller"),
        ("Julia/Child", "julia/CHILD"),
        ("Christopher/Guest", "christopher/GUEST"),
    ],
)
def test_one_person_keeps_a_contact_under_a_varied_name(first, later):
    assert withheld(person(first), person(later)) == ["", ""]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("Anna/Keller", "Beat/Keller"),
        ("Anna/Keller", "B./Keller"),
        ("Anna/Keller", "Anna/Roth"),
        ("Mario/Rossi", "Maria/Rossi"),
        ("Anna/Keller", "Hanna/Keller"),
        ("Daniel/Keller", "Daniela/Keller"),
        ("Hans/Keller/1950-01-02", "Hans/Keller/1980-02-03"),
        ("John/Smith", "John/Smith Jr."),
        ("Anna/Keller", "/Keller"),
        ("/Keller", "Anna/Keller"),
        ("Mr/Keller", "Mrs/Keller"),
        ("Mr Hans/Keller", "Mrs Hans/Keller"),
        ("John A./Smith", "John B./Smith"),
        ("伟/张", "薇/张"),
        ("Julia/Child", "Julia/Kunde"),
        ("Martina/Maier", "M./Meier"),
    ],
)
def test_another_person_is_sent_without_it(first, later):
    assert withheld(person(first), person(later), person(first)) == ["", "SHARED", ""]


def test_an_initial_does_not_bridge_two_relatives():
    names = ["A./Keller", "Anna/Keller", "Arno/Keller", "A./Keller"]

    assert withheld(*map(person, names)) == ["", "", "SHARED", "SHARED"]


def test_nor_does_an_entry_with_a_contact_of_each():
    phone = "+41446681800"
    stays = [person("Anna/Keller"), person("Arno/Keller", phone=phone)]

    assert withheld(*stays, person("A./Keller", email=EMAIL, phone=phone))[2] == "SHARED"


def test_two_slots_under_one_name_are_two_people():
    assert withheld([person("Anna/Keller"), person("Anna/Keller")]) == ["", "SHARED"]


@pytest.mark.parametrize(
    "name",
    [
        "/",
        "/TBA",
        "Guest/Guest",
        "Gast/2",
        "Anonymized/Anonymized",
        "n/a",
        "X/X",
        "/Ospite",
        "TBA/Keller",
        "Guest/Alpine Tours",
        "Kind 1/Keller",
        "Room/1",
        "Anna/TBA",
        "Gość/Gość",
        "Гость/Гость",
    ],
)
def test_a_placeholder_claims_nothing(name):
    assert withheld(person(name), person("Anna/Keller")) == ["PLACEHOLDER", ""]


@pytest.mark.parametrize(
    "contact",
    [
        {"email": "noemail@hotel.example"},
        {"email": "no-mail123@example.org"},
        {"email": "guest@noemail.com"},
        {"phone": "+41 00 000 00 00"},
        {"identificationType": "IdNumber", "identificationNumber": "000000"},
        {"identificationType": "IdNumber", "identificationNumber": "X"},
    ],
)
def test_a_filler_identifies_nobody(contact):
    assert withheld(person("Anna/Keller", **contact)) == ["FILLER"]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ({"email": EMAIL}, {"email": f" {EMAIL.upper()} "}),
        ({"phone": "+41 44 668 18 00"}, {"phone": "+41(0)446681800"}),
        ({"phone": "+41446681800"}, {"phone": "044 668 18 00", "address": {"countryCode": "CH"}}),
        (
            {"identificationType": "IdNumber", "identificationNumber": "xk 4711 08"},
            {"identificationType": "IdNumber", "identificationNumber": "XK471108"},
        ),
    ],
)
def test_values_are_compared_as_the_engine_does(first, later):
    assert withheld(person("Anna/Keller", **first), person("Beat/Roth", **later)) == ["", "SHARED"]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("4111111111111111", "[card number]"),
        ("Visa 4111-1111-1111-1111 exp 08/41", "Visa [card number] exp 08/41"),
        ("4111 1111 1111 1111 08 41 123", "[card number] 08 41 123"),
        ("room 12, 3782 822463 10005", "room 12, [card number]"),
        ("4111111111111111123 or 41111111111111111227", "[card number] or [card number]"),
        ("5555.5555.5555.4444", "[card number]"),
        ("4 1 1 1 1 1 1 1\n1 1 1 1\N{NO-BREAK SPACE}1 1 1 1", "[card number]"),
        ("IBAN CH93 0076 2011 6238 5295 7", None),
        ("order 4111111111111112, phone +49 151 23456789", None),
    ],
)
def test_only_card_numbers_are_masked(typed, sent):
    assert cards.masked(typed) == (sent or typed)
