"""Gathers one person's records in the engine, also where they are spread over several guests.

Records from before `externalGuestId` joined only by a contact, so a booker and the guest on her
reservation, or two versions of a child, could be guests of their own.
"""

from collections import defaultdict
from collections.abc import Collection

from connections.access import Clients
from connections.clients.engine_answers import StoredRecord
from sync.mapping.documents import trimmed
from sync.mapping.records import stored_withheld
from sync.mapping.versions import BOOKING, Key
from sync.models import ApaleoObject
from sync.people.contacts import Identifier, contacts_of_payload
from sync.people.directory import add_record, entries_of_roster, entry_of_record
from sync.people.guests import Entry, Guest
from sync.people.same import Aspect, Relation, compare_with_all

WHOLE_NAME = {Aspect.FIRST_NAME, Aspect.SURNAME}


class Gathering:
    def __init__(self, clients: Clients) -> None:
        self.clients = clients
        self.person = Guest()
        self.guest_ids: set[str] = set()
        self.records: dict[str, tuple[Entry, str]] = {}
        """By source record id, each with the id of the guest that has it."""
        self.contacts: set[Identifier] = set()
        """Those that the person's records carry."""
        self.on_bookings: dict[str, list[tuple[Entry, str]]] = {}
        """Everyone who was ever on one of the person's bookings."""
        self.external_ids: set[str] = set()
        self.bookings_without_id: set[str] = set()

    def gather(self, guest_id: str) -> None:
        self.add_guest(guest_id, self.clients.engine.records(guest_id).values())
        while unread := self.person.entries_by_booking.keys() - self.on_bookings.keys():
            self.read_bookings(unread)
            for booking_id in sorted(unread):
                self.add_from_booking(booking_id)

    def add_guest(self, guest_id: str, records: Collection[StoredRecord]) -> None:
        self.guest_ids.add(guest_id)
        for record in records:
            self.add_record(guest_id, record)

    def add_record(self, guest_id: str, record: StoredRecord) -> None:
        add_record(self.person, record)
        withheld = stored_withheld(record.payload)
        for contact in contacts_of_payload(record.payload).values():
            if contact.identifies and contact.kind not in withheld:
                self.contacts.add(contact.identifier)

        entry = entry_of_record(record)
        if entry is None:
            return
        self.records[record.id] = (entry, guest_id)
        if external_id := trimmed(record.payload.get("externalGuestId")):
            self.external_ids.add(external_id)
        else:
            self.bookings_without_id.add(entry.booking_id)

    def read_bookings(self, booking_ids: Collection[str]) -> None:
        keys = {Key(BOOKING, booking_id) for booking_id in booking_ids}
        for booking_id in booking_ids:
            keys.update(entry.key for entry in self.person.entries_on(booking_id))
        rows = ApaleoObject.objects.of_bookings(self.clients.connection, booking_ids)
        keys.update(rows.ever_sent().as_keys())

        entries = self.entries_by_booking(keys)
        for booking_id in booking_ids:
            self.on_bookings[booking_id] = entries[booking_id]

    def entries_by_booking(self, keys: Collection[Key]) -> dict[str, list[tuple[Entry, str]]]:
        entries = defaultdict(list)
        for key, roster in self.clients.engine.rosters(sorted(keys)).items():
            for entry, guest_id in entries_of_roster(key, roster):
                entries[entry.booking_id].append((entry, guest_id))
        return entries

    def add_from_booking(self, booking_id: str) -> None:
        on_booking = self.on_bookings[booking_id]
        fitting = [(entry, guest_id) for entry, guest_id in on_booking if self.fits(entry)]
        for entry, guest_id in fitting:
            has_rival = any(entry.is_beside(other) for other, _ in fitting)
            # "A. Keller" fits both Anna and Arno, and so is neither.
            if has_rival and not self.has_whole_name(entry):
                continue
            if self.fits(entry):
                self.add_with_its_guest(entry, guest_id)

    def fits(self, entry: Entry) -> bool:
        if entry.source_record_id in self.records:
            return False
        if not entry.details.is_named or not self.person.descriptions:
            return False
        if not any(entry.details.may_be(details) for details in self.person.descriptions):
            return False
        # One id in two guests: a steward has said that they are two people.
        if entry.external_id in self.external_ids:
            return False
        if not self.person.compare(entry).is_same:
            return False
        if not entry.external_id or entry.booking_id in self.bookings_without_id:
            return True

        # Both have ids, so they were taken for two. Yet a room may go on bearing the name.
        on_booking = self.person.entries_on(entry.booking_id)
        return self.has_whole_name(entry) and any(own.key == entry.key for own in on_booking)

    def has_whole_name(self, entry: Entry) -> bool:
        return self.person.compare(entry).agreements >= WHOLE_NAME

    def add_with_its_guest(self, entry: Entry, guest_id: str) -> None:
        """The whole guest if that is this person. If it holds strangers too, just the record."""
        records = self.clients.engine.records(guest_id)
        other = Guest()
        for record in records.values():
            add_record(other, record)

        known = dict.fromkeys([*self.person.descriptions, entry.details], Relation.SAME_OBJECT)
        differences = {
            compare_with_all(details, known).difference for details in other.descriptions
        }
        differences -= {None, Aspect.TOO_VAGUE, Aspect.DOCUMENT}
        if not differences and not self.person.shares_a_room_with(other, entry.booking_id):
            self.add_guest(guest_id, records.values())
            return
        is_mixed = bool(differences & WHOLE_NAME)
        if is_mixed and self.has_whole_name(entry) and entry.source_record_id in records:
            self.add_record(guest_id, records[entry.source_record_id])
