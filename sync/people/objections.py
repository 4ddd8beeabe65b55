"""The reasons why one person's record must not join the guests who have an identifier."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sync.mapping.records import Kind
from sync.mapping.versions import RESERVATION
from sync.people.contacts import Contact, Identifier
from sync.people.crowds import Crowds
from sync.people.directory import MOST_GUESTS_READ, Directory
from sync.people.guests import Entry, Guest
from sync.people.same import Aspect, Relation, Verdict, compare

OWN_DETAILS = {Aspect.EMAIL, Aspect.PHONE, Aspect.DOCUMENT, Aspect.BIRTH_DATE}


class Objection(NamedTuple):
    guest: Guest
    difference: Aspect


class Objections:
    def __init__(
        self,
        directory: Directory,
        crowds: Crowds,
        entry: Entry,
        later_entries: Sequence[Entry],
        joined: Sequence[Guest],
    ) -> None:
        """`joined` are the guests whom the record joins so far. The caller keeps adding to it."""
        self.directory = directory
        self.crowds = crowds
        self.entry = entry
        self.details = entry.details
        self.later_entries = later_entries
        self.joined = joined

    def to_contact(self, contact: Contact, holders: list[Guest]) -> Objection | None:
        return self.to_joining(holders) or self.to_shared_contact(contact, holders)

    def to_joining(self, holders: list[Guest]) -> Objection | None:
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
            if self.may_be_any_relative(guest, verdict) or self.may_be_fellow_of_booker(guest):
                return Objection(guest, Aspect.TOO_VAGUE)
        return self.to_bridging(new)

    @cached_property
    def unmerged_guests(self) -> set[Guest]:
        """Those from whom a steward has parted this person's earlier record on the object.

        Only an unmerge leaves one id with two guests. The other entry's later versions count too.
        """
        on_booking = self.directory.bookings[self.entry.booking_id]
        stored = [(other, guest.current) for other, guest in on_booking if other.source_record_id]
        if not is_any_id_with_two_guests(stored):
            return set()

        own_ids = set()
        own_guests = set()
        for other, guest in stored:
            if other.external_id and are_versions_of_one_entry(self.entry, other):
                own_ids.add(other.external_id)
                own_guests.add(guest)

        parted_entries = []
        for other, guest in stored:
            if other.external_id in own_ids and guest not in own_guests:
                parted_entries.append(other)

        # Also their records that are only planned so far.
        parted_guests = set()
        for other, guest in on_booking:
            if any(are_versions_of_one_entry(other, parted) for parted in parted_entries):
                parted_guests.add(guest.current)
        return parted_guests - own_guests

    def judge(self, guest: Guest, may_read: bool = True) -> Verdict:
        """The profile has only the newest name, so in doubt the guest's records are read."""
        verdict = guest.compare(self.entry)
        if may_read and guest.unread_ids and not self.needs_no_older_records(guest, verdict):
            self.directory.read_records(guest)
            verdict = guest.compare(self.entry)
        return verdict

    def needs_no_older_records(self, guest: Guest, verdict: Verdict) -> bool:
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
        for companion in self.later_entries:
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
        is_additional_guest = self.entry.slot.position is not None
        if (
            not is_additional_guest
            or self.details.name.given
            or Aspect.BIRTH_DATE in verdict.agreements
        ):
            return False
        on_booking = guest.entries_on(self.entry.booking_id)
        return bool(guest.descriptions) and all(own.key != self.entry.key for own in on_booking)

    def may_be_fellow_of_booker(self, guest: Guest) -> bool:
        """If the guest has a room under their exact name, a like name elsewhere is someone else.

        So Min Cheng does not join the booker Min Chen, even if that room is planned later.
        """
        known = guest.entries_on(self.entry.booking_id)
        if self.entry.key.type != RESERVATION or any(own.key == self.entry.key for own in known):
            return False
        if not any(map(self.crowds.has_a_room, known)):
            return False
        verdicts = (compare(self.details, own.details, Relation.OTHER_ROOM) for own in known)
        return not any(verdict.is_same for verdict in verdicts)

    def to_bridging(self, new: list[Guest]) -> Objection | None:
        guests = [*self.joined, *new]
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

    def to_shared_contact(self, contact: Contact, fitting: list[Guest]) -> Objection | None:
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

    def may_be_traveller_under_bookers_name(self, guest: Guest) -> bool:
        """In a group's room, details that the booker lacks may be those of whoever travels."""
        if guest in self.joined or not self.crowds.is_on_several_rooms(self.entry):
            return False
        details = self.details
        if not (details.email or details.phone or details.document or details.born):
            return False
        return not guest.compare(self.entry).agreements & OWN_DETAILS


def is_any_id_with_two_guests(entries: Sequence[tuple[Entry, Guest]]) -> bool:
    first_holders: dict[str, Guest] = {}
    for entry, guest in entries:
        if entry.external_id and first_holders.setdefault(entry.external_id, guest) is not guest:
            return True
    return False


def are_versions_of_one_entry(entry: Entry, other: Entry) -> bool:
    """Follows a person through an object's versions, in whichever slot and through corrections."""
    if entry.key != other.key:
        return False
    if entry.details.plain_name == other.details.plain_name:
        return True
    if entry.is_beside(other) or not entry.details.may_be(other.details):
        return False
    return compare(entry.details, other.details, Relation.SAME_OBJECT).is_same


def weight(verdict: Verdict) -> int:
    """Relatives share their contacts, so those do not tell which of them is meant."""
    return len(verdict.agreements - {Aspect.EMAIL, Aspect.PHONE})
