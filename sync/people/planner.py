"""Works out, version by version, which identifiers the records of a batch carry."""

from collections.abc import Collection, Sequence

from sync.mapping.versions import BOOKING, Key, Person, Version
from sync.people import external_ids
from sync.people.choice import Choice
from sync.people.contacts import Identifier
from sync.people.crowds import Crowds
from sync.people.details import Details
from sync.people.directory import Directory, Unanswered
from sync.people.guests import Entry
from sync.people.plan import Plan


class Planner:
    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.crowds = Crowds(directory)

    def plan_all(
        self, versions: Sequence[Version], sent_before: Collection[Key] = ()
    ) -> tuple[dict[Key, Plan], dict[Key, str]]:
        """The plans, and the reason for each version that the engine would not tell about.

        `sent_before` are the objects of these versions' bookings that the engine may have.
        """
        # A booker keeps a contact that her guests have too.
        versions = sorted(versions, key=lambda version: version.key.type != BOOKING)
        entries = {version.key: entries_of(version) for version in versions}

        self.directory.read_rosters(sent_before)
        for booking_id in {version.booking_group for version in versions}:
            self.crowds.count(entry for entry, _ in self.directory.bookings[booking_id])
        all_entries = [entry for on_version in entries.values() for entry in on_version]
        self.crowds.count(all_entries)
        self.look_up_ahead(all_entries)

        plans = {}
        failures = {}
        for version in versions:
            try:
                plans[version.key] = self.plan(version, entries[version.key])
            except Unanswered as error:
                failures[version.key] = str(error)
        return plans, failures

    def look_up_ahead(self, entries: Sequence[Entry]) -> None:
        """Asks side by side for what most records need. The rest is asked for when it comes up."""
        contacts: list[Identifier] = []
        first_ids: list[Identifier] = []
        for entry in entries:
            for contact in entry.details.contacts:
                if contact.identifies:
                    contacts.append(contact.identifier)
            if entry.details.is_named:
                first_choice = next(external_ids.ids_on_booking(entry))
                first_ids.append(external_ids.as_identifier(first_choice))

        self.directory.look_up(contacts)
        self.directory.take_ids_from_rosters()
        self.directory.look_up(first_ids)

    def plan(self, version: Version, entries: list[Entry]) -> Plan:
        if version.booker:
            self.let_booker_go_first(version, version.booker, entries)

        plan = {}
        for place, person in enumerate(version.people):
            choice = Choice(self.directory, self.crowds, entries[place], entries[place + 1 :])
            plan[person.slot] = choice.choose_and_register(person)
        return plan

    def let_booker_go_first(self, version: Version, booker: Person, guests: list[Entry]) -> None:
        """Reserves the booker's contacts, in case the reservation comes before its booking.

        It goes by the reservation's copy of the booker, for which no record is sent.
        """
        details = Details.of(booker)
        key = Key(BOOKING, version.booking_group)
        for known, _ in self.directory.bookings[version.booking_group]:
            if known.key == key and known.details.plain_name == details.plain_name:
                return

        contacts = {contact for contact in details.contacts if contact.identifies}
        if any(contacts.intersection(guest.details.contacts) for guest in guests):
            entry = Entry(details, version.booking_group, key, None, booker.slot)
            Choice(self.directory, self.crowds, entry, []).choose_and_register(booker)


def entries_of(version: Version) -> list[Entry]:
    entries = []
    for person in version.people:
        details = Details.of(person)
        entries.append(
            Entry(details, version.booking_group, version.key, version.instant, person.slot)
        )
    return entries
