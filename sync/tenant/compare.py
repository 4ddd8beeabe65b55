"""Compares a version with the roster that the engine holds, slot by slot."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from connections.clients.engine import Engine
from connections.clients.engine_answers import Entry, Roster, StoredRecord
from sync.mapping.records import stored_identity
from sync.mapping.versions import Identity, Key, Slot, Version, instant

NOT_IN_ENGINE = "not in the engine"
NOT_IN_APALEO = "no longer in Apaleo"


@dataclass(frozen=True)
class Comparison:
    version: Version
    asked_at: datetime
    roster: Roster | None
    payloads: dict[Slot, dict[str, Any]] = field(repr=False)
    differences: dict[Slot, str]
    """Names the fields that differ, never their values."""

    @property
    def entries(self) -> dict[Slot, Entry]:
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


def compare_all(engine: Engine, versions: Sequence[Version]) -> dict[Key, Comparison]:
    by_key = {version.key: version for version in versions}
    return engine.each(lambda key: compare(engine, by_key[key]), by_key)


def compare(engine: Engine, version: Version) -> Comparison:
    """Looks at what the hash rule looks at in people, so a difference it allows is none."""
    # A merge may move a record between the reads of the roster and of its guest. Then read again.
    for _ in range(3):
        asked_at = timezone.now()
        roster = read_roster(engine, version)
        payloads = read_payloads(engine, roster)
        if len(payloads) == len(entries(roster)):
            break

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


def read_roster(engine: Engine, version: Version) -> Roster | None:
    """Without the records of erased people, which the version leaves out too."""
    roster = engine.roster(*version.key)
    if roster is None or not version.erased_records:
        return roster
    erased = version.erased_records
    kept = [entry for entry in roster.roster if entry.source_record_id not in erased]
    return roster.model_copy(update={"roster": kept})


def read_payloads(engine: Engine, roster: Roster | None) -> dict[Slot, dict[str, Any]]:
    """A roster has no exact copy of a record. Only the record's guest does."""
    guest_ids = {entry.guest_id for entry in entries(roster).values() if entry.guest_id}
    records: dict[str, StoredRecord] = {}
    for guest_id in guest_ids:
        records.update(engine.records(guest_id))

    payloads = {}
    for slot, entry in entries(roster).items():
        if entry.source_record_id in records:
            payloads[slot] = records[entry.source_record_id].payload
    return payloads


def entries(roster: Roster | None) -> dict[Slot, Entry]:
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
