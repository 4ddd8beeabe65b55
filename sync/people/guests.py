"""A guest as the engine has them, or will have them once the records on their way are stored."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from connections.clients.engine_answers import Profile, StoredRecord
from sync.mapping.versions import Key, Slot
from sync.people.contacts import Identifier
from sync.people.details import Details
from sync.people.entries import Entry, entry_of_record
from sync.people.evidence import Relation
from sync.people.external_ids import from_identifier
from sync.people.homes import Home
from sync.people.same import Aspect, Verdict, compare, is_someone_else

# Among more people than this, such as on the desk's email, a name proves nothing.
CROWD = 50


class Guest:
    def __init__(self, guest_id: str = "") -> None:
        self.id = guest_id
        """Empty until the engine has answered for a new guest."""
        self.unread_ids = {guest_id} - {""}
        """Guests in the engine whose records have not been read."""
        self.merged_into: Guest | None = None

        self.stored_counts: dict[str, int] = {}
        """The records of each of its guests in the engine."""
        self.expected_records = 0
        """What it has once the batch before this one is stored."""
        self.new_records = 0
        self.record_ids: set[str] = set()

        # What lookups showed. It stands in for the records until those are read.
        self.has_profile = False
        self.profiles: list[Details] = []
        self.document_hashes: set[str] = set()

        self.from_other_sources: list[Details] = []
        self.entries_by_object: dict[Key, dict[tuple[datetime | None, Slot], Entry]] = {}
        # These two have one entry for many that say the same, so that a regular costs no more
        # to compare than anyone else.
        self.entries_by_details: dict[Details, dict[Key, Entry]] = defaultdict(dict)
        self.entries_by_booking: dict[str, dict[tuple[Details, str], Entry]] = {}

        self.contacts: set[Identifier] = set()
        """Those that its records carry."""
        self.withheld: set[Identifier] = set()
        self.external_ids: dict[str, None] = {}
        self.homes: set[Home] = set()

    @property
    def current(self) -> "Guest":
        guest = self
        while guest.merged_into:
            guest = guest.merged_into
        return guest

    @property
    def earlier_records(self) -> int:
        return max(sum(self.stored_counts.values()), self.expected_records)

    @property
    def record_count(self) -> int:
        return self.earlier_records + self.new_records

    def note_id(self, answered: str | None) -> None:
        self.current.id = answered or self.current.id

    def add_profile(self, profile: Profile) -> None:
        self.has_profile = True
        self.stored_counts[profile.id] = profile.record_count
        details = Details.of_payload(profile.profile)
        if details not in self.profiles:
            self.profiles.append(details)
        self.add_home(details)

        for identifier in profile.identifiers:
            if identifier.type == "ID_DOCUMENT":
                self.document_hashes.add(identifier.value)
            elif external_id := from_identifier(identifier.type, identifier.value):
                self.external_ids[external_id] = None

    def add_record(self, record: StoredRecord) -> None:
        if entry := entry_of_record(record):
            self.add_entry(entry)
            return
        details = Details.of_payload(record.payload)
        self.record_ids.add(record.id)
        self.from_other_sources.append(details)
        self.add_home(details)

    def add_entry(self, entry: Entry) -> None:
        details = entry.details
        on_object = self.entries_by_object.setdefault(entry.key, {})
        # A roster's copy of a record lacks the document, so it must not replace the record.
        known = on_object.get((entry.version, entry.slot))
        if known is None or not known.details.document:
            on_object[entry.version, entry.slot] = entry
        on_booking = self.entries_by_booking.setdefault(entry.booking_id, {})
        on_booking[details, entry.key.type] = entry
        known = self.entries_by_details[details].get(entry.key)
        if known is None or entry.is_later_than(known):
            self.entries_by_details[details][entry.key] = entry

        self.contacts |= entry.own_contacts
        self.withheld |= entry.withheld
        self.add_home(details)
        if entry.source_record_id:
            self.record_ids.add(entry.source_record_id)
        if entry.external_id:
            self.external_ids[entry.external_id] = None

    def add_home(self, details: Details) -> None:
        if details.home:
            self.homes.add(details.home)

    def absorb(self, other: "Guest") -> None:
        self.stored_counts |= other.stored_counts
        self.expected_records += other.expected_records
        self.new_records += other.new_records

        self.id = self.id or other.id
        self.learn_from(other)
        other.merged_into = self

    def learn_from(self, other: "Guest") -> None:
        for entry in other.entries():
            self.add_entry(entry)
        if other.unread_ids:
            self.profiles += [one for one in other.profiles if one not in self.profiles]
        self.from_other_sources += other.from_other_sources
        self.unread_ids |= other.unread_ids
        self.record_ids |= other.record_ids
        self.document_hashes |= other.document_hashes
        self.external_ids |= other.external_ids
        self.homes |= other.homes

    def entries(self) -> Iterator[Entry]:
        for on_object in self.entries_by_object.values():
            yield from on_object.values()

    def entries_of(self, key: Key) -> Collection[Entry]:
        return self.entries_by_object.get(key, {}).values()

    def entries_on(self, booking_id: str) -> Iterable[Entry]:
        """Of several that say the same, one."""
        return self.entries_by_booking.get(booking_id, {}).values()

    @property
    def descriptions(self) -> list[Details]:
        """Each distinct thing that is said of who this is."""
        said = [details for details in self.entries_by_details if not self.is_taken_back(details)]
        said += self.from_other_sources
        if self.unread_ids:
            said += self.profiles
        return [details for details in said if details.is_named]

    def is_taken_back(self, details: Details) -> bool:
        """Once "Daniel" is corrected to Daniela wherever it stood, her brother must not fit her."""
        for key, entry in self.entries_by_details[details].items():
            later = [other for other in self.entries_of(key) if other.is_later_than(entry)]
            if not later or not all(is_someone_else(details, other.details) for other in later):
                return False
        return True

    def compare(self, entry: Entry, otherwise: Relation = Relation.CONTACT) -> Verdict:
        """Whether the entry is this guest, by what is known of the guest so far."""
        relations = dict.fromkeys(self.descriptions, otherwise)
        # A guest with no named entry, such as a newsletter address, fits anyone.
        if not relations:
            return Verdict(None)

        on_object = self.entries_of(entry.key)
        if any(entry.is_beside(known) and known.details.is_named for known in on_object):
            # Another name or birth date tells the desk more than that they share a room.
            return Verdict(compare(entry.details, relations).difference or Aspect.SAME_ROOM)

        for known in [*self.entries_on(entry.booking_id), *on_object]:
            if known.details in relations:
                relations[known.details] = max(relations[known.details], entry.relation_to(known))
        borrowed = {one.value for one in (self.withheld | entry.withheld) - self.contacts}
        return compare(entry.details, relations, borrowed)

    def has_surname_of(self, details: Details) -> bool:
        return any(own.name.surnames == details.name.surnames for own in self.descriptions)

    def shares_a_room_with(self, other: "Guest") -> bool:
        for key in self.entries_by_object.keys() & other.entries_by_object.keys():
            for entry in other.entries_of(key):
                if any(entry.is_beside(known) for known in self.entries_of(key)):
                    return True
        return False

    def find_conflict(self, other: "Guest", bridge: Entry) -> Aspect | None:
        """Why two guests who both fit the bridge are still two people.

        "A. Keller" fits Anna and Arno, and a record with a contact of each would make them one.
        What only one side objects to, such as a mistyped birth date, the bridge has put right.
        """
        if self.shares_a_room_with(other):
            return Aspect.SAME_ROOM
        return other.objection_to(self, bridge) and self.objection_to(other, bridge)

    def objection_to(self, other: "Guest", bridge: Entry) -> Aspect | None:
        ours = dict.fromkeys([*self.descriptions, bridge.details], Relation.CONTACT)
        for theirs in other.descriptions:
            if theirs not in ours and (verdict := compare(theirs, ours)).is_contradicted:
                return verdict.difference
        return None
