"""Works out, version by version, which identifiers the records of a batch carry."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from connections.clients.engine import PARALLEL_READS
from sync.mapping.records import Kind
from sync.mapping.versions import BOOKING, Key, Version
from sync.people import external_ids
from sync.people.choice import Choice
from sync.people.circles import Circles, ReadMembers
from sync.people.contacts import Identifier
from sync.people.details import Details
from sync.people.directory import Directory, Unanswered
from sync.people.entries import Entry, entries_of
from sync.people.guests import CROWD, Guest
from sync.people.plan import Plan

# Versions are looked up in groups of this size, so that some are done when time runs out.
LOOKED_UP_TOGETHER = 50
# Of one version's lookups, so many are made ahead. If they hang, the others still get a thread.
MOST_AHEAD = PARALLEL_READS - 2


@dataclass(frozen=True)
class History:
    """What the connector's own tables say of a batch's bookings and guests."""

    sent_before: Mapping[str, Collection[Key]] = field(default_factory=dict)
    """For each booking, the objects that the engine may have."""
    is_complete: bool = True
    """False if another connector or connection may have sent more of these bookings."""
    new_bookers: Mapping[str, str] = field(default_factory=dict)
    """For some bookings, the guest whose only record is the booker as the reservations have it."""
    read_members: ReadMembers | None = None


class Planner:
    def __init__(self, directory: Directory, history: History | None = None) -> None:
        self.directory = directory
        self.history = history or History()
        self.circles = Circles(directory, self.history.read_members)
        self.names_by_contact: dict[Identifier, dict[str, Details]] = defaultdict(dict)

        self.plans: dict[Key, Plan] = {}
        self.failures: dict[Key, str] = {}
        """The reason for each version that the engine would not tell about."""
        self.waiting: Sequence[Version] = ()
        """The group that is being looked up."""

    def plan_all(self, versions: Sequence[Version]) -> dict[Key, Plan]:
        """If it raises, `plans` has the versions that were done by then."""
        self.plans = {}
        # A booker keeps a contact that her guests have too.
        versions = sorted(versions, key=lambda version: version.key.type != BOOKING)
        entries = {version.key: entries_of(version) for version in versions}
        bookers = {version.key: copy_of_booker(version) for version in versions}
        for version in versions:
            self.directory.bookings[version.booking_group].expect(entries[version.key])
            self.count_names(bookers[version.key], entries[version.key])

        for start in range(0, len(versions), LOOKED_UP_TOGETHER):
            self.waiting = versions[start : start + LOOKED_UP_TOGETHER]
            self.look_up_ahead(self.waiting, entries, bookers)
            for version in self.waiting:
                key = version.key
                try:
                    self.plans[key] = self.plan(version, entries[key], bookers[key])
                except Unanswered as error:
                    self.failures[key] = str(error)
        return self.plans

    def count_names(self, booker: Entry | None, entries: list[Entry]) -> None:
        """An assistant's travellers are no crowd on her contact, so only its first user counts."""
        counted = set()
        for entry in filter(None, [booker, *entries]):
            for contact in entry.details.contacts:
                if contact.identifies and entry.details.is_named and contact not in counted:
                    counted.add(contact)
                    names = self.names_by_contact[contact.identifier]
                    names[entry.details.plain_name] = entry.details

    def look_up_ahead(
        self,
        versions: Sequence[Version],
        entries: Mapping[Key, list[Entry]],
        bookers: Mapping[Key, Entry | None],
    ) -> None:
        """Asks side by side for what most records need. The rest is asked for when it comes up.

        Each step's answers spare some of the next step's questions.
        """
        directory = self.directory
        history = self.history
        unread = {
            one.booking_group: history.sent_before.get(one.booking_group, ()) for one in versions
        }

        # If only the booking was sent, its roster would show just the booker, whom the reservation
        # names too. Then it is enough to know who has that booker's id.
        lone_bookers = {}
        for booker in filter(None, (bookers[version.key] for version in versions)):
            if history.is_complete and set(unread[booker.booking_id]) == {booker.key}:
                lone_bookers[next(external_ids.ids_on_booking(booker))] = booker
        for external_id, booker in lone_bookers.items():
            if guest_id := history.new_bookers.get(booker.booking_id):
                directory.note_sole_record(guest_id, booker.details, external_id)

        contacts: list[Identifier] = []
        for version in versions:
            contacts += islice(self.contacts_of(entries[version.key]), MOST_AHEAD)
        directory.look_up(contact for contact in contacts if contact.kind == Kind.EMAIL)

        directory.look_up(map(external_ids.as_identifier, lone_bookers))
        for external_id, booker in lone_bookers.items():
            guests = directory.looked_up.get(external_ids.as_identifier(external_id), [])
            if len(guests) == 1 and guests[0].current.compare(booker).is_same:
                seated = replace(booker, external_id=external_id)
                guests[0].current.add_entry(seated)
                directory.bookings[booker.booking_id].add(seated, guests[0])
                unread[booker.booking_id] = ()

        # Reading every room of a large group again for each of them would cost the square.
        for booking_id, keys in unread.items():
            if len(keys) > CROWD + 1:
                directory.bookings[booking_id].is_crowd = True
                unread[booking_id] = [key for key in keys if key in entries or key.type == BOOKING]

        directory.read_rosters([key for keys in unread.values() for key in keys])
        for booking_id, keys in unread.items():
            booking = directory.bookings[booking_id]
            is_read = not booking.is_crowd and directory.unreadable_objects.isdisjoint(keys)
            booking.is_whole = is_read and history.is_complete

        ids = []
        for version in versions:
            for entry in entries[version.key][:MOST_AHEAD]:
                if entry.details.is_named:
                    first_choice = next(external_ids.ids_on_booking(entry))
                    ids.append(directory.spare_lookup(first_choice, entry.booking_id))
        directory.look_up([*contacts, *ids])

    def contacts_of(self, entries: Sequence[Entry]) -> Iterator[Identifier]:
        for entry in entries:
            for contact in entry.details.contacts:
                if contact.identifies and self.directory.can_join(contact.identifier):
                    yield contact.identifier

    def plan(self, version: Version, entries: list[Entry], copy: Entry | None) -> Plan:
        booker = self.booker_of(version, copy)
        primary = None
        plan = {}
        for place, person in enumerate(version.people):
            # A few at a time, so that the first lookup that hangs ends the version's turn.
            if place % MOST_AHEAD == 0:
                self.directory.look_up(self.contacts_of(entries[place : place + MOST_AHEAD]))
            roommates = entries[place + 1 : place + 1 + CROWD]
            choice = Choice(
                self.circles, self.names_by_contact, entries[place], roommates, booker, primary
            )
            record = plan[person.slot] = choice.choose_and_register(person)
            record.guest.new_records += 1
            if person.slot.role == "PRIMARY_GUEST" and record.entry.details.is_named:
                primary = record
        return plan

    def booker_of(self, version: Version, entry: Entry | None) -> list[Guest]:
        """The guest who made a reservation's booking, if that is known.

        A reservation may come before its booking. Its copy of the booker then goes first, and
        reserves the booker's contacts, though no record is sent for it.
        """
        if version.key.type == BOOKING:
            return []
        key = Key(BOOKING, version.booking_group)
        booking = self.directory.bookings[key.id]
        if not version.booker or not entry:
            return [guest for known, guest in booking.newest(key) if known.details.is_named]

        booking.coming.setdefault(key, [entry])
        for known, guest in reversed(booking.seats[key]):
            if known.details.plain_name == entry.details.plain_name:
                return [guest.current]

        choice = Choice(self.circles, self.names_by_contact, entry)
        return [choice.choose_and_register(version.booker).guest]


def copy_of_booker(version: Version) -> Entry | None:
    """None unless it is a reservation that names its booker."""
    if not version.booker or not (details := Details.of(version.booker)).is_named:
        return None
    key = Key(BOOKING, version.booking_group)
    return Entry(details, key.id, key, version.instant, version.booker.slot)
