"""A guest as the engine has them, or will have them once the records on their way are stored."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from connections.clients.engine_answers import Profile
from sync.mapping.versions import Key, Slot
from sync.people.contacts import Identifier
from sync.people.details import Details
from sync.people.same import Aspect, Relation, Verdict, compare, compare_with_all


@dataclass(frozen=True, repr=False)
class Entry:
    """A person in one slot of one version."""

    details: Details
    booking_id: str
    key: Key
    version: datetime | None
    slot: Slot
    external_id: str = ""
    source_record_id: str = ""
    withheld: frozenset[Identifier] = frozenset()
    """The contacts that a stored record has under `person.withheld`."""

    def is_beside(self, other: "Entry") -> bool:
        """Two slots of one version are two people, even under one name."""
        is_same_version = (self.key, self.version) == (other.key, other.version)
        return is_same_version and self.slot != other.slot

    def relation_to(self, other: "Entry") -> Relation:
        if self.key == other.key:
            return Relation.SAME_OBJECT
        if self.booking_id != other.booking_id:
            return Relation.ELSEWHERE
        if self.key.type == other.key.type:
            return Relation.OTHER_ROOM
        return Relation.BOOKER_AND_GUEST


class Guest:
    def __init__(self, guest_id: str = "") -> None:
        self.id = guest_id
        """Empty until the engine has answered for a new guest."""
        self.descriptions: dict[Details, None] = {}
        """Each distinct named entry, in the order in which they became known."""
        self.entries_by_booking: dict[str, list[Entry]] = defaultdict(list)
        self.documents: set[str] = set()
        """The hashes of the id documents."""
        self.unread_ids = {guest_id} - {""}
        """Guests in the engine whose records have not been read."""
        self.has_profile = False
        self.earlier_records = 0
        """How many records the guest had before this batch."""
        self.new_records = 0
        self.merged_into: Guest | None = None

    @property
    def current(self) -> "Guest":
        guest = self
        while guest.merged_into:
            guest = guest.merged_into
        return guest

    @property
    def record_count(self) -> int:
        return self.earlier_records + self.new_records

    def note_id(self, answered: str | None) -> None:
        self.current.id = answered or self.current.id

    def add_profile(self, profile: Profile) -> None:
        self.has_profile = True
        self.add_description(Details.of_payload(profile.profile))
        self.earlier_records = max(self.earlier_records, profile.record_count)
        for identifier in profile.identifiers:
            if identifier.type == "ID_DOCUMENT":
                self.documents.add(identifier.value)

    def add_description(self, details: Details) -> None:
        if details.is_named:
            self.descriptions[details] = None

    def add_entry(self, entry: Entry) -> None:
        self.add_description(entry.details)
        self.entries_by_booking[entry.booking_id].append(entry)

    def absorb(self, other: "Guest") -> None:
        if self.id and other.id:
            self.earlier_records += other.earlier_records
        else:
            # A lookup may have found the very guest whom the last batch is still creating.
            self.earlier_records = max(self.earlier_records, other.earlier_records)
        self.new_records += other.new_records

        self.id = self.id or other.id
        self.descriptions.update(other.descriptions)
        for booking_id, entries in other.entries_by_booking.items():
            self.entries_by_booking[booking_id] += entries
        self.documents |= other.documents
        self.unread_ids |= other.unread_ids
        other.merged_into = self

    def entries_on(self, booking_id: str) -> list[Entry]:
        return self.entries_by_booking.get(booking_id, [])

    def compare(self, entry: Entry) -> Verdict:
        """Whether the entry is this guest, by what is known of the guest so far."""
        relations = dict.fromkeys(self.descriptions, Relation.ELSEWHERE)
        for known in self.entries_on(entry.booking_id):
            if entry.is_beside(known) and known.details.is_named:
                return Verdict(self.difference_in_one_room(entry))
            if known.details.is_named:
                relations[known.details] = max(relations[known.details], entry.relation_to(known))
        # A guest with no named entry, such as a newsletter address, fits anyone.
        if not relations:
            return Verdict(None)
        return compare_with_all(entry.details, relations)

    def difference_in_one_room(self, entry: Entry) -> Aspect:
        """Another name or birth date tells the desk more than that they share a room."""
        elsewhere = dict.fromkeys(self.descriptions, Relation.ELSEWHERE)
        return compare_with_all(entry.details, elsewhere).difference or Aspect.SAME_ROOM

    def shares_a_room_with(self, other: "Guest", booking_id: str) -> bool:
        for entry in other.entries_on(booking_id):
            if any(entry.is_beside(known) for known in self.entries_on(booking_id)):
                return True
        return False

    def find_conflict(self, other: "Guest", bridge: Entry) -> Aspect | None:
        """Why two guests who both fit the bridge are still two people.

        "A. Keller" fits Anna and Arno, and a record with a contact of each would make them one.
        """
        if self.shares_a_room_with(other, bridge.booking_id):
            return Aspect.SAME_ROOM

        confirmed = self.compare(bridge).confirmed & other.compare(bridge).confirmed
        for theirs in other.descriptions:
            if theirs in self.descriptions:
                continue
            for ours in self.descriptions:
                if difference := compare(ours, theirs).contradicts_beyond(confirmed):
                    return difference
        return None
