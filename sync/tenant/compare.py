"""Compares a version with the roster that the engine holds, slot by slot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from connections.clients.engine import Engine
from connections.clients.engine_answers import Roster, RosterRecord
from connections.clients.errors import RemoteError
from sync.mapping.records import stored_identity
from sync.mapping.versions import Identity, Key, Slot, Version, instant

NOT_IN_ENGINE = "not in the engine"
NOT_IN_APALEO = "no longer in Apaleo"

Payload = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    version: Version
    asked_at: datetime
    roster: Roster | None
    payloads: dict[Slot, Payload] = field(repr=False)
    differences: dict[Slot, str]
    """Names the fields that differ, never their values."""

    @property
    def entries(self) -> dict[Slot, RosterRecord]:
        return entries(self.roster)

    @property
    def engine_version(self) -> str:
        if self.roster is None:
            return ""
        return self.roster.current_version or ""

    @property
    def as_stored(self) -> Version:
        """With the dates that the engine has, which a booking's hash covers."""
        if self.roster is None:
            return self.version
        return replace(self.version, start=self.roster.business_start, end=self.roster.business_end)

    def is_of(self, version: str) -> bool:
        return instant(self.engine_version) == instant(version)

    @property
    def clashes(self) -> bool:
        """Whether the engine holds other people under this version or a later one."""
        stored_at = instant(self.engine_version)
        edited_at = self.version.instant
        if not stored_at or not edited_at or not self.differences:
            return False
        # Records that are only missing from this very version can still be sent.
        if stored_at == edited_at:
            return set(self.differences.values()) != {NOT_IN_ENGINE}
        return stored_at > edited_at


def compare_apart(
    engine: Engine, versions: Sequence[Version]
) -> tuple[dict[Key, Comparison], dict[Key, RemoteError]]:
    """Also returns the error for each object that the engine would not tell about."""
    comparisons = {}
    failures = {}
    remaining = {version.key: version for version in versions}

    # A merge may move a record between the reads of the roster and of its guest. Then read again.
    for _ in range(3):
        asked_at = timezone.now()
        rosters, roster_failures = engine.rosters_apart(remaining)
        payloads, guest_failures = read_payloads(engine, rosters.values())
        failures.update(roster_failures)

        incomplete = {}
        for key, whole_roster in rosters.items():
            version = remaining[key]
            roster = without_erased(whole_roster, version)
            for entry in entries(roster).values():
                if entry.guest_id in guest_failures:
                    failures[key] = guest_failures[entry.guest_id]
            comparisons[key] = compare(version, asked_at, roster, payloads)
            if key not in failures and len(comparisons[key].payloads) < len(entries(roster)):
                incomplete[key] = version
        remaining = incomplete

    for key in failures:
        comparisons.pop(key, None)
    return comparisons, failures


def compare(
    version: Version, asked_at: datetime, roster: Roster | None, by_record: Mapping[str, Payload]
) -> Comparison:
    """Looks at what the hash rule looks at in people, so a difference it allows is none."""
    payloads = {}
    for slot, entry in entries(roster).items():
        if entry.source_record_id in by_record:
            payloads[slot] = by_record[entry.source_record_id]

    in_apaleo = {person.slot: person.identity for person in version.people}
    in_engine = {slot: stored_identity(payload) for slot, payload in payloads.items()}
    differences = {}
    for slot in [*in_apaleo, *entries(roster)]:
        if text := difference(in_apaleo.get(slot), in_engine.get(slot)):
            differences[slot] = text
    comparison = Comparison(version, asked_at, roster, payloads, differences)

    # A booking's dates count too, but they can be sent only under a newer version.
    stored_at = instant(comparison.engine_version)
    is_newer = stored_at and version.instant and stored_at < version.instant
    if is_newer and not differences and comparison.as_stored.hash != version.hash:
        differences.update(dict.fromkeys(in_apaleo, "differs in dates"))
    return comparison


def without_erased(roster: Roster | None, version: Version) -> Roster | None:
    """The version leaves erased people out, so the roster must too."""
    if roster is None or not version.erased_records:
        return roster
    erased = version.erased_records
    kept = [entry for entry in roster.roster if entry.source_record_id not in erased]
    return roster.model_copy(update={"roster": kept})


def read_payloads(
    engine: Engine, rosters: Iterable[Roster | None]
) -> tuple[dict[str, Payload], dict[str, RemoteError]]:
    """The rosters' payloads by record id, and the error for each guest who could not be read.

    Only a guest has exact copies of records, and a regular has thousands. So each guest is read
    once, and only what these rosters name is kept.
    """
    record_ids_by_guest = defaultdict(set)
    for roster in rosters:
        for entry in entries(roster).values():
            if entry.guest_id:
                record_ids_by_guest[entry.guest_id].add(entry.source_record_id)

    def read_guest(guest_id: str) -> dict[str, Payload]:
        records = engine.records(guest_id)
        wanted_ids = record_ids_by_guest[guest_id] & records.keys()
        return {record_id: records[record_id].payload for record_id in wanted_ids}

    answers, failures = engine.each_apart(read_guest, record_ids_by_guest)
    payloads = {}
    for of_guest in answers.values():
        payloads.update(of_guest)
    return payloads, failures


def entries(roster: Roster | None) -> dict[Slot, RosterRecord]:
    if roster is None:
        return {}
    return {Slot(entry.role, entry.position): entry for entry in roster.roster}


def difference(ours: Identity | None, theirs: Identity | None) -> str:
    if ours is None:
        return NOT_IN_APALEO
    if theirs is None:
        return NOT_IN_ENGINE

    fields = [name for name in Identity._fields if getattr(ours, name) != getattr(theirs, name)]
    if not fields:
        return ""
    return "differs in " + ", ".join(fields).replace("_", " ")
