"""Holds one entry against guests, and reads from the engine what that takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sync.mapping.records import Kind
from sync.mapping.versions import RESERVATION
from sync.people.contacts import Identifier
from sync.people.directory import Directory
from sync.people.entries import Entry
from sync.people.evidence import Relation
from sync.people.guests import CROWD, Guest
from sync.people.same import Aspect, Verdict, compare, is_small_edit

# Past the review threshold, one email has hundreds of guests. Their profiles must then do.
MOST_GUESTS_READ = 8


class Objection(NamedTuple):
    guest: Guest
    difference: Aspect


class Judge:
    def __init__(self, directory: Directory, entry: Entry, roommates: Sequence[Entry]) -> None:
        """`roommates` are those on the same version who have yet to be given identifiers."""
        self.directory = directory
        self.booking = directory.bookings[entry.booking_id]
        self.near = self.booking.near(entry) if entry.details.is_named else []
        self.entry = entry
        self.details = entry.details
        self.roommates = roommates

    def objection_to(self, holders: Sequence[Guest], joined: Sequence[Guest]) -> Objection | None:
        """Why a record that joins some guests must not join these too. None if they are all one."""
        new = [guest for guest in holders if guest not in joined]
        if not new:
            return None
        together = [*joined, *new]

        verdicts = {}
        for guest in new:
            verdicts[guest] = self.verdict_on(guest, may_read=len(new) <= MOST_GUESTS_READ)
            if difference := verdicts[guest].difference:
                return Objection(guest, difference)

        # The engine would give the record to whichever side of a steward's rule comes first.
        if parted := self.parted_from_own_guests(new) or self.directory.parted_from(together, new):
            strangers = [guest for guest in parted if guest not in self.own_guests]
            return Objection((strangers or parted)[0], Aspect.UNMERGED)
        if self.directory.is_spent(together):
            return Objection(max(new, key=lambda guest: guest.record_count), Aspect.SPENT)

        for guest, verdict in verdicts.items():
            if self.is_roommate(guest, verdict):
                return Objection(guest, Aspect.SAME_ROOM)
            if self.may_be_any_relative(guest, verdict) or self.may_be_fellow_of_booker(guest):
                return Objection(guest, Aspect.TOO_VAGUE)

        if len(together) == 1:
            return None
        if len(together) <= MOST_GUESTS_READ:
            self.directory.read_records(together)
        so_far = Guest()
        for guest in together:
            if guest in new and (difference := so_far.find_conflict(guest, self.entry)):
                return Objection(guest, difference)
            so_far.learn_from(guest)
        return None

    def verdict_on(self, guest: Guest, may_read: bool = True) -> Verdict:
        """A profile has only the newest name, so in doubt the guest's records are read."""
        verdict = guest.compare(self.entry)
        if may_read and guest.unread_ids and not self.is_beyond_doubt(guest, verdict):
            self.directory.read_records([guest])
            verdict = guest.compare(self.entry)
        if verdict.difference not in (None, Aspect.SAME_ROOM) and self.corrects(guest):
            return Verdict(None, verdict.agreements)
        return verdict

    def is_beyond_doubt(self, guest: Guest, verdict: Verdict) -> bool:
        """Whether the records could add nothing: there is but one, or all is confirmed."""
        # Only the records show that a like name is in one of the rooms that were not read.
        if self.booking.is_crowd and not verdict.has_exact_name:
            return False
        if guest.has_profile and guest.earlier_records == 1 and not guest.document_hashes:
            return True

        needed = {Aspect.FIRST_NAME, Aspect.SURNAME}
        if self.details.sex:
            needed.add(Aspect.SEX)
        if len(self.details.name.given) > 1:
            needed.add(Aspect.MIDDLE_NAME)
        if not guest.has_profile or not verdict.is_same or not needed <= verdict.agreements:
            return False

        if self.details.document and guest.document_hashes:
            _, hashed = Identifier(Kind.ID_DOCUMENT, self.details.document).as_listed
            return hashed in guest.document_hashes
        return True

    def corrects(self, guest: Guest) -> bool:
        """Whether the entry mends a mistake in a guest who is known from this booking alone.

        For a guest with other stays, the same edit may have handed the stay to a relative.
        """
        if not guest.entries_of(self.entry.key):
            return False
        last_seats = self.booking.newest(self.entry.key, before=self.entry)
        record_ids = {old.source_record_id for old, holder in last_seats if holder is guest}
        if not record_ids:
            return False

        # Past the threshold, a regular's other stays are with other holders of the same contacts.
        kin = {guest}
        for contact in guest.contacts & self.entry.own_contacts:
            kin.update(self.directory.holders(contact))
        self.directory.read_records(kin)
        for one in kin:
            if one.from_other_sources or one.entries_by_booking.keys() != {self.entry.booking_id}:
                return False

        # Only the record itself has the document, which has to stay too.
        old = [
            one for one in guest.entries_of(self.entry.key) if one.source_record_id in record_ids
        ]
        if not is_small_edit(old[-1].details, self.details):
            return False

        # If the old entry is still there, as the booker or in another slot, it was no mistake.
        for key in guest.entries_by_object:
            for other in self.booking.present_entries(key):
                if (other.key, other.slot) == (self.entry.key, self.entry.slot):
                    continue
                is_old = other.details.is_named and is_same(other, old[-1], Relation.CONTACT)
                if is_old and not is_same(other, self.entry, Relation.CONTACT):
                    return False
        return True

    @cached_property
    def own_guests(self) -> set[Guest]:
        """Those who have this person's records of earlier versions of the object."""
        return {guest for other, guest in self.near if are_versions(self.entry, other)}

    def parted_from_own_guests(self, guests: Sequence[Guest]) -> list[Guest]:
        """Those whom a steward has parted from this person on an earlier version.

        After an unmerge, each side's next version is a new guest with no rule of its own. So the
        later versions of a parted entry on this booking count too.
        """
        own = self.own_guests
        strangers = [guest for guest in guests if guest not in own]
        if not own or not strangers:
            return []

        on_booking = [guest for _, guest in self.near if guest not in own]
        parted = set(self.directory.parted_from(own, [*strangers, *on_booking]))
        parted_entries = [other for other, guest in self.near if guest in parted]
        for other, guest in self.near:
            if any(are_versions(other, parted_entry) for parted_entry in parted_entries):
                parted.add(guest)
        return [guest for guest in strangers if guest in parted]

    def is_roommate(self, guest: Guest, verdict: Verdict) -> bool:
        """Whether the guest is more like someone else in this room."""
        for roommate in self.roommates[:CROWD]:
            details = roommate.details
            if not details.is_named or details == self.details or not details.may_be(self.details):
                continue
            # Nobody with another first name is more like a guest who has this one.
            is_namesake = details.name.given[:1] == self.details.name.given[:1]
            if Aspect.FIRST_NAME in verdict.agreements and not is_namesake:
                continue
            theirs = guest.compare(roommate)
            ours = (verdict.distance, -len(verdict.agreements))
            if theirs.is_same and (theirs.distance, -len(theirs.agreements)) < ours:
                return True
        return False

    def may_be_any_relative(self, guest: Guest, verdict: Verdict) -> bool:
        """A companion with a surname alone is known only on their own reservation."""
        is_companion = self.entry.slot.position is not None
        if not is_companion or self.details.name.given or Aspect.BIRTH_DATE in verdict.agreements:
            return False
        return bool(guest.descriptions) and not guest.entries_of(self.entry.key)

    def may_be_fellow_of_booker(self, guest: Guest) -> bool:
        """If the guest has a room under their exact name, a like name elsewhere is someone else.

        So Min Cheng does not join the booker Min Chen, even if that room is planned later.
        """
        if self.entry.key.type != RESERVATION or guest.entries_of(self.entry.key):
            return False
        known = [own for own in guest.entries_on(self.entry.booking_id) if own.details.is_named]
        if not any(self.booking.has_room_named(own.details) for own in known):
            return False
        return not any(is_same(self.entry, own, Relation.OTHER_ROOM) for own in known)

    def lives_elsewhere(self, guest: Guest, owner: Guest | None = None) -> bool:
        """In a circle, another home address is another person, unless more than the name agrees.

        The address of the circle's owner may be the firm's, or the family's new one. So it
        does not count, unless the owner is a namesake too.
        """
        home = self.details.home
        if home is None or any(map(home.may_be, guest.homes)):
            return False
        self.directory.read_records([guest])
        if guest.compare(self.entry).is_proven or any(map(home.may_be, guest.homes)):
            return False

        common = owner.homes if owner and not owner.compare(self.entry).is_same else set()
        if any(map(home.may_be, common)):
            return False
        return any(not any(map(theirs.may_be, common)) for theirs in guest.homes)


def is_same(entry: Entry, other: Entry, relation: Relation) -> bool:
    return compare(entry.details, {other.details: relation}).is_same


def are_versions(entry: Entry, other: Entry) -> bool:
    """Follows a person through an object's versions, in whichever slot and through corrections."""
    if entry.key != other.key or entry.is_beside(other):
        return False
    if entry.details.plain_name == other.details.plain_name:
        return True
    return is_same(entry, other, Relation.SAME_OBJECT)
