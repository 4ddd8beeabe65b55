"""Everyone who is or was on one booking, indexed so that a group of hundreds stays cheap."""

from collections import defaultdict
from collections.abc import Hashable

from sync.mapping.versions import BOOKING, RESERVATION, Key
from sync.people.details import Details
from sync.people.entries import Entry
from sync.people.guests import CROWD, Guest

Seat = tuple[Entry, Guest]


class Booking:
    def __init__(self) -> None:
        self.is_whole = False
        """Whether all its records in the engine are known here."""
        self.is_crowd = False
        """It has so many rooms that only those of this batch were read."""
        self.seats: dict[Hashable, list[Seat]] = defaultdict(list)
        """Under each thing by which another entry of the same person might find them."""
        self.guests_by_external_id: dict[str, list[Guest]] = defaultdict(list)
        self.rooms_by_name: dict[str, set[Key]] = defaultdict(set)
        self.coming: dict[Key, list[Entry]] = {}
        """The versions in this batch, also before they are planned."""

    def expect(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.coming[entry.key] = entries
            self.note_room(entry)

    def add(self, entry: Entry, guest: Guest) -> None:
        details = entry.details
        headings: list[Hashable] = [entry.key, (entry.key, entry.slot)]
        if details.is_named:
            headings += [details, *details.clues, *details.contacts]
        for heading in headings:
            self.seats[heading].append((entry, guest))

        self.note_room(entry)
        if entry.external_id:
            holders = self.guests_by_external_id[entry.external_id]
            holders += [] if guest in holders else [guest]

    def note_room(self, entry: Entry) -> None:
        if entry.details.is_named and entry.key.type == RESERVATION:
            self.rooms_by_name[entry.details.plain_name].add(entry.key)

    def near(self, entry: Entry) -> list[Seat]:
        """Those who could be this person. What a crowd of them has in common is passed over."""
        booker = Key(BOOKING, entry.booking_id)
        seats = self.seats[entry.key, entry.slot][-CROWD:] + self.seats[booker][-CROWD:]
        for heading in (entry.details, entry.key, *sorted(entry.details.clues)):
            if len(self.seats[heading]) <= CROWD:
                seats += self.seats[heading]

        near = []
        for other, guest in dict.fromkeys(seats):
            if entry.details.may_be(other.details) and not entry.is_beside(other):
                near.append((other, guest.current))
        return near

    def newest(self, key: Key, before: Entry | None = None) -> list[Seat]:
        """The people on the object's last version, or on the last before that entry."""
        seats = [seat for seat in self.seats[key] if not before or before.is_later_than(seat[0])]
        versions = [entry.version for entry, _ in seats if entry.version]
        last = max(versions, default=None)
        return [(entry, guest.current) for entry, guest in seats if entry.version == last]

    def present_entries(self, key: Key) -> list[Entry]:
        return self.coming.get(key) or [entry for entry, _ in self.newest(key)]

    def is_on_several_rooms(self, entry: Entry) -> bool:
        """A group's rooms bear the booker's name until the travellers are known."""
        rooms = self.rooms_by_name[entry.details.plain_name]
        return entry.key.type == RESERVATION and len(rooms) > 1

    def may_lend_its_name(self, guest: Guest, entry: Entry) -> bool:
        """Whether the room may bear this guest's name without being this guest's."""
        if self.is_crowd and entry.key.type == RESERVATION:
            has_other_records = guest.record_count > len(guest.entries_of(entry.key))
            return self.is_on_several_rooms(entry) or has_other_records
        return self.is_on_several_rooms(entry)

    def has_room_named(self, details: Details) -> bool:
        return self.is_crowd or bool(self.rooms_by_name[details.plain_name])
