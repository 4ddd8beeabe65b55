"""An entry is one person in one slot of one version, as Apaleo or the engine has them."""

from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings

from connections.clients.engine_answers import Roster, StoredRecord
from sync.mapping.documents import Document, trimmed
from sync.mapping.records import parse_key, stored_booking_id, stored_withheld
from sync.mapping.versions import Key, Slot, Version, instant
from sync.people.contacts import Identifier
from sync.people.details import Details
from sync.people.evidence import Relation


@dataclass(frozen=True, repr=False, eq=False)
class Entry:
    details: Details
    booking_id: str
    key: Key
    version: datetime | None
    slot: Slot
    external_id: str = ""
    source_record_id: str = ""
    withheld: set[Identifier] = field(default_factory=set)
    """The contacts that its record goes without."""

    @property
    def own_contacts(self) -> set[Identifier]:
        contacts = {contact.identifier for contact in self.details.contacts if contact.identifies}
        return contacts - self.withheld

    def is_beside(self, other: "Entry") -> bool:
        """Two slots of one version are two people, even under one name."""
        return self.slot != other.slot and self.key == other.key and self.version == other.version

    def is_later_than(self, other: "Entry") -> bool:
        return bool(self.version and other.version and self.version > other.version)

    def relation_to(self, other: "Entry") -> Relation:
        """Of two entries on one booking."""
        if self.key == other.key:
            return Relation.SAME_OBJECT
        if self.key.type == other.key.type:
            return Relation.OTHER_ROOM
        return Relation.BOOKER_AND_GUEST


def entries_of(version: Version) -> list[Entry]:
    entries = []
    for person in version.people:
        details = Details.of(person)
        entries.append(
            Entry(details, version.booking_group, version.key, version.instant, person.slot)
        )
    return entries


def entries_of_roster(key: Key, roster: Roster | None) -> list[tuple[Entry, str]]:
    """Everyone who was on any version of the object, each with the id of their guest."""
    entries = []
    for seen in roster.observations if roster else []:
        slot = Slot(seen.role, seen.position)
        entry = stored_entry(key, slot, seen.object_version, seen.source_record_id, seen.extracted)
        if seen.guest_id:
            entries.append((entry, seen.guest_id))
    return entries


def entry_of_record(record: StoredRecord) -> Entry | None:
    """None for a record of another source system."""
    place = parse_key(record.external_key)
    if place is None or record.source_system != settings.ENGINE_SOURCE_SYSTEM:
        return None
    return stored_entry(*place, record.id, record.payload)


def stored_entry(key: Key, slot: Slot, modified: str, record_id: str, payload: Document) -> Entry:
    details = Details.of_payload(payload)
    withheld_kinds = stored_withheld(payload)
    withheld = [contact for contact in details.contacts if contact.kind in withheld_kinds]
    return Entry(
        details,
        stored_booking_id(key, payload),
        key,
        instant(modified),
        slot,
        external_id=trimmed(payload.get("externalGuestId")),
        source_record_id=record_id,
        withheld={contact.identifier for contact in withheld},
    )
