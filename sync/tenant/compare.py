"""Compares a version with the roster that the engine holds, slot by slot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.utils import timezone

from connections.clients.engine import Engine, Entry, Roster, StoredRecord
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
        return (self.roster and self.roster.current_version) or ""

    @property
    def as_stored(self) -> Version:
        """With the dates that the engine has, which a booking's hash covers."""
        roster = self.roster
        return (
            replace(self.version, start=roster.business_start, end=roster.business_end)
            if roster
            else self.version
        )

    def is_of(self, version: str) -> bool:
        return instant(self.engine_version) == instant(version)

    @property
    def clashes(self) -> bool:
        """Whether the engine holds other people under this version or a later one."""
        theirs, ours = instant(self.engine_version), self.version.instant
        if not (theirs and ours and self.differences):
            return False
        return theirs > ours or (theirs == ours and {*self.differences.values()} != {NOT_IN_ENGINE})


def compare_all(engine: Engine, versions: Sequence[Version]) -> dict[Key, Comparison]:
    by_key = {version.key: version for version in versions}
    return engine.each(lambda key: compare(engine, by_key[key]), by_key)


def compare(engine: Engine, version: Version) -> Comparison:
    """Looks at what the hash rule looks at in people, so a difference it allows is none."""
    for _ in range(3):
        asked_at, roster = timezone.now(), engine.roster(*version.key)
        if roster and version.erased_records:
            kept = [e for e in roster.roster if e.source_record_id not in version.erased_records]
            roster = roster.model_copy(update={"roster": kept})
        held = entries(roster)
        records: dict[str, StoredRecord] = {}
        for guest_id in {entry.guest_id for entry in held.values() if entry.guest_id}:
            records |= engine.records(guest_id)
        payloads = payloads_by_slot(roster, records)
        # Otherwise a merge moved a record between the two reads.
        if len(payloads) == len(held):
            break
    ours = {person.slot: person.identity for person in version.people}
    theirs = {slot: stored_identity(payload) for slot, payload in payloads.items()}
    found = {slot: difference(ours.get(slot), theirs.get(slot)) for slot in [*ours, *held]}
    differences = {slot: text for slot, text in found.items() if text}
    comparison = Comparison(version, asked_at, roster, payloads, differences)
    stored_at, edited_at = instant(comparison.engine_version), version.instant
    # Dates that moved under the engine's own version cannot be sent until the next.
    is_newer = stored_at and edited_at and stored_at < edited_at
    if is_newer and not differences and comparison.as_stored.hash != version.hash:
        differences.update(dict.fromkeys(ours, "differs in dates"))
    return comparison


def payloads_by_slot(
    roster: Roster | None, records: Mapping[str, StoredRecord]
) -> dict[Slot, dict[str, Any]]:
    return {
        slot: records[entry.source_record_id].payload
        for slot, entry in entries(roster).items()
        if entry.source_record_id in records
    }


def entries(roster: Roster | None) -> dict[Slot, Entry]:
    return {Slot(entry.role, entry.position): entry for entry in roster.roster} if roster else {}


def difference(ours: Identity | None, theirs: Identity | None) -> str:
    if ours is None:
        return NOT_IN_APALEO
    if theirs is None:
        return NOT_IN_ENGINE
    fields = [name for name, a, b in zip(Identity._fields, ours, theirs, strict=True) if a != b]
    return f"differs in {', '.join(fields).replace('_', ' ')}" if fields else ""
