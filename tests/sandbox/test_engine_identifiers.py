"""HTTP only, so these also run against a real engine: see the `any_engine` fixture."""

import uuid

import pytest

from .callers import new_email, new_phone

RULES = "/config/identifier-rules"


def alias():
    return f"{uuid.uuid4().hex}@guest.booking.com"


def twice(engine, **payload):
    return engine.ingest(engine.record(**payload), engine.record(**payload))


@pytest.mark.parametrize("phone", ["+41 00 000 00 00", "+4179123", "0041792345678"])
def test_a_phone_that_cannot_exist_or_has_no_plus_joins_nobody(any_engine, phone):
    results = twice(any_engine, phone=phone)
    assert [(r["status"], r["needsReview"]) for r in results] == [("CREATED_GUEST", True)] * 2


def test_a_phone_is_read_as_a_number_and_not_as_text(any_engine):
    phone = new_phone()
    typed = f"+41 (0){phone[3:5]} {phone[5:]}"
    first, second = any_engine.ingest(*(any_engine.record(phone=p) for p in (phone, typed)))
    assert second["guestId"] == first["guestId"]
    assert any_engine.guest(first["guestId"])["profile"] == {"phone": phone}


def test_case_and_whitespace_in_a_document_do_not_count(any_engine):
    number = uuid.uuid4().hex
    papers = [
        {"type": "IdNumber", "number": number},
        {"type": " IDNUMBER", "number": f"{number[:4].upper()} \t{number[4:]}"},
        {"type": "IdNumber", "number": f"{number[:4]}\u00a0{number[4:]}"},
        {"type": "PassportNumber", "number": number},
    ]
    results = any_engine.ingest(*(any_engine.record(idDocument=paper) for paper in papers))
    assert [r["guestId"] == results[0]["guestId"] for r in results] == [True, True, False, False]


def test_a_document_without_a_type_is_neither_matched_nor_shown(any_engine):
    first, second = twice(any_engine, idDocument={"number": uuid.uuid4().hex})
    assert second["status"] == "CREATED_GUEST"
    assert any_engine.guest(first["guestId"])["profile"] == {}


def test_a_relay_alias_makes_a_new_guest_and_a_review_of_its_namesake(any_engine):
    email = alias()
    _, second = twice(any_engine, email=email, lastName="Amsel")
    assert (second["status"], second["needsReview"]) == ("CREATED_GUEST", True)
    (review,) = any_engine.reviews_of(second)
    assert review["identifier"] == {"type": "EMAIL_MASKED", "value": email}
    assert review["reason"] == "score 0.918 \u2014 name 1.0\u00d70.45, maskedAlias 1.0\u00d70.0"
    (stranger,) = any_engine.ingest(any_engine.record(email=email, lastName="Ortolan"))
    assert (stranger["status"], stranger["pendingReviewIds"]) == ("CREATED_GUEST", [])


def test_the_built_in_rules_are_relay_domains(any_engine):
    built_in = [rule for rule in any_engine.get(RULES).json()["rules"] if rule["builtin"]]
    assert len(built_in) == 9
    assert built_in[0] == {
        "id": None,
        "identifierType": "EMAIL",
        "matchKind": "EMAIL_DOMAIN",
        "value": "guest.booking.com",
        "rule": "MASKED_ALIAS",
        "note": "built-in OTA relay domain",
        "builtin": True,
        "createdAt": None,
    }


@pytest.mark.parametrize(
    ("kind", "effect"),
    [("EXACT", "IGNORE"), ("EMAIL_DOMAIN", "IGNORE"), ("EMAIL_DOMAIN", "MASKED_ALIAS")],
)
def test_a_rule_silences_an_email_until_it_is_deleted(any_engine, kind, effect):
    email = new_email()
    value = email if kind == "EXACT" else email.partition("@")[2]
    any_engine.ingest(any_engine.record(email=email))
    body = {"identifierType": "EMAIL", "matchKind": kind, "value": value.upper(), "rule": effect}
    rule = any_engine.post(RULES, json=body).json()
    assert any_engine.post(RULES, json=body).status_code == 409
    assert any_engine.get(RULES).json()["rules"][-1]["value"] == value
    assert any_engine.ingest(any_engine.record(email=email))[0]["status"] == "CREATED_GUEST"
    assert any_engine.delete(f"{RULES}/{rule['id']}").status_code == 204
    assert any_engine.ingest(any_engine.record(email=email))[0]["status"] != "CREATED_GUEST"


def test_the_newest_records_member_replaces_the_older_whole(any_engine):
    phone, email = new_phone(), new_email()
    newer = any_engine.record(phone=phone, email=alias(), person={}, firstName=" ")
    older = any_engine.record(phone=phone, email=email, person={"a": 1}, firstName="Ursina")
    result, _ = any_engine.ingest(
        newer | {"recordTimestamp": "2026-03-02T10:00:00Z"},
        older | {"recordTimestamp": "2026-03-01T10:00:00Z"},
    )
    profile = any_engine.guest(result["guestId"])["profile"]
    assert profile == {"phone": phone, "email": email, "person": {}, "firstName": "Ursina"}


def test_explain_names_every_absorbed_guest_however_indirectly(any_engine):
    one, two, phone = new_email(), new_email(), new_phone()
    payloads = [{"phone": phone}, {"email": one}, {"email": two}]
    payloads += [{"email": one, "phone": phone}, {"email": two, "phone": phone}]
    a, b, c, _, last = any_engine.ingest(*(any_engine.record(**p) for p in payloads))
    assert last["guestId"] == c["guestId"]
    events = any_engine.get(f"/guests/{c['guestId']}/explain").json()["events"]
    assert [(event["kind"], event["absorbedGuestIds"]) for event in events] == [
        *[("CREATE", [])] * 3,
        ("MERGE", [a["guestId"]]),
        ("MERGE", [b["guestId"]]),
    ]
