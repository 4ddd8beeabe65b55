"""Who is the same person, on entries alone. The examples are model-labelled."""

import pytest

from sync.mapping import documents
from sync.people.directory import Directory
from sync.people.homes import read_home
from sync.people.planner import Planner
from tests.people.entries import EMAIL, PHONE, alone, person, strangers


def planned(*stays):
    """The records of one reservation after another, each on a booking of its own."""
    planner, records = Planner(Directory(None)), []
    for number, stay in enumerate(stays):
        primary, *others = stay if isinstance(stay, list) else [stay]
        document = {"id": f"B{number}-1", "primaryGuest": primary, "additionalGuests": others}
        document["created"] = "2026-03-01T10:00:00+01:00"
        version = documents.reservation(document, lambda property_id: True)
        plans = planner.plan_all([version])
        records += plans[version.key].values()
    return records


def withheld(*stays):
    """For each person in turn, the reasons of what they are sent without."""
    return [" ".join(one.reason for one in record.withheld) for record in planned(*stays)]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("Anna|Müller", "ANNA|MÜLLER"),
        ("Anna|Müller", "Anna|Mueller"),
        ("Anna|Müller", "Anna|Muller"),
        ("Håvard|Løken", "Haavard|Loeken"),
        ("Anna|Keller", "Keller|Anna"),
        ("Anna|Keller", "A.|Keller"),
        ("A|Keller", "Anna|Keller"),
        ("Ana|García", "Ana|García López"),
        ("Anna|Keller-Roth", "Anna|Keller"),
        ("Anna|Keller", "Anna|Kelelr"),
        ("Christina|Keller", "Chirstina|Keller"),
        ("Anna|Keller", "Dr. Anna|Keller"),
        ("Anna|Keller", "|Anna Keller"),
        ("Anna|Keller|1980-02-03", "Anna|Keller"),
        ("Anna|Keller|1980-02-03", "Anna|Keller|1900-01-01"),
        ("Ольга|Петрова", "Olga|Petrova"),
        ("Дмитрий|Достоевский", "Dmitry|Dostoevsky"),
        ("Юлия|Смирнова", "Iuliia|Smirnova"),
        ("Алексей|Орлов", "Alexey|Orlov"),
        ("Александр|Чайковский", "Alexander|Chaikovsky"),
        ("John A.|Smith", "John|Smith"),
        ("Mr Hans|Keller", "Hans|Keller"),
        ("Julia|Child", "julia|CHILD"),
        ("Jonh|Smith", "John|Smith"),
        ("Bob|Keller", "Robert|Keller"),
        ("Pepe|Ruiz", "José|Ruiz"),
        ("Sepp|Huber", "Josef|Huber"),
        ("Peter|Keller", "Peter Hans|Keller"),
        ("Hans-Peter|Keller", "Hans Peter|Keller"),
        ("Eva|Roth|1980-02-03", "Eva|Marti|1980-02-03"),
        ("JAMESMR|ORTON", "James|Orton"),
        ("|JAMESMR ORTON", "James|Orton"),
        ("|ORTON/JAMES MR", "James|Orton"),
        ("|Orton, James", "James|Orton"),
        ("ANDR|ORTON", "Andreas|Orton"),
        ("Kari|Nome", "Kari|Nome"),
        ("Jennifer|Null", "Jennifer|Null"),
        ("سامر|حداد", "سامر|حداد"),
        ("Paulo|Teixeira Filho", "Paulo|Teixeira Filho"),
        ("Jan|van der Berg", "Jan|Vanderberg"),
        ("Christopher|Guest", "christopher|GUEST"),
        ("Dr. med. Ute|Lang", "Ute|Lang"),
        ("Mag. Ute|Lang", "Ute|Lang"),
        ("Dipl.-Ing. Ute|Lang", "Ute|Lang"),
        ("|Lic.iur. Ute Lang", "Ute|Lang"),
        ("Ute|Prof. Dr. h.c. Lang", "Ute|Lang"),
        ("Ute|Lang|1970-01-01", "Ute|Lang|1964-05-06"),
        ("Ute|Lang|1964-01-01", "Ute|Lang|1964-05-06"),
        ("Ute|Lang|2026-03-01", "Ute|Lang|1964-05-06"),
        ("Gina|D&#039;Angelo", "Gina|D&#039;Angelo"),
        ("Gina|D&#039;Angelo", "Gina|D'Angelo"),
        ("John|Smith 3rd", "John|Smith 3rd"),
        ("John|Smith 3rd", "John|Smith III"),
        ("Anna|Keller (2 Pax)", "Anna|Keller (2 Pax)"),
        ("Anna|Keller (2 Pax)", "Anna|Keller +1"),
        ("Lena|Herr", "LENA|HERR"),
        ("Frau Lena|Herr", "L.|Herr"),
        ("Mr Otto|Frau", "Otto|Frau"),
        ("Anil|Rao", "Anil Kumar|Rao"),
        ("Lea|Roth", "Lea Victoria|Roth"),
        ("Dott.ssa Pia|Conti", "Pia|Conti"),
        ("Li|Yang", "Yang|Li"),
        ("FNU|Harpreet", "FNU|Harpreet"),
    ],
)
def test_one_person_keeps_a_contact_under_a_varied_name(first, later):
    assert withheld(person(first), person(later)) == ["", ""]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("Anna|Keller", "Beat|Keller"),
        ("Anna|Keller", "B.|Keller"),
        ("Anna|Keller", "Anna|Roth"),
        ("Mario|Rossi", "Maria|Rossi"),
        ("Anna|Keller", "Hanna|Keller"),
        ("Daniel|Keller", "Daniela|Keller"),
        ("Hans|Keller|1950-01-02", "Hans|Keller|1980-02-03"),
        ("John|Smith", "John|Smith Jr."),
        ("Anna|Keller", "|Keller"),
        ("|Keller", "Anna|Keller"),
        ("Mr|Keller", "Mrs|Keller"),
        ("Mr Hans|Keller", "Mrs Hans|Keller"),
        ("John A.|Smith", "John B.|Smith"),
        ("伟|张", "薇|张"),
        ("Julia|Child", "Julia|Kunde"),
        ("Martina|Maier", "M.|Meier"),
        ("Anna|Keller", "Hannah|Keller"),
        ("Rene|Keller", "Renee|Keller"),
        ("Robert|Keller", "Bill|Keller"),
        ("Michael|Cohen", "Michal|Cohen"),
        ("Paulo|Teixeira", "Paulo|Teixeira Filho"),
        ("Paulo|Teixeira", "Paulo|Teixeira Neto"),
        ("Paulo|Teixeira", "Paulo|Teixeira Jnr"),
        ("Paulo|Teixeira", "Paulo|Teixeira IV"),
        ("|ORTON/MARTIN MR", "|ORTON/MARVIN MR"),
        ("|Orton Martin", "|Orton Marvin"),
        ("Orton|Martin", "Orton|Marvin"),
        ("سامر|حداد", "سمر|حداد"),
        ("אלה|כהן", "לאה|כהן"),
        ("Maria José|Ruiz", "Maria Luisa|Ruiz"),
        ("Mario|Rossi|2010-02-03", "Maria|Rossi|2010-02-03"),
        ("Lena|Rossi|2010-02-03", "Lina|Rossi|2010-02-03"),
        ("Rajesh|Patel|2010-02-03", "Ramesh|Patel|2010-02-03"),
        ("Selim|Kaya|2010-02-03", "Selin|Kaya|2010-02-03"),
        ("Марина|Попова", "Maria|Popova"),
        ("Ana|García López", "Ana|López García"),
        ("Rossi|Anna|2010-02-03", "Rossi|Ben|2010-02-03"),
        ("Eva|Roth|1980-01-01", "Eva|Marti|1980-01-01"),
        ("Xiaoming|Wang", "Xiaoling|Wang"),
        ("Xiaoling|Wang", "Xiaoliang|Wang"),
        ("Guðrún|Briem|2010-02-03", "Guðjón|Briem|2010-02-03"),
        ("Jiří|Novák|2010-02-03", "Jiřina|Novák|2010-02-03"),
        ("JIRI|NOVAK", "Jiřina|Novák"),
        ("Kristian|Berg|2010-02-03", "Kristina|Berg|2010-02-03"),
        ("José|Ruiz", "José Luis|Ruiz"),
        ("Thi Kim|Tran|2010-02-03", "Thi Kim Anh|Tran|2010-02-03"),
        ("Viet|Tran", "Viet Anh|Tran"),
        ("Xuemei|Wang", "Xumei|Wang"),
        ("Jae-min|Park", "Ja-min|Park"),
        ("Yanan|Wang", "Yannan|Wang"),
        ("Will|Pratt Jr. MD", "Will|Pratt MD"),
        ("ifj. Péter|Nagy", "id. Péter|Nagy"),
        ("Jean|Morel", "Jean Pierre|Morel"),
        ("Thi Kim|Tran", "Thi Kim Anh|Tran"),
        ("Jun|Li", "Jun Hao|Li"),
        ("JUN|LI", "Jun-Hao|Li"),
        ("FNU|Harpreet|2010-02-03", "FNU|Manpreet|2010-02-03"),
        ("FNU Harpreet|Kaur", "FNU Manpreet|Kaur"),
        ("Dr. med. Hans|Lang", "Dr. med.|Lang"),
        ("Dr. med. Hans|Lang", "Dr. med. Ute|Lang"),
        ("Th.|Lang", "Chr.|Lang"),
        ("|HALE/ROGER IV MR", "Roger|Hale"),
        ("John|Smith", "John|Smith 3rd"),
        ("Susan|Price|1969-12-31", "Susan|Walker|1969-12-31"),
        ("Susan|Price|2026-03-01", "Susan|Walker|2026-03-01"),
        ("Lena|Herr", "Otto|Herr"),
        ("Lena|Herr", "Lena|Frau"),
    ],
)
def test_another_person_is_sent_without_it(first, later):
    assert withheld(person(first), person(later), person(first)) == ["", "SHARED", ""]


def test_an_initial_does_not_bridge_two_relatives():
    names = ["A.|Keller", "Anna|Keller", "Arno|Keller", "A.|Keller"]

    assert withheld(*map(person, names)) == ["", "", "SHARED", "SHARED"]


def test_nor_does_an_entry_with_a_contact_of_each():
    phone = "+41446681800"
    stays = [person("Anna|Keller"), alone("Arno|Keller", phone=phone)]

    assert withheld(*stays, person("A.|Keller", email=EMAIL, phone=phone))[2] == "SHARED"


def test_two_slots_under_one_name_are_two_people():
    assert withheld([person("Anna|Keller"), person("Anna|Keller")]) == ["", "SHARED"]


@pytest.mark.parametrize(
    "name",
    [
        "|",
        "|TBA",
        "Guest|Guest",
        "Gast|2",
        "Anonymized|Anonymized",
        "n/a|",
        "X|X",
        "|Ospite",
        "TBA|Keller",
        "Guest|Alpine Tours",
        "Kind 1|Keller",
        "Room|1",
        "|Adult Keller",
        "Anna|TBA",
        "Gość|Gość",
        "Гость|Гость",
        "|NTBA",
        "Tochter|Keller",
        "N.N.|Keller",
        "NTBA|NTBA",
        "|Alpine Tours 2",
        "Anna|Keller (Kind 1)",
        "Dr. med.|",
    ],
)
def test_a_placeholder_claims_nothing(name):
    assert withheld(person(name), person("Anna|Keller")) == ["PLACEHOLDER", ""]


@pytest.mark.parametrize(
    "contact",
    [
        {"email": "noemail@hotel.example"},
        {"email": "no-mail123@example.org"},
        {"email": "guest@noemail.com"},
        {"email": "na@example.org"},
        {"email": "xxx@example.org"},
        {"email": "a@" + "b." * 20_000 + " x"},
        {"phone": "+41 00 000 00 00"},
        {"identificationType": "IdNumber", "identificationNumber": "000000"},
        {"identificationType": "IdNumber", "identificationNumber": "X"},
    ],
)
def test_a_filler_identifies_nobody(contact):
    assert withheld(alone("Anna|Keller", **contact)) == ["FILLER"]


@pytest.mark.parametrize("email", ["k20481@qq.com", "x20481@qq.com", "n.a@firm.example"])
def test_a_short_mailbox_is_real(email):
    first, later = planned(*[person("Anna|Keller", email=email)] * 2)

    assert (later.withheld, later.guest) == ([], first.guest)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ({"email": EMAIL}, {"email": f" {EMAIL.upper()} "}),
        ({"phone": "+41 44 668 18 00"}, {"phone": "+41(0)446681800"}),
        ({"email": EMAIL}, {"email": f"\x01{EMAIL}\u00a0"}),
        ({"phone": "+491715550144"}, {"phone": "491715550144", "address": {"countryCode": "DE"}}),
        ({"phone": "+41446681800"}, {"phone": "044 668 18 00", "address": {"countryCode": "CH"}}),
        (
            {"identificationType": "IdNumber", "identificationNumber": "xk 4711 08"},
            {"identificationType": "IdNumber", "identificationNumber": "XK471108"},
        ),
    ],
)
def test_values_are_compared_as_the_engine_does(first, later):
    assert withheld(alone("Anna|Keller", **first), alone("Beat|Roth", **later)) == ["", "SHARED"]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (person("Eva|Roth", passport="X4711808"), person("Eva|Marti", passport="X4711808")),
        (
            person("ALEJ|Ruiz|1980-02-03", passport="X4711808"),
            person("Alejandra|Ruiz|1980-02-03", passport="X4711808"),
        ),
        (person("Eva|Roth", passport="X4711808"), person("Eva|Roth", passport="Y9005312")),
        (
            person("Eva|Roth|1980-02-03", passport="X4711808"),
            person("Eva|Roth|1980-02-04", passport="X4711808"),
        ),
        (
            person("Jonathna|Reed", passport="X4711808"),
            person("Jonathan|Reed", passport="X4711808"),
        ),
        (person("José|García", secondLastName="López"), person("José|García López")),
        (person("James|Orton", middleInitial="A"), person("James Arthur|Orton", title="Dr")),
    ],
)
def test_all_the_evidence_is_weighed_for_one_person(first, later):
    earlier_record, later_record = planned(first, later)

    assert later_record.withheld == []
    assert later_record.guest is earlier_record.guest


@pytest.mark.parametrize(
    ("first", "later", "difference"),
    [
        (person("Jonas|Holm", title="Mr"), person("J.|Holm", title="Mrs"), "SEX"),
        (person("Kim|Holm", gender="Male"), person("Kim|Holm", gender="Female"), "SEX"),
        (
            person("James|Orton", middleInitial="A"),
            person("James|Orton", middleInitial="T"),
            "MIDDLE_NAME",
        ),
        (
            person("José|García", secondLastName="López"),
            person("José|García", secondLastName="Ruiz"),
            "SURNAME",
        ),
        (
            person("Daniel|Meier", email="a@firm.example", phone=PHONE, passport="X4711808"),
            person("Daniel|Maier", email="b@firm.example", phone=PHONE, passport="Y9005312"),
            "SURNAME",
        ),
        (
            person("Anna|Keller", passport="X4711808"),
            person("Mia|Keller", passport="X4711808"),
            "FIRST_NAME",
        ),
        (
            person("Tamino|Keller", passport="X4711808"),
            person("Tamiro|Keller", passport="X4711808"),
            "FIRST_NAME",
        ),
        (
            person("Hans|Keller|1950-02-03", passport="X4711808"),
            person("Hans|Keller|1980-02-03", passport="X4711808"),
            "BIRTH_DATE",
        ),
        (
            person("Anna|Keller", passport="X4711808"),
            person("|Keller", passport="X4711808"),
            "TOO_VAGUE",
        ),
        (person("Anna|Baumann"), person("Anna|Bachmann"), "SURNAME"),
        (
            person("Kirsten|Holm|2010-02-03", passport="X4711808"),
            person("Karsten|Holm|2010-02-03", passport="Y9005312"),
            "FIRST_NAME",
        ),
    ],
)
def test_two_people_are_told_apart_with_a_reason(first, later, difference):
    earlier_record, later_record = planned(first, later)

    assert later_record.guest is not earlier_record.guest
    assert {one.difference for one in later_record.withheld} == {difference}


def test_a_new_surname_fits_a_guest_of_whom_some_records_lack_the_birth_date():
    stays = ["Eva|Roth", "Eva|Roth|1980-02-03", "Eva|Marti|1980-02-03", "Eva|Marti"]

    assert withheld(*map(person, stays)) == ["", "", "", ""]


def test_a_nickname_does_not_bridge_two_names():
    stays = ["Alex|Keller", "Alexander|Keller", "Alexandra|Keller"]

    assert withheld(*map(person, stays)) == ["", "", "SHARED"]


@pytest.mark.parametrize(
    "shared", [{"passport": "AB1234567"}, {"phone": PHONE, "birthDate": "1970-01-01"}]
)
def test_what_the_desk_types_for_everybody_joins_no_namesakes(shared):
    crowd = [alone(name, **shared) for name in ["Ada|Keller", *strangers(51)]]

    records = planned(*crowd, alone("Ada|Keller", **shared), alone("Ada|Roth", **shared))

    assert len({record.guest.current for record in records}) == 54


@pytest.mark.parametrize(
    ("one", "other", "are_one"),
    [
        ("Hauptstrasse 5|Bern", "Hauptstr. 5|BERN", True),
        ("Flat 3, 12 High Street|Leeds", "12 High St, Flat 3|Leeds", True),
        ("Hauptstrasse 5|München", "|Muenchen", True),
        ("Hauptstrasse 5|Bern", "Poststrasse 5|Bern", False),
        ("12 High Street|Leeds", "12 Mill Street|Leeds", False),
        ("Hauptstrasse 7|Hamburg", "Hauptstrasse 7|Bamberg", False),
        ("||CN", "||US", False),
    ],
)
def test_two_addresses_are_one_home_only_if_no_part_differs(one, other, are_one):
    fields = ("addressLine1", "city", "countryCode")
    ours, theirs = (
        read_home(dict(zip(fields, text.split("|"), strict=False))) for text in (one, other)
    )

    assert ours.may_be(theirs) == are_one


@pytest.mark.parametrize(
    ("mailbox", "guests"), [("booking", 54), ("king.travel", 54), ("jking", 53), ("john.k", 53)]
)
def test_in_a_crowd_only_a_mailbox_in_his_name_stays_his(mailbox, guests):
    names = ["John|King", *strangers(52), "John|King"]

    records = planned(*(person(name, email=f"{mailbox}@tours.example") for name in names))

    assert len({record.guest.current for record in records}) == guests
