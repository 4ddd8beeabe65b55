"""HTTP only, so these also run against a real engine: see the `any_engine` fixture."""

import hashlib
import uuid

import pytest

from .callers import new_email, new_phone


def dated(record, day):
    return record | {"recordTimestamp": f"2026-03-{day:02}T10:00:00+01:00"}


def pairs(identifiers):
    return sorted((identifier["type"], identifier["value"]) for identifier in identifiers)


def test_a_guest_is_found_by_each_identifier_however_it_is_typed(any_engine):
    email, phone, number = new_email(), new_phone(), uuid.uuid4().hex
    paper = {"type": "IdNumber", "number": number}
    record = any_engine.record(email=email, phone=phone, idDocument=paper, externalGuestId=" k1 ")
    (result,) = any_engine.ingest(record)
    expected = {result["guestId"]}

    assert any_engine.owners(f" {email.upper()}\x01", "EMAIL") == expected
    assert any_engine.owners(f"+41 (0){phone[3:]}", "PHONE") == expected
    assert any_engine.owners(f"idnumber : {number[:4]} {number[4:]}", "ID_DOCUMENT") == expected
    assert any_engine.owners(f" {any_engine.source}:k1 ", "EXTERNAL_KEY") == expected

    assert any_engine.owners(f"{any_engine.source}:K1", "EXTERNAL_KEY") == set()
    assert any_engine.owners(number, "ID_DOCUMENT") == set()
    assert any_engine.owners(phone[1:], "PHONE") == set()
    assert any_engine.owners(email, "PHONE") == set()


def test_without_a_type_everything_but_a_document_is_tried(any_engine):
    email, number = new_email(), uuid.uuid4().hex
    paper = {"type": "IdNumber", "number": number}
    (result,) = any_engine.ingest(
        any_engine.record(email=email, idDocument=paper, loyaltyId=number)
    )
    assert any_engine.owners(email) == any_engine.owners(number) == {result["guestId"]}
    assert any_engine.owners(f"IdNumber:{number}") == set()


@pytest.mark.parametrize("query", [{}, {"identifier": " "}, {"identifier": "x", "type": "email"}])
def test_a_lookup_without_a_value_or_of_an_unknown_type_is_refused(any_engine, query):
    assert any_engine.get("/guests", params=query).status_code == 400


def test_a_masked_alias_finds_nobody_and_one_that_the_rules_miss_finds_its_guest(any_engine):
    masked = f"{uuid.uuid4().hex}@guest.booking.com"
    missed = f"{uuid.uuid4().hex}@m.expediapartnercentral.com"
    _, result = any_engine.ingest(any_engine.record(email=masked), any_engine.record(email=missed))
    assert any_engine.owners(masked, "EMAIL") == set()
    assert any_engine.owners(missed, "EMAIL") == {result["guestId"]}


def test_an_external_guest_id_joins_within_its_source_system_alone(any_engine):
    other_source = f"{any_engine.source}-2"
    any_engine.post("/source-systems", json={"code": other_source, "name": "Other"})
    results = any_engine.ingest(
        any_engine.record(externalGuestId="k1"),
        any_engine.record(externalGuestId="k1"),
        any_engine.record(externalGuestId="k1") | {"sourceSystem": other_source},
        any_engine.record(externalGuestId=1),
    )
    assert [(result["status"], result["needsReview"]) for result in results] == [
        ("CREATED_GUEST", False),
        ("ATTACHED", False),
        ("CREATED_GUEST", False),
        ("CREATED_GUEST", True),
    ]


def test_past_the_threshold_several_guests_have_one_external_guest_id(any_engine):
    threshold = any_engine.get("/config/matching").json()["reviewThreshold"]
    records = [any_engine.record(externalGuestId="k1") for _ in range(threshold + 1)]
    *_, last = any_engine.ingest(*records)
    guests = any_engine.lookup(f"{any_engine.source}:k1", "EXTERNAL_KEY")
    assert sorted(guest["recordCount"] for guest in guests) == [1, threshold]
    assert [review["identifier"]["type"] for review in any_engine.reviews_of(last)] == [
        "EXTERNAL_KEY"
    ]


def test_a_found_guest_has_a_profile_identifiers_and_a_count(any_engine):
    email, number = new_email(), uuid.uuid4().hex
    paper = {"type": "IdNumber", "number": number}
    oldest = any_engine.record(
        externalGuestId="k1", email=email, lastName="Amsel", idDocument=paper
    )
    first = any_engine.record(externalGuestId="k1", firstName="Ursina", person={"title": "Ms"})
    second = any_engine.record(
        externalGuestId="k1", firstName="Ursi", lastName=" ", email="a@guest.booking.com"
    )
    any_engine.ingest(dated(first, 2), dated(second, 2), dated(oldest, 1))

    (guest,) = any_engine.lookup(email, "EMAIL")
    assert guest["recordCount"] == 3
    assert guest["profile"] == {
        "externalGuestId": "k1",
        "email": email,
        "firstName": "Ursi",
        "lastName": "Amsel",
        "person": {"title": "Ms"},
    }
    assert pairs(guest["identifiers"]) == [
        ("EMAIL", email),
        ("EXTERNAL_KEY", f"{any_engine.source}:k1"),
        ("ID_DOCUMENT", hashlib.sha256(f"IDNUMBER:{number.upper()}".encode()).hexdigest()),
    ]


def test_a_lookup_follows_a_merge_and_an_unmerge(any_engine):
    email, phone = new_email(), new_phone()
    by_email, by_phone, both = any_engine.ingest(
        any_engine.record(email=email, firstName="Ursina"),
        any_engine.record(phone=phone),
        any_engine.record(email=email, phone=phone),
    )
    assert any_engine.owners(email) == any_engine.owners(phone) == {both["guestId"]}
    records = any_engine.records_of(both["guestId"])
    assert [record["id"] for record in records] == [
        result["sourceRecordId"] for result in (by_email, by_phone, both)
    ]

    any_engine.unmerge(both["guestId"], by_email)
    assert len(any_engine.owners(email)) == 2
    (kept,) = any_engine.lookup(phone)
    assert kept["profile"] == {"email": email, "phone": phone}


def test_an_observation_is_normalised_and_a_record_is_as_it_was_sent(any_engine):
    email, phone = new_email(), new_phone()
    rest = {"externalGuestId": " k1", "firstName": " ", "person": {"title": "Ms"}}
    record = any_engine.on_object(
        email=email.upper(),
        phone=f"+41 {phone[3:]}",
        birthdate=" 1980-03-04",
        idDocument={"number": "X1"},
        **rest,
    )
    (result,) = any_engine.ingest(dated(record, 1))

    source_object = any_engine.source_object().json()
    (entry,) = source_object["roster"]
    assert entry.keys() == {"role", "position", "guestId", "sourceRecordId"}
    (observation,) = source_object["observations"]
    assert observation["objectVersion"] == "2026-03-01T09:00:00Z"
    normalised = {"email": email, "phone": phone, "birthdate": "1980-03-04"}
    assert observation["extracted"] == normalised | rest

    (stored,) = any_engine.records_of(result["guestId"])
    assert stored["payload"] == record["payload"]
    assert stored["recordTimestamp"] == "2026-03-01T09:00:00Z"
    assert pairs(stored["identifiers"]) == [
        ("EMAIL", email),
        ("EXTERNAL_KEY", f"{any_engine.source}:k1"),
        ("PHONE", phone),
    ]
