"""HTTP only, so these also run against a real engine: see the `any_engine` fixture."""

import uuid

from .callers import new_email, new_phone


def statuses(engine, *payloads):
    return [r["status"] for r in engine.ingest(*(engine.record(**p) for p in payloads))]


def test_one_shared_identifier_joins_people_whatever_their_names(any_engine):
    email, phone, paper = new_email(), new_phone(), {"type": "IdNumber", "number": new_email()}
    for first, second in (
        ({"email": email}, {"email": email.upper()}),
        ({"phone": phone}, {"phone": f"{phone[:3]} {phone[3:]}"}),
        ({"idDocument": paper}, {"idDocument": paper}),
    ):
        found = statuses(any_engine, first | {"lastName": "Amsel"}, second | {"lastName": "Zeisig"})
        assert found == ["CREATED_GUEST", "ATTACHED"]


def test_a_name_or_a_phone_without_a_plus_joins_nobody(any_engine):
    person = {"lastName": uuid.uuid4().hex, "phone": "0" + new_phone()[3:]}
    assert statuses(any_engine, person, person) == ["CREATED_GUEST"] * 2


def test_the_eleventh_record_with_one_identifier_queues_reviews(any_engine):
    email = new_email()
    results = any_engine.ingest(*(any_engine.record(email=email) for _ in range(12)))
    assert [r["status"] for r in results[9:]] == ["ATTACHED", "CREATED_GUEST", "CREATED_GUEST"]
    assert [len(r["pendingReviewIds"]) for r in results[9:]] == [0, 1, 2]


def test_a_record_with_both_identifiers_merges_two_guests(any_engine):
    email, phone = new_email(), new_phone()
    records = [any_engine.on_object(phone=phone), any_engine.record(email=email)]
    _, by_email, both = any_engine.ingest(*records, any_engine.record(email=email, phone=phone))
    assert (both["status"], both["guestId"]) == ("MERGED", by_email["guestId"])
    assert {r["guestId"] for r in any_engine.ingest(*records)} == {both["guestId"]}
    assert any_engine.source_object().json()["roster"][0]["guestId"] == both["guestId"]
    assert any_engine.guest(both["guestId"])["recordCount"] == 3


def test_a_partial_unmerge_shows_only_in_the_count_the_time_and_the_roster(any_engine):
    email = new_email()
    stays, leaves = any_engine.ingest(
        any_engine.record(email=email), any_engine.on_object(email=email)
    )
    before = any_engine.guest(stays["guestId"])
    outcome = any_engine.unmerge(stays["guestId"], leaves).json()
    after = any_engine.guest(outcome["remainingGuestId"])
    assert {name for name in after if after[name] != before[name]} == {"recordCount", "updatedAt"}
    owner = any_engine.source_object().json()["roster"][0]["guestId"]
    assert owner == outcome["detachedRecords"][0]["guestId"] != stays["guestId"]


def test_records_detached_together_are_matched_again(any_engine):
    email = new_email()
    results = any_engine.ingest(*(any_engine.record(email=email) for _ in range(3)))
    outcome = any_engine.unmerge(results[0]["guestId"], *results[1:]).json()
    assert len({record["guestId"] for record in outcome["detachedRecords"]}) == 1


def test_a_new_record_does_not_undo_an_unmerge(any_engine):
    email = new_email()
    first, second = any_engine.ingest(
        any_engine.record(email=email), any_engine.record(email=email)
    )
    any_engine.unmerge(first["guestId"], second)
    (third,) = any_engine.ingest(any_engine.record(email=email))
    assert (third["status"], len(third["pendingReviewIds"])) == ("ATTACHED", 1)


def test_confirmed_lookalikes_can_be_split(any_engine):
    person = {"firstName": "Ursina", "lastName": uuid.uuid4().hex, "birthdate": "1971-02-03"}
    first, second = any_engine.ingest(any_engine.record(**person), any_engine.record(**person))
    for review in second["pendingReviewIds"]:
        any_engine.post(f"/match-reviews/{review}", json={"decision": "CONFIRM"})
    outcome = any_engine.unmerge(first["guestId"], first, second).json()
    assert outcome["remainingGuestId"] is None
    assert len({record["guestId"] for record in outcome["detachedRecords"]}) == 2


def test_an_unmerge_needs_records_of_a_guest_that_has_several(any_engine):
    one, other = any_engine.ingest(any_engine.record(), any_engine.record())
    assert any_engine.unmerge(one["guestId"], one).status_code == 400
    assert any_engine.unmerge(one["guestId"], other).status_code == 400


def test_an_id_that_the_tenant_never_had_is_a_404(any_engine):
    assert any_engine.get(f"/guests/{uuid.uuid4()}").status_code == 404
    assert any_engine.get("/guests/not-a-uuid").status_code == 400
