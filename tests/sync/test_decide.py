"""The decision about one read, as a table. It needs no database and no server."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from connections.clients.engine_answers import Roster
from connections.clients.http import RequestTime
from sync.fetch import Fetched
from sync.mapping.versions import Identity, Key, Person, Slot, Version
from sync.models import ApaleoObject
from sync.submit.decide import Decision, decide
from sync.tenant.compare import Comparison

NOW = datetime(2026, 5, 1, 12, tzinfo=UTC)
STAY, BOOKING, SLOT = Key("reservation", "R-1"), Key("booking", "R"), Slot("PRIMARY_GUEST")


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def version(name, age, key=STAY, end=None):
    people = (Person(SLOT, Identity("", name, "", "", "", "", ""), {}),) if name else ()
    return Version(key, ago(age).isoformat(), people, None, end, {})


def read(found=None, skew=0, **facts):
    return Fetched(STAY, RequestTime(NOW, ago(-skew)), found, **facts)


def new(**fields):
    return ApaleoObject(**fields)


def submitted(sent, **fields):
    claimed = {"claimed_version": sent.modified, "claimed_people": sent.people_hash}
    stored = {"hash": sent.hash, "submitted_version": sent.modified, "submitted_at": ago(50)}
    return new(
        **claimed | stored | {"state": "SUBMITTED", "newest_modified": sent.instant} | fields
    )


def refused(sent, **fields):
    return submitted(sent, hash="", claim=uuid4(), state="REFUSED", read_after=ago(50), **fields)


def deferred(seen, since, **fields):
    fresh = {"fresh_version": seen.modified, "fresh_at": ago(since)}
    return new(state="DEFERRED", newest_modified=seen.instant, **fresh, **fields)


def engine_has(stored, differs=False):
    roster = Roster(currentVersion=stored.modified, roster=[], observations=[])
    return Comparison(stored, NOW, roster, {}, {SLOT: "differs in last name"} if differs else {})


def announced(seconds):
    return {"announced_at": ago(seconds), "read_after": ago(seconds)}


A, LATER_A, OLDER_B = version("A", 100), version("A", 10), version("B", 200)
B, FRESH_B, B_UNDER_A = version("B", 10), version("B", 0), version("B", 100)
RIPE_B, AHEAD_B = version("B", 2), version("B", -30)
BOOKED, MOVED = (version("A", 100, BOOKING, f"2026-06-0{day}T10:00:00Z") for day in (1, 2))
RESPELLED_A = replace(A, modified="2026-05-01T13:58:20+02:00")
UNDATED = replace(A, modified="yesterday")
ERASED = replace(B, people=(), everyone=B.people)

TABLE = {
    "a new object": (new(), read(A), "SEND"),
    "other people": (submitted(A), read(B), "SEND"),
    "the same version": (submitted(A), read(A), "SUBMITTED"),
    "the same instant in another zone": (submitted(A), read(RESPELLED_A), "SUBMITTED"),
    "the same people later": (submitted(A), read(LATER_A), "UNCHANGED"),
    "back to people whose hash was voided": (refused(B_UNDER_A), read(LATER_A), "SEND"),
    "a refused version": (refused(A), read(A), "SEND"),
    "a dismissed version": (refused(A, dismissed_by="ada"), read(A), "STAY_DISMISSED"),
    "the version after a dismissed one": (refused(A, dismissed_by="ada"), read(B), "SEND"),
    "other people under a sent version": (submitted(A), read(B_UNDER_A), "CLASHED"),
    "other dates under a sent version": (submitted(BOOKED), read(MOVED), "REDATED"),
    "another booker under it": (
        submitted(BOOKED),
        read(replace(MOVED, people=B.people)),
        "CLASHED",
    ),
    "an undated version again": (submitted(UNDATED, hash=""), read(UNDATED), "SUBMITTED"),
    "a stale page": (submitted(A), read(OLDER_B), "IGNORE"),
    "a page from before a request": (submitted(A, read_after=ago(-1)), read(OLDER_B), "IGNORE"),
    "Apaleo goes back": (submitted(A, **announced(9)), read(OLDER_B), "FAIL"),
    "Apaleo goes back for a moment": (submitted(A, **announced(1)), read(OLDER_B), "READ_AGAIN"),
    "an edit of this second": (submitted(A), read(FRESH_B), "DEFER"),
    "the same with Date ahead": (submitted(A), read(FRESH_B, skew=120), "DEFER"),
    "an edit that only Date calls fresh": (submitted(A), read(B, skew=-120), "DEFER"),
    "one that has stood": (deferred(AHEAD_B, since=2), read(AHEAD_B), "SEND"),
    "one that has not": (deferred(AHEAD_B, since=1), read(AHEAD_B), "DEFER"),
    "a deferred one in time": (deferred(RIPE_B, 2, **announced(2.1)), read(RIPE_B), "SEND"),
    "announced again since": (deferred(RIPE_B, 2, **announced(0.1)), read(RIPE_B), "READ_AGAIN"),
    "nothing new at once": (submitted(A, **announced(1)), read(A), "READ_AGAIN"),
    "nothing new later": (submitted(A, **announced(9)), read(A), "SUBMITTED"),
    "something new at once": (submitted(A, **announced(1)), read(B), "SEND"),
    "a 404 at once": (new(**announced(1)), read(gone=True), "READ_AGAIN"),
    "a 404 later": (new(**announced(9)), read(gone=True), "GONE"),
    "a failed read": (submitted(A), read(failure="Apaleo answered 500"), "FAIL"),
    "another property": (new(), read(), "ELSEWHERE"),
    "nobody": (submitted(A), read(version("", 10)), "NOBODY"),
    "only erased people": (submitted(A), read(ERASED), "ERASED"),
    "people whom the engine has": (new(), read(LATER_A), engine_has(A), "ADOPT"),
    "an engine that agrees": (submitted(A), read(LATER_A), engine_has(A), "UNCHANGED"),
    "one that agrees in a version unknown here": (
        *(submitted(A), read(LATER_A), engine_has(LATER_A)),
        "ADOPT",
    ),
    "an engine against the hash": (submitted(A), read(LATER_A), engine_has(B, True), "SEND"),
}


@pytest.mark.parametrize("case", TABLE)
def test_a_read_gets_its_decision_and_changes_no_row(case):
    row, *given, decision = TABLE[case]
    before = dict(vars(row))

    assert decide(row, *given) == Decision[decision]
    assert vars(row) == before


def test_the_table_reaches_every_decision():
    assert {case[-1] for case in TABLE.values()} == {decision.name for decision in Decision}
