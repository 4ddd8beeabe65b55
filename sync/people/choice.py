"""Chooses the identifiers of one person's record.

The rule: a record carries an identifier only if whoever has it in the engine is this person.
"""

from collections.abc import Sequence
from dataclasses import replace

from sync.mapping.records import Carried
from sync.mapping.versions import Person
from sync.people import external_ids
from sync.people.contacts import Contact, Identifier
from sync.people.crowds import Crowds
from sync.people.details import is_filler_birth_date
from sync.people.directory import Directory
from sync.people.guests import Entry, Guest
from sync.people.objections import Objections
from sync.people.plan import PlannedRecord, Reason, Withholding
from sync.people.same import compare


class Choice:
    def __init__(
        self, directory: Directory, crowds: Crowds, entry: Entry, later_entries: Sequence[Entry]
    ) -> None:
        """`later_entries` are those on the same version who have yet to be given identifiers."""
        self.directory = directory
        self.crowds = crowds
        self.entry = entry
        self.details = entry.details
        self.identifiers: list[Identifier] = []
        self.joined: list[Guest] = []
        self.objections = Objections(directory, crowds, entry, later_entries, self.joined)
        self.withheld: list[Withholding] = []
        self.borrowed: list[Contact] = []

    def choose_and_register(self, person: Person) -> PlannedRecord:
        """Also adds the record to the directory, so that later choices see it."""
        external_id = ""
        if self.details.is_named:
            external_id = self.take_id_from_booking()

        for contact in self.details.contacts:
            self.take_or_withhold(contact)

        if self.details.is_named and not external_id:
            external_id = self.take_borrower_id() or self.take_new_id()
        return self.finish(person, external_id)

    def take_id_from_booking(self) -> str:
        """The id that this person has on another version or another object of the booking."""
        closeness: dict[str, int] = {}
        for other in self.candidates_on_booking():
            verdict = compare(self.details, other.details, self.entry.relation_to(other))
            if verdict.is_same:
                best = closeness.get(other.external_id, 0)
                closeness[other.external_id] = max(best, len(verdict.agreements))

        for external_id in sorted(closeness, key=lambda name: -closeness[name]):
            if self.take_id(external_id):
                return external_id
        return ""

    def candidates_on_booking(self) -> list[Entry]:
        """Those with these very details if there are any, or else all who could be this person."""
        on_booking = self.directory.bookings[self.entry.booking_id]
        unmerged_ids = set()
        for guest in self.objections.unmerged_guests:
            for other in guest.entries_on(self.entry.booking_id):
                unmerged_ids.add(other.external_id)

        candidates = []
        for other, _ in on_booking:
            if other.external_id in unmerged_ids:
                continue
            if other.external_id and self.details.may_be(other.details):
                candidates.append(other)
        candidates = [other for other in candidates if not other.is_beside(self.entry)]
        return [other for other in candidates if other.details == self.details] or candidates

    def take_borrower_id(self) -> str:
        """The id that joins the stays of someone who has another person's contact."""
        for contact in self.borrowed:
            for external_id, guests in self.crowds.borrowers(contact).items():
                if not self.objections.to_contact(contact, guests) and self.take_id(external_id):
                    return external_id

        for contact in self.borrowed:
            taken = self.crowds.borrowers(contact)
            for external_id in external_ids.borrower_ids(contact):
                if external_id not in taken and self.take_id(external_id):
                    return external_id
        return ""

    def take_new_id(self) -> str:
        return next(filter(self.take_id, external_ids.ids_on_booking(self.entry)))

    def take_id(self, external_id: str) -> bool:
        identifier = external_ids.as_identifier(external_id)
        holders = self.directory.holders(identifier)
        if self.objections.to_joining(holders) or any(
            map(self.objections.may_be_traveller_under_bookers_name, holders)
        ):
            return False
        self.take(identifier, holders)
        return True

    def take_or_withhold(self, contact: Contact) -> None:
        if contact.is_filler:
            self.withheld.append(Withholding(contact.kind, Reason.FILLER))
        elif contact.is_relay_alias:
            self.place_relay_alias(contact)
        elif not contact.identifies:
            # A phone that is not valid. The payload has it where the engine does not match on it.
            pass
        elif not self.details.is_named:
            holder = next(iter(self.directory.holders(contact.identifier)), None)
            self.withheld.append(Withholding(contact.kind, Reason.PLACEHOLDER, holder))
        else:
            self.take_if_own(contact)

    def take_if_own(self, contact: Contact) -> None:
        holders = self.directory.holders(contact.identifier)
        objection = self.objections.to_contact(contact, holders)
        if objection is None:
            self.take(contact.identifier, holders)
            return

        self.withheld.append(Withholding(contact.kind, Reason.SHARED, *objection))
        # A surname alone could be any relative on the next stay.
        if self.details.name.given:
            self.borrowed.append(contact)

    def place_relay_alias(self, contact: Contact) -> None:
        """An alias that the engine masks joins nobody, but queues a review for each namesake."""
        if not self.details.is_named:
            self.withheld.append(Withholding(contact.kind, Reason.PLACEHOLDER))
        elif not self.directory.is_masked(contact.value) or self.is_alias_another_guests(contact):
            self.withheld.append(Withholding(contact.kind, Reason.RELAY))

    def is_alias_another_guests(self, alias: Contact) -> bool:
        for other, guest in self.directory.bookings[self.entry.booking_id]:
            if other.details.is_named and alias in other.details.contacts:
                return guest.current not in self.joined
        return False

    def take(self, identifier: Identifier, holders: list[Guest]) -> None:
        self.identifiers.append(identifier)
        for guest in holders:
            if guest not in self.joined:
                self.joined.append(guest)

    def finish(self, person: Person, external_id: str) -> PlannedRecord:
        earlier_record_ids = []
        for other, guest in self.directory.bookings[self.entry.booking_id]:
            if other.key != self.entry.key or not other.source_record_id:
                continue
            is_back = other.details.plain_name == self.details.plain_name
            if self.details.is_named and (is_back or guest.current in self.joined):
                earlier_record_ids.append(other.source_record_id)

        joined_ids = [guest.id for guest in self.joined if guest.id]
        entry = replace(self.entry, external_id=external_id)
        guest = self.directory.add(entry, self.joined, self.identifiers)
        carried = Carried(
            withheld=frozenset(withholding.kind for withholding in self.withheld),
            phone=self.details.phone,
            external_guest_id=external_id,
            has_filler_birth_date=is_filler_birth_date(person.identity.birthdate),
        )
        return PlannedRecord(
            entry, carried, self.withheld, self.identifiers, joined_ids, guest, earlier_record_ids
        )
