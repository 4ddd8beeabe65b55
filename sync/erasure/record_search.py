"""Gathers one person's records in the engine, also where they are spread over several guests.

Past the review threshold, each record of a regular is a guest of its own. And records from before
`externalGuestId` joined only by a contact, so a booker and the guest on her reservation, or two
versions of a child, could be two guests.
"""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q

from connections.access import Clients
from connections.clients.engine_answers import StoredRecord
from sync.mapping.records import stored_withheld
from sync.mapping.versions import BOOKING, Key
from sync.models import ApaleoObject, WithheldContact
from sync.people.contacts import Identifier, contacts_of_payload
from sync.people.directory import Directory
from sync.people.entries import Entry, entries_of_roster, entry_of_record
from sync.people.evidence import Relation
from sync.people.external_ids import as_identifier
from sync.people.guests import Guest
from sync.people.same import Aspect, compare

WHOLE_NAME = {Aspect.FIRST_NAME, Aspect.SURNAME}


class RecordSearch:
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
        self.bookings_without_id: set[str] = set()
        self.looked_up: set[Identifier] = set()
        self.directory = Directory(clients.engine)

    def gather(self, guest_id: str) -> None:
        self.add_guest(guest_id, self.clients.engine.records(guest_id).values())
        gathered = None
        while gathered != len(self.records):
            gathered = len(self.records)
            self.add_other_holders()
            unread = self.person.entries_by_booking.keys() - self.on_bookings.keys()
            self.read_bookings(unread)
            for booking_id in sorted(unread):
                self.add_from_booking(booking_id)

    def add_other_holders(self) -> None:
        """The guests whom the engine would have joined with this one, but for the threshold."""
        engine = self.clients.engine
        identifiers = {*self.contacts, *map(as_identifier, self.person.external_ids)}
        identifiers -= self.looked_up
        self.looked_up |= identifiers
        joining = [one for one in identifiers if self.directory.can_join(one)]

        guest_ids: set[str] = set()
        answers = engine.each(lambda one: engine.lookup(one.kind, one.value), joining)
        for holders in answers.values():
            guest_ids.update(holder.id for holder in holders)
        # At the highest threshold, the contact was withheld and leaves a note.
        notes = WithheldContact.objects.filter(connection=self.clients.connection)
        spent = notes.filter(difference=Aspect.SPENT).with_own_guest()
        ours = Q(guest_id__in=self.guest_ids) | Q(own_guest_id__in=self.guest_ids)
        for note in spent.filter(ours):
            if note.own_guest_id:
                guest_ids.update([note.guest_id, note.own_guest_id])

        for guest_id, records in engine.each(engine.records, guest_ids - self.guest_ids).items():
            other = guest_of(records.values())
            known = dict.fromkeys(self.person.descriptions, Relation.CONTACT)
            if not known or not other.descriptions or self.is_kept_apart(other):
                continue
            if all(compare(details, known).is_same for details in other.descriptions):
                self.add_guest(guest_id, records.values())

    def is_kept_apart(self, other: Guest) -> bool:
        """By a steward, or by a room that has had them both."""
        for record_id in other.record_ids & self.directory.kept_apart.keys():
            if not self.person.record_ids.isdisjoint(self.directory.kept_apart[record_id]):
                return True
        return self.person.shares_a_room_with(other)

    def add_guest(self, guest_id: str, records: Collection[StoredRecord]) -> None:
        self.guest_ids.add(guest_id)
        for record in records:
            self.add_record(guest_id, record)

    def add_record(self, guest_id: str, record: StoredRecord) -> None:
        self.person.add_record(record)
        withheld = stored_withheld(record.payload)
        for contact in contacts_of_payload(record.payload).values():
            if contact.identifies and contact.kind not in withheld:
                self.contacts.add(contact.identifier)

        entry = entry_of_record(record)
        if entry is None:
            return
        self.records[record.id] = (entry, guest_id)
        if not entry.external_id:
            self.bookings_without_id.add(entry.booking_id)

    def read_bookings(self, booking_ids: Collection[str]) -> None:
        keys = {Key(BOOKING, booking_id) for booking_id in booking_ids}
        keys.update(one.key for one in self.person.entries() if one.booking_id in booking_ids)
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
        if not self.person.compare(entry).is_same:
            return False
        if not entry.external_id or entry.booking_id in self.bookings_without_id:
            return True

        # Both have ids, so they were taken for two. Yet a room may go on bearing the name.
        return self.has_whole_name(entry) and bool(self.person.entries_of(entry.key))

    def has_whole_name(self, entry: Entry) -> bool:
        return self.person.compare(entry).agreements >= WHOLE_NAME

    def add_with_its_guest(self, entry: Entry, guest_id: str) -> None:
        """The whole guest if that is this person. If it holds strangers too, just the record."""
        records = self.clients.engine.records(guest_id)
        other = guest_of(records.values())
        known = dict.fromkeys([*self.person.descriptions, entry.details], Relation.SAME_OBJECT)
        differences = {compare(details, known).difference for details in other.descriptions}
        differences -= {None, Aspect.TOO_VAGUE, Aspect.DOCUMENT}
        if not differences and not self.is_kept_apart(other):
            self.add_guest(guest_id, records.values())
            return
        is_mixed = bool(differences & WHOLE_NAME)
        if is_mixed and self.has_whole_name(entry) and entry.source_record_id in records:
            self.add_record(guest_id, records[entry.source_record_id])


def guest_of(records: Collection[StoredRecord]) -> Guest:
    guest = Guest()
    for record in records:
        guest.add_record(record)
    return guest
