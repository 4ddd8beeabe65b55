"""Finds who fits an entry best in some guests' circles."""

from collections.abc import Collection, Iterable, Mapping
from itertools import combinations

from sync.mapping.records import Kind
from sync.people.circles import Circles
from sync.people.contacts import Contact, Identifier
from sync.people.evidence import Relation
from sync.people.external_ids import as_identifier
from sync.people.guests import Guest
from sync.people.judge import Judge
from sync.people.same import Aspect, Verdict, compare
from sync.people.spelling import Likeness

AGREEMENT_IN = {Kind.EMAIL: Aspect.EMAIL, Kind.PHONE: Aspect.PHONE}


class CircleSearch:
    def __init__(self, circles: Circles, judge: Judge) -> None:
        self.circles = circles
        self.directory = circles.directory
        self.judge = judge
        self.entry = judge.entry
        self.details = judge.details

    def best_fits(
        self,
        owners: Mapping[Guest, Identifier | None],
        joined: Collection[Guest],
        staying: Collection[Guest],
        needs_proof: bool,
    ) -> list[Guest]:
        """The one who fits best, or several duplicates of that person, the largest first.

        Each owner comes with their contact that the entry has, if it has one. The record joins
        some guests already, and `staying` are those whom it would merge with the one who is found.
        """
        own_contacts = self.entry.own_contacts.union(*(guest.contacts for guest in staying))
        # To join two guests for good, or under the tenant's rule, it takes the very name.
        rules = [self.directory.rule_for(contact) for contact in owners.values() if contact]
        is_strict = staying or "PERFECT_MATCH" in rules

        fitting: dict[Guest, Verdict] = {}
        for owner, borrowed in owners.items():
            guests = self.circles.members(owner)
            if borrowed and not self.circles.of(owner).has_crowded_contact(self.entry):
                guests.append(owner)
            for guest, verdict in self.fitting_among(guests, owner).items():
                if guest in joined or self.directory.is_spent([guest]):
                    continue
                if is_strict and not verdict.has_exact_name:
                    continue
                is_doubtful = needs_proof or have_other_contacts(own_contacts, guest.contacts)
                if verdict.is_proven or not is_doubtful:
                    fitting[guest] = verdict
        if not fitting:
            return []

        # Between two people who fit equally, it is neither. But where they are duplicates of one
        # person, another duplicate with each stay would not help.
        nearest = min(verdict.distance for verdict in fitting.values())
        best = [guest for guest in fitting if fitting[guest].distance == nearest]
        best.sort(key=lambda guest: -guest.record_count)
        if any(self.are_known_apart(one, other) for one, other in combinations(best, 2)):
            return []

        for guest in best:
            # Whoever is on this booking was not this person there.
            if self.entry.booking_id in guest.entries_by_booking:
                return []
            is_proven = fitting[guest].is_proven
            if any(self.are_known_apart(guest, other, is_proven) for other in staying):
                return []
            # A steward who has parted a namesake from this guest has left them an id in common.
            for external_id in list(guest.external_ids)[:1]:
                holders = self.directory.holders(as_identifier(external_id))
                if not is_proven and self.directory.parted_from([guest], holders):
                    return []
        return best

    def is_outdone(
        self, guest: Guest, joined: Collection[Guest], contact: Contact | None = None
    ) -> bool:
        """Whether someone in the guest's circle fits better, or as well and with this contact.

        With Anna's email, "A. Keller" is not Anna if Arno has used that email too.
        """
        ours = guest.compare(self.entry)
        is_born_alike = Aspect.BIRTH_DATE in ours.agreements
        if ours.has_exact_name and (is_born_alike or not (contact or self.details.born)):
            return False
        # The entry puts this guest's name right, so a namesake in the circle is her too.
        if self.judge.corrects(guest):
            return False

        for rival, theirs in self.fitting_among(self.circles.members(guest), guest).items():
            if rival in joined or theirs.distance > ours.distance:
                continue
            if theirs.name_distance < ours.name_distance:
                return True
            has_used_it = contact and AGREEMENT_IN.get(contact.kind) in theirs.agreements
            is_rival = theirs.distance < ours.distance or has_used_it
            if is_rival and self.are_known_apart(guest, rival):
                return True
        return False

    def fitting_among(self, guests: Iterable[Guest], owner: Guest) -> dict[Guest, Verdict]:
        """Those of a circle who may be this person."""
        candidates = []
        for guest in guests:
            known = dict.fromkeys(guest.descriptions, Relation.CIRCLE)
            if not any(map(self.details.may_be, known)):
                continue
            # One entry rules out most, and that spares reading their records.
            first, surname = compare(self.details, known).name_distance
            is_other_surname = surname == Likeness.DIFFERENT and not self.details.born
            if first < Likeness.OTHER_INITIAL and not is_other_surname:
                candidates.append(guest)
        self.directory.read_records(candidates)

        fitting = {}
        for guest in candidates:
            # Relatives of the owner have his surname, so a like one is that, mistyped.
            is_family = any(map(owner.has_surname_of, [self.details, *guest.descriptions]))
            verdict = guest.compare(self.entry, Relation.CONTACT if is_family else Relation.CIRCLE)
            if verdict.is_same and not self.judge.lives_elsewhere(guest, owner):
                fitting[guest] = verdict
        return fitting

    def are_known_apart(self, one: Guest, other: Guest, is_proven: bool = False) -> bool:
        """Whether two guests who fit the entry are two people, and not merely a duplicate.

        `is_proven` if a birth date or document ties them, which outweighs addresses and contacts.
        """
        self.directory.read_records([one, other])
        # Two guests on one booking were compared there, and taken for two.
        if not one.entries_by_booking.keys().isdisjoint(other.entries_by_booking):
            return True
        if one.find_conflict(other, self.entry) or self.directory.parted_from([one], [other]):
            return True
        if is_proven:
            return False

        homes = [ours.may_be(theirs) for ours in one.homes for theirs in other.homes]
        return (bool(homes) and not any(homes)) or have_other_contacts(one.contacts, other.contacts)


def have_other_contacts(ours: set[Identifier], theirs: set[Identifier]) -> bool:
    """Whether each side has its own email, phone or document, and they have none in common."""
    our_kinds = {contact.kind for contact in ours}
    return ours.isdisjoint(theirs) and any(contact.kind in our_kinds for contact in theirs)
