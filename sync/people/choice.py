"""Chooses the identifiers of one person's record.

The rule: a record carries an identifier only if whoever has it in the engine is this person.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sync.mapping.records import Carried, Kind
from sync.mapping.versions import RESERVATION, Person
from sync.people import external_ids
from sync.people.contacts import Contact, Identifier
from sync.people.crowds import Crowds
from sync.people.details import is_filler_birth_date
from sync.people.directory import MOST_GUESTS_READ, Directory
from sync.people.guests import Entry, Guest
from sync.people.plan import PlannedRecord, Reason, Withholding
from sync.people.same import Aspect, Relation, Verdict, compare

OWN_DETAILS = {Aspect.EMAIL, Aspect.PHONE, Aspect.DOCUMENT, Aspect.BIRTH_DATE}


class Objection(NamedTuple):
    guest: Guest
    difference: Aspect


class Choice:
    def __init__(
        self, directory: Directory, crowds: Crowds, entry: Entry, companions: Sequence[Entry]
    ) -> None:
        """`companions` are those on the same version who have yet to be given identifiers."""
        self.directory = directory
        self.crowds = crowds
        self.entry = entry
        self.details = entry.details
        self.companions = companions
        self.identifiers: list[Identifier] = []
        self.joined: list[Guest] = []
        self.withheld: list[Withholding] = []
        self.borrowed: list[Contact] = []

    def make(self, person: Person) -> PlannedRecord:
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
        candidates = []
        for other, _ in self.directory.bookings[self.entry.booking_id]:
            if other.external_id and self.details.may_be(other.details):
                candidates.append(other)
        candidates = [other for other in candidates if not other.is_beside(self.entry)]
        return [other for other in candidates if other.details == self.details] or candidates

    def take_borrower_id(self) -> str:
        """The id that joins the stays of someone who has another person's contact."""
        for contact in self.borrowed:
            for external_id, guests in self.crowds.borrowers(contact).items():
                is_borrower = not self.object_to(guests) and not self.doubt(contact, guests)
                if is_borrower and self.take_id(external_id):
                    return external_id

        for contact in self.borrowed:
            taken = self.crowds.borrowers(contact)
            for external_id in external_ids.borrower_ids(contact):
                if external_id not in taken and self.take_id(external_id):
                    return external_id
        return ""

    def take_new_id(self) -> str:
        return next(filter(self.take_id, external_ids.booking_ids(self.entry)))

    def take_id(self, external_id: str) -> bool:
        identifier = external_ids.as_identifier(external_id)
        holders = self.directory.holders(identifier)
        if self.object_to(holders) or any(map(self.may_be_traveller, holders)):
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
        objection = self.object_to(holders) or self.doubt(contact, holders)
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
        self.joined = list(dict.fromkeys(self.joined + holders))

    def object_to(self, holders: list[Guest]) -> Objection | None:
        """Why the record must not join these guests. None if they are all this person."""
        new = [guest for guest in holders if guest not in self.joined]
        for guest in new:
            if guest in self.unmerged_guests:
                return Objection(guest, Aspect.UNMERGED)
            verdict = self.judge(guest, may_read=len(new) <= MOST_GUESTS_READ)
            if verdict.difference:
                return Objection(guest, verdict.difference)
            if self.is_roommate(guest, verdict):
                return Objection(guest, Aspect.SAME_ROOM)
            if self.may_be_any_relative(guest, verdict) or self.may_travel_with(guest):
                return Objection(guest, Aspect.TOO_VAGUE)
        return self.object_to_bridging(new)

    @cached_property
    def unmerged_guests(self) -> set[Guest]:
        """Those from whom a steward has parted this person's earlier record on the object.

        Only an unmerge leaves one id with two guests.
        """
        own_ids = set()
        own_guests = set()
        stored = []
        for other, guest in self.directory.bookings[self.entry.booking_id]:
            if not other.source_record_id or not other.external_id:
                continue
            stored.append((other.external_id, guest.current))
            if other.key == self.entry.key and other.details.plain_name == self.details.plain_name:
                own_ids.add(other.external_id)
                own_guests.add(guest.current)
        return {guest for external_id, guest in stored if external_id in own_ids} - own_guests

    def judge(self, guest: Guest, may_read: bool = True) -> Verdict:
        """The profile has only the newest name, so in doubt the guest's records are read."""
        verdict = guest.compare(self.entry)
        if may_read and guest.unread_ids and not self.is_settled(guest, verdict):
            self.directory.read_records(guest)
            verdict = guest.compare(self.entry)
        return verdict

    def is_settled(self, guest: Guest, verdict: Verdict) -> bool:
        """Whether no older record could contradict: all that the entry says is confirmed."""
        needed = {Aspect.FIRST_NAME, Aspect.SURNAME}
        if self.details.sex:
            needed.add(Aspect.SEX)
        if len(self.details.name.given) > 1:
            needed.add(Aspect.MIDDLE_NAME)
        if not needed <= verdict.agreements or not verdict.is_same:
            return False

        if self.details.document and guest.documents:
            _, hashed = Identifier(Kind.ID_DOCUMENT, self.details.document).as_listed
            return hashed in guest.documents
        return True

    def is_roommate(self, guest: Guest, verdict: Verdict) -> bool:
        """Whether the guest is more like someone else in this room."""
        if not guest.descriptions:
            return False
        for companion in self.companions:
            if not companion.details.is_named or not companion.details.may_be(self.details):
                continue
            # Nobody with another first name is more like a guest who has this one.
            is_namesake = companion.details.name.given[:1] == self.details.name.given[:1]
            if Aspect.FIRST_NAME in verdict.agreements and not is_namesake:
                continue
            theirs = guest.compare(companion)
            if theirs.is_same and len(theirs.agreements) > len(verdict.agreements):
                return True
        return False

    def may_be_any_relative(self, guest: Guest, verdict: Verdict) -> bool:
        """A companion with a surname alone is known only on their own reservation."""
        is_companion = self.entry.slot.position is not None
        if not is_companion or self.details.name.given or Aspect.BIRTH_DATE in verdict.agreements:
            return False
        on_booking = guest.entries_on(self.entry.booking_id)
        return bool(guest.descriptions) and all(own.key != self.entry.key for own in on_booking)

    def may_travel_with(self, guest: Guest) -> bool:
        """Min Cheng is not the booker Min Chen, if another room is in Min Chen's own name."""
        known = guest.entries_on(self.entry.booking_id)
        if self.entry.key.type != RESERVATION or any(own.key == self.entry.key for own in known):
            return False
        if not any(map(self.crowds.has_a_room, known)):
            return False
        verdicts = (compare(self.details, own.details, Relation.OTHER_ROOM) for own in known)
        return not any(verdict.is_same for verdict in verdicts)

    def object_to_bridging(self, new: list[Guest]) -> Objection | None:
        guests = self.joined + new
        if not new or len(guests) == 1:
            return None
        if len(guests) <= MOST_GUESTS_READ:
            for guest in guests:
                self.directory.read_records(guest)

        together = Guest()
        for guest in guests:
            if guest in new and (difference := together.find_conflict(guest, self.entry)):
                return Objection(guest, difference)
            together.descriptions.update(guest.descriptions)
            booking_id = self.entry.booking_id
            together.entries_by_booking[booking_id] += guest.entries_on(booking_id)
        return None

    def doubt(self, contact: Contact, fitting: list[Guest]) -> Objection | None:
        """The entry fits these guests by name. With a shared contact that may not be enough."""
        for guest in fitting:
            if guest in self.joined or not guest.descriptions:
                continue
            verdict = guest.compare(self.entry)
            # A document counts only once it has been taken: the desk may use one for everybody.
            if Aspect.BIRTH_DATE in verdict.agreements:
                continue
            if self.crowds.do_many_share(contact, self.details):
                return Objection(guest, Aspect.MANY_SHARE_IT)
            if self.fits_a_relative_too(contact, guest, verdict):
                return Objection(guest, Aspect.TOO_VAGUE)
        return None

    def fits_a_relative_too(self, contact: Contact, guest: Guest, verdict: Verdict) -> bool:
        """With Anna's email, "A. Keller" is not Anna if Arno has used that email too."""
        relatives = list(self.directory.holders(contact.identifier)[:MOST_GUESTS_READ])
        for borrowers in self.crowds.borrowers(contact).values():
            relatives += borrowers[:1]

        for relative in relatives:
            if relative is guest or not relative.descriptions:
                continue
            theirs = relative.compare(self.entry)
            fits_as_well = theirs.is_same and weight(theirs) >= weight(verdict)
            if fits_as_well and guest.find_conflict(relative, self.entry):
                return True
        return False

    def may_be_traveller(self, guest: Guest) -> bool:
        """In a group's room, details that the booker lacks may be those of whoever travels."""
        if guest in self.joined or not self.crowds.is_on_several_rooms(self.entry):
            return False
        details = self.details
        if not (details.email or details.phone or details.document or details.born):
            return False
        return not guest.compare(self.entry).agreements & OWN_DETAILS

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


def weight(verdict: Verdict) -> int:
    """Relatives share their contacts, so those do not tell which of them is meant."""
    return len(verdict.agreements - {Aspect.EMAIL, Aspect.PHONE})
