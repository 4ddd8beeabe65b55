"""Chooses the identifiers of one person's record.

The rule: a record carries an identifier only if whoever has it in the engine is this person.
The person is looked for on their booking, then by their contacts, and then in circles.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from sync.mapping.records import Carried
from sync.mapping.versions import Person
from sync.people import external_ids
from sync.people.circle_search import CircleSearch
from sync.people.circles import Circles
from sync.people.contacts import Contact, Identifier
from sync.people.details import Details, has_filler_birth_date, is_in_mailbox
from sync.people.directory import Tie
from sync.people.entries import Entry
from sync.people.evidence import Relation
from sync.people.guests import CROWD, Guest
from sync.people.judge import Judge, Objection
from sync.people.name_match import match_names
from sync.people.plan import PlannedRecord, Reason, Withholding
from sync.people.same import Aspect, compare, is_small_edit

OWN_DETAILS = {Aspect.EMAIL, Aspect.PHONE, Aspect.DOCUMENT, Aspect.BIRTH_DATE}
# After an unmerge, some of a guest's ids are another's too. So many are tried.
MOST_IDS_TRIED = 8


class Choice:
    def __init__(
        self,
        circles: Circles,
        names_by_contact: Mapping[Identifier, Mapping[str, Details]],
        entry: Entry,
        roommates: Sequence[Entry] = (),
        booker: Sequence[Guest] = (),
        primary: PlannedRecord | None = None,
    ) -> None:
        """`names_by_contact` are those of the whole batch, and `primary` is a companion's."""
        self.circles = circles
        self.directory = circles.directory
        self.judge = Judge(self.directory, entry, roommates)
        self.search = CircleSearch(circles, self.judge)
        self.booking = self.judge.booking
        self.names_by_contact = names_by_contact
        self.entry = entry
        self.details = entry.details
        self.primary = primary
        self.booker = [guest.current for guest in booker]
        self.hosts = [*self.booker, primary.guest.current] if primary else self.booker

        self.external_id = ""
        self.joined_by_id: list[Guest] = []
        self.contacts: list[Identifier] = []
        self.joined_by_contact: list[Guest] = []
        self.withheld: list[Withholding] = []

    @property
    def joined(self) -> list[Guest]:
        return list(dict.fromkeys([*self.joined_by_id, *self.joined_by_contact]))

    @property
    def has_own_details(self) -> bool:
        return bool(self.entry.own_contacts or self.details.born)

    def choose_and_register(self, person: Person) -> PlannedRecord:
        """Also adds the record to the directory, so that later choices see it."""
        if self.details.is_named:
            self.look_on_booking()
        for contact in self.details.contacts:
            self.take_or_withhold(contact)

        is_new_to_circles = False
        if self.details.is_named:
            is_new_to_circles = self.look_in_circles() and not (self.joined or self.contacts)
            new_ids = external_ids.ids_on_booking(self.entry)
            while not self.external_id:
                self.take_id(self.directory.spare_lookup(next(new_ids), self.entry.booking_id))
        return self.register(person, is_new_to_circles)

    def look_on_booking(self) -> None:
        """Takes the id that this person has on another version or object of the booking."""
        fitting = []
        for other, guest in self.judge.near:
            relation = self.entry.relation_to(other)
            verdict = compare(self.details, {other.details: relation})
            is_on_object = relation == Relation.SAME_OBJECT
            may_fit = verdict.is_same or (
                is_on_object and is_small_edit(other.details, self.details)
            )
            if may_fit and other.external_id:
                is_identical = other.details == self.details
                closeness = (is_identical, verdict.is_same, *(-step for step in verdict.distance))
                rank = (*closeness, len(verdict.agreements), relation)
                fitting.append((rank, other.external_id, guest))

        tried = set()
        for _, external_id, guest in sorted(fitting, key=lambda one: one[0], reverse=True):
            if guest in tried:
                continue
            tried.add(guest)
            self.directory.spare_lookup(external_id, self.entry.booking_id)
            if self.take_id_of(guest, external_id):
                # Anil books for Anil Kumar, whom his circle knows by that very name.
                if not self.search.is_outdone(guest, self.joined):
                    return
                self.external_id, self.joined_by_id = "", []

    def take_or_withhold(self, contact: Contact) -> None:
        rule = self.directory.rule_for(contact.identifier)
        is_masked = rule == "MASKED_ALIAS"
        if contact.is_filler:
            self.withhold(contact, Reason.FILLER)
        elif not contact.value:
            # The payload has such a phone where the engine does not match on it.
            self.withhold(contact, Reason.INVALID, is_sent=True)
        elif not self.details.is_named:
            can_join = contact.identifies and self.directory.can_join(contact.identifier)
            holders = self.directory.holders(contact.identifier) if can_join else []
            self.withhold(contact, Reason.PLACEHOLDER, holders[0] if holders else None)
        elif contact.is_relay_alias or is_masked:
            # A masked alias joins nobody, but queues a review for each namesake who has it.
            seats = self.booking.seats[contact]
            is_first = not seats or seats[0][1].current in self.joined
            self.withhold(contact, Reason.RELAY, is_sent=is_masked and is_first)
        elif rule == "IGNORE":
            self.withhold(contact, Reason.IGNORED)
        else:
            holders = self.directory.holders(contact.identifier)
            if objection := self.objection_to_contact(contact, holders):
                self.withhold(contact, Reason.SHARED, *objection)
            else:
                self.contacts.append(contact.identifier)
                self.joined_by_contact += holders

    def withhold(
        self,
        contact: Contact,
        reason: Reason,
        holder: Guest | None = None,
        difference: Aspect | None = None,
        is_sent: bool = False,
    ) -> None:
        self.withheld.append(
            Withholding(contact.kind, reason, holder, difference, is_sent, contact.identifier)
        )
        self.entry.withheld.add(contact.identifier)

    def objection_to_contact(self, contact: Contact, holders: list[Guest]) -> Objection | None:
        joined = self.joined
        if objection := self.judge.objection_to(holders, joined):
            return objection

        # The entry fits these guests. Where others use the contact too, that may not be enough.
        needs_exact_name = self.directory.rule_for(contact.identifier) == "PERFECT_MATCH"
        for guest in holders:
            if guest in joined or not guest.descriptions:
                continue
            verdict = guest.compare(self.entry)
            if needs_exact_name and not verdict.has_exact_name:
                return Objection(guest, Aspect.TOO_VAGUE)

            # A document counts only once it has been taken: the desk may use one for everybody.
            circle = self.circles.of(guest)
            is_hers = Aspect.BIRTH_DATE in verdict.agreements or self.details.is_named_in(contact)
            # A page may show who else uses the contact before any circle does.
            names = self.names_by_contact.get(contact.identifier, {})
            if not is_hers and (len(names) > CROWD + 1 or circle.has_crowded_contact(self.entry)):
                return Objection(guest, Aspect.MANY_SHARE_IT)
            others = (not match_names(self.details, other).is_close for other in names.values())
            is_shared = not is_hers and (circle.users or any(others))
            if (
                is_shared
                and self.judge.lives_elsewhere(guest)
                and not self.is_familys(contact, guest)
            ):
                return Objection(guest, Aspect.ADDRESS)
            if self.search.is_outdone(guest, joined, contact):
                return Objection(guest, Aspect.TOO_VAGUE)
        return None

    def is_familys(self, contact: Contact, holder: Guest) -> bool:
        """Whether the email has this surname, and so have all who use it. A family may move."""
        surnames = self.details.name.surnames
        if not is_in_mailbox(surnames, contact):
            return False
        on_page = self.names_by_contact.get(contact.identifier, {}).values()
        users = {user.current for user in self.circles.of(holder).users}
        relatives = {
            one for one in self.circles.members(holder) if one.has_surname_of(self.details)
        }
        return users <= relatives and all(one.name.surnames == surnames for one in on_page)

    def look_in_circles(self) -> bool:
        """Takes the id of the one who fits best. Returns whether there was anywhere to look."""
        if not self.details.name.given:
            return False
        if self.has_own_details and self.booking.is_on_several_rooms(self.entry):
            return False
        # The record has one id. It is free if a contact joins the booking's guest as well.
        staying = [guest for guest in self.joined if not self.is_left_behind(guest)]
        if not set(staying) <= set(self.joined_by_contact):
            return False

        # A wife's room is under her husband's email: he and his family may be her companions.
        withheld = list(self.withheld)
        for one in self.primary.withheld if self.primary else []:
            if one.holder and one.holder.current.has_surname_of(self.details):
                withheld.append(one)

        owners: dict[Guest, Identifier | None] = {}
        for contact in (one.identifier for one in withheld if one.holder and one.identifier):
            holders = self.directory.holders(contact)
            if max(len(holders), len(self.names_by_contact.get(contact, ())) - 1) <= CROWD:
                owners.update(dict.fromkeys(holders, contact))
        for host in self.hosts:
            if host not in self.joined:
                owners.setdefault(host, None)
        # An edit may show that someone who went without this person's contact is this person.
        if self.judge.own_guests or any(map(self.judge.corrects, self.joined_by_contact)):
            owners.update(dict.fromkeys(self.joined_by_contact))

        # Where a steward has parted two people on this contact, a name says too little.
        needs_proof = any(one.difference == Aspect.UNMERGED for one in withheld)
        for guest in self.search.best_fits(owners, self.joined, staying, needs_proof):
            if self.take_id_of(guest):
                break
        return bool(owners)

    def is_left_behind(self, guest: Guest) -> bool:
        """Whether the guest is only what a mistyped name has made of this one entry."""
        names = {entry.details.plain_name for entry in guest.entries_of(self.entry.key)}
        if guest in self.joined_by_contact or not names or self.details.plain_name in names:
            return False
        self.directory.read_records([guest])
        return len(guest.entries_by_object) == 1 and not (
            guest.contacts or guest.from_other_sources
        )

    def take_id_of(self, guest: Guest, first_choice: str = "") -> bool:
        """Tries the guest's other ids only where it is the id that fails, and not the guest."""
        others = islice(guest.external_ids, MOST_IDS_TRIED)
        for external_id in filter(None, dict.fromkeys([first_choice, *others])):
            identifier = external_ids.as_identifier(external_id)
            if self.take_id(identifier):
                return True
            if self.directory.holders(identifier) == [guest]:
                break
        return False

    def take_id(self, identifier: Identifier) -> bool:
        holders = self.directory.holders(identifier)
        if self.judge.objection_to(holders, self.joined_by_contact):
            return False

        # In a group's room, details that the booker lacks may be those of whoever travels.
        if self.has_own_details:
            for guest in holders:
                if not self.booking.may_lend_its_name(guest, self.entry):
                    continue
                is_confirmed = guest.compare(self.entry).agreements & OWN_DETAILS
                if guest not in self.joined_by_contact and not is_confirmed:
                    return False

        self.external_id = external_ids.from_identifier(identifier.kind, identifier.value)
        self.joined_by_id = holders
        return True

    def register(self, person: Person, is_new_to_circles: bool) -> PlannedRecord:
        joined = self.joined
        earlier_record_ids = []
        for other, guest in self.judge.near:
            is_back = other.details.plain_name == self.details.plain_name
            if other.key == self.entry.key and (is_back or guest in joined):
                earlier_record_ids.append(other.source_record_id)

        identifiers = list(self.contacts)
        if self.external_id:
            identifiers.append(external_ids.as_identifier(self.external_id))
        entry = replace(self.entry, external_id=self.external_id)

        joined_ids = [guest.id for guest in joined if guest.id]
        united = self.circles.unite(joined) if len(joined) > 1 else None
        guest = self.directory.add(entry, joined, identifiers)
        if united:
            self.circles.by_owner[guest] = united
        if self.details.is_named:
            for host in self.hosts:
                self.circles.link(host, guest, Tie.COMPANION)
            for holder in filter(None, (one.holder for one in self.withheld)):
                is_booker = holder.current in (one.current for one in self.booker)
                self.circles.link(
                    holder, guest, Tie.BOOKED_WITH_CONTACT if is_booker else Tie.BORROWER
                )

        carried = Carried(
            withheld=frozenset(one.kind for one in self.withheld if not one.is_sent),
            phone=self.details.phone,
            external_guest_id=self.external_id,
            has_filler_birth_date=has_filler_birth_date(person),
        )
        return PlannedRecord(
            entry,
            carried,
            self.withheld,
            identifiers,
            joined_ids,
            guest,
            earlier_record_ids=list(filter(None, earlier_record_ids)),
            is_new_to_circles=is_new_to_circles,
        )
