"""HTTP only, so these also run against a real engine: see the `any_engine` fixture."""

import pytest

from .callers import new_email, new_phone

MATCHING = "/config/matching"


@pytest.fixture
def set_threshold(any_engine):
    before = any_engine.get(MATCHING).json()
    yield lambda value: any_engine.put(MATCHING, json=before | {"reviewThreshold": value})
    any_engine.put(MATCHING, json=before).raise_for_status()


def sharing(engine, count, **payload):
    return engine.ingest(*(engine.record(**payload) for _ in range(count)))


def test_a_higher_threshold_keeps_a_regular_whole(any_engine, set_threshold):
    assert set_threshold(12).json()["reviewThreshold"] == 12
    results = sharing(any_engine, 13, email=new_email())
    assert [r["status"] for r in results[11:]] == ["ATTACHED", "CREATED_GUEST"]


def test_the_thresholds_are_set_as_a_whole_and_in_range(any_engine, set_threshold):
    assert any_engine.put(MATCHING, json={"reviewThreshold": 50}).status_code == 400
    assert set_threshold(0).status_code == 400
    assert any_engine.get(MATCHING).json()["reviewThreshold"] == 10


def test_past_the_threshold_every_earlier_guest_gets_a_review(any_engine):
    email = new_email()
    *earlier, last = sharing(any_engine, 35, email=email)
    reviews = any_engine.reviews_of(last)
    assert sorted(r["candidateGuestId"] for r in reviews) == sorted({r["guestId"] for r in earlier})
    assert {r["reason"] for r in reviews} == {"identifier shared by 35 records (threshold 10)"}
    assert reviews[0]["identifier"] == {"type": "EMAIL", "value": email}
    assert reviews[0]["matcherName"] == "deterministic-identifier-v1"


def test_a_guest_matched_by_another_identifier_needs_no_review(any_engine):
    email, phone = new_email(), new_phone()
    sharing(any_engine, 9, email=email)
    _, last = sharing(any_engine, 2, email=email, phone=phone)
    assert (last["status"], last["pendingReviewIds"]) == ("ATTACHED", [])


def test_the_queue_has_a_total_and_pages_that_skip_nothing(any_engine):
    before = any_engine.get("/match-reviews?limit=1").json()["total"]
    results = sharing(any_engine, 13, email=new_email())
    first = any_engine.get("/match-reviews?limit=2").json()
    assert (first["total"], len(first["reviews"])) == (before + 6, 2)
    any_engine.post(f"/match-reviews/{first['reviews'][1]['id']}", json={"decision": "REJECT"})
    rest = any_engine.reviews(cursor=first["nextCursor"])
    ids = [review["id"] for review in first["reviews"] + rest]
    assert len(ids) == len(set(ids)) == before + 6
    assert {id for result in results for id in result["pendingReviewIds"]} <= set(ids)
    assert any_engine.get("/match-reviews?limit=201").status_code == 400


def test_an_unmerge_and_a_rejection_leave_do_not_merge_rules(any_engine):
    def rules_of(result):
        rules = any_engine.get("/negative-rules?limit=200").json()["rules"]
        record_id = result["sourceRecordId"]
        return [rule["origin"] for rule in rules if record_id in (rule["recordA"], rule["recordB"])]

    *_, unmerged = sharing(any_engine, 3, email=new_email())
    detached = {"sourceRecordIds": [unmerged["sourceRecordId"]]}
    any_engine.post(f"/guests/{unmerged['guestId']}/unmerge", json=detached).raise_for_status()
    assert rules_of(unmerged) == ["UNMERGE"] * 2

    *_, rejected = sharing(any_engine, 11, email=new_email())
    [review] = rejected["pendingReviewIds"]
    any_engine.post(f"/match-reviews/{review}", json={"decision": "REJECT"}).raise_for_status()
    assert rules_of(rejected) == ["REVIEW_REJECT"] * 10
