"""HTTP only, so these also run against a real engine: see the `any_engine` fixture."""

import json

import pytest

from .callers import VERSION, new_email, new_phone

JSON = {"Content-Type": "application/json"}


def outcome(result):
    return result["problem"]["type"].rpartition("/")[2] if result["problem"] else result["status"]


def test_a_bad_key_is_a_401(any_engine):
    assert any_engine.get("/config/matching").json()["reviewThreshold"] == 10
    assert any_engine.get("/config/matching", headers={"X-API-Key": "wrong"}).status_code == 401


def test_a_source_system_registers_once(any_engine):
    for code, status in ((any_engine.source, 409), ("Upper Case", 400)):
        response = any_engine.post("/source-systems", json={"code": code, "name": "Again"})
        assert response.status_code == status


def test_the_first_write_stands(any_engine):
    first, second = any_engine.ingest(
        any_engine.record("key", lastName=" First "), any_engine.record("key", lastName="Second")
    )
    assert second == first | {"status": "DUPLICATE_IGNORED"}
    (stored,) = any_engine.get(f"/guests/{first['guestId']}/records").json()["records"]
    assert (stored["id"], stored["payload"]) == (first["sourceRecordId"], {"lastName": " First "})


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"sourceSystem": "never-registered"}, "invalid-record"),
        ({"recordTimestamp": "garbage"}, "invalid-record"),
        ({"recordTimestamp": "2026-03-01T10:00:00"}, "invalid-record"),
        ({"recordTimestamp": "2026-03-01T10:00:00.1234567+01:00"}, "CREATED_GUEST"),
        ({"recordTimestamp": "0001-01-01T00:00:00Z"}, "CREATED_GUEST"),
        ({"externalKey": " "}, "invalid-record"),
        ({"externalKey": "a\0b"}, "internal-error"),
        ({"payload": None}, "invalid-record"),
        ({"payload": {}}, "CREATED_GUEST"),
        ({"payload": {"person": {"note": "a\0b"}}}, "internal-error"),
        ({"payload": {"email": 5}}, "internal-error"),
        ({"payload": {"email": None}}, "CREATED_GUEST"),
        ({"payload": {"phone": 5}}, "CREATED_GUEST"),
        ({"payload": {"firstName": 5, "lastName": ["x"]}}, "CREATED_GUEST"),
        ({"payload": {"birthdate": "garbage"}}, "CREATED_GUEST"),
        ({"payload": {"lastName": "a\ud800b"}}, "CREATED_GUEST"),
    ],
)
def test_each_record_succeeds_or_fails_alone(any_engine, members, expected):
    odd, good = any_engine.ingest(any_engine.record() | members, any_engine.record(lastName="Good"))
    assert (outcome(odd), outcome(good)) == (expected, "CREATED_GUEST")
    assert (odd["guestId"] is None) == (odd["status"] == "ERROR")


def test_a_malformed_batch_fails_as_a_whole(any_engine):
    for records in ([], [any_engine.record()] * 1001, [any_engine.record(amount=float("nan"))]):
        assert any_engine.post("/records", json.dumps(records), headers=JSON).status_code == 400


def test_a_bad_record_outside_an_array_fails_the_request(any_engine):
    for members, status in (({"recordTimestamp": "x"}, 400), ({"payload": {"email": 5}}, 500)):
        assert any_engine.post("/records", json=any_engine.record() | members).status_code == status


def test_over_five_mebibytes_is_a_413(any_engine):
    record = any_engine.record(note="x" * 5 * 1024 * 1024)
    assert any_engine.post("/records", json=[record]).status_code == 413


@pytest.mark.parametrize(
    ("poor", "flagged"),
    [
        ({}, False),
        ({"email": "nobody"}, True),
        ({"phone": "079 1"}, True),
        ({"birthdate": "x"}, True),
    ],
)
def test_poor_values_are_stored_and_flagged(any_engine, poor, flagged):
    record = any_engine.record(**{"email": new_email(), "phone": new_phone(), **poor})
    (result,) = any_engine.ingest(record)
    assert (result["status"], result["needsReview"]) == ("CREATED_GUEST", flagged)


def test_an_unreadable_version_joins_no_roster(any_engine):
    (result,) = any_engine.ingest(any_engine.on_object("garbage", email=new_email()))
    assert (result["status"], result["needsReview"]) == ("CREATED_GUEST", True)
    assert any_engine.source_object().status_code == 404


def test_the_roster_is_every_record_at_the_newest_instant(any_engine):
    newest, same_instant, _ = any_engine.ingest(
        any_engine.on_object("2026-10-25T02:10:00+01:00", lastName="Newest"),
        any_engine.on_object("2026-10-25T01:10:00Z", position=1, lastName="Same"),
        any_engine.on_object("2026-10-25T02:50:00+02:00", position=0, lastName="Older"),
    )
    found = any_engine.source_object().json()
    assert found["currentVersion"] == "2026-10-25T01:10:00Z"
    assert {(entry["position"], entry["sourceRecordId"]) for entry in found["roster"]} == {
        (None, newest["sourceRecordId"]),
        (1, same_instant["sourceRecordId"]),
    }
    assert len(found["observations"]) == 3


def test_observations_are_normalised_and_have_no_document(any_engine):
    email = new_email()
    paper = {"type": "IdNumber", "number": email}
    record = any_engine.on_object(email=f" {email.upper()}", idDocument=paper, person={"a": 1})
    any_engine.ingest(record | {"recordTimestamp": VERSION})
    (observation,) = any_engine.source_object().json()["observations"]
    assert observation["extracted"] == {"email": email, "person": {"a": 1}}
    assert observation["recordTimestamp"] == "2026-03-01T09:00:00Z"
