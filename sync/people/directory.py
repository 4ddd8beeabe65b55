"""What the engine knows of the people in one batch. Each thing is asked for once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, TypeVar

from connections.clients.engine import Engine
from connections.clients.engine_answers import Profile, Rule
from connections.clients.errors import RemoteError
from sync.mapping.records import OUR_MEMBERS, Kind
from sync.mapping.versions import BOOKING, RESERVATION, Key
from sync.people.bookings import Booking
from sync.people.contacts import Identifier
from sync.people.details import Details
from sync.people.entries import Entry, entries_of_roster
from sync.people.external_ids import EXTERNAL_KEY, as_identifier
from sync.people.guests import Guest

# The connector raises the tenant's review threshold no further than this.
HIGHEST_THRESHOLD = 2000

T = TypeVar("T")
R = TypeVar("R")


class Unanswered(Exception):
    """The engine works, but fails on something that this version's people depend on."""

    def __init__(self, error: RemoteError) -> None:
        super().__init__(str(error))


class Tie(IntEnum):
    """How someone came into a guest's circle."""

    COMPANION = 0
    """In that guest's room, or on that guest's booking."""
    BOOKED_WITH_CONTACT = 1
    BORROWER = 2
    """With that guest's contact, on someone else's booking."""


class Link(NamedTuple):
    """A planned record puts its guest into someone's circle."""

    owner: Guest
    member: Guest
    tie: Tie


class Directory:
    """Without an engine it starts empty, and so tells what a new tenant would come to hold."""

    def __init__(self, engine: Engine | None, earlier: "Directory | None" = None) -> None:
        self.engine = engine
        self.guests_by_id: dict[str, Guest] = {}
        self.looked_up: dict[Identifier, list[Guest]] = {}
        self.listed: dict[tuple[str, str], Guest] = {}
        self.failures: dict[Identifier, RemoteError] = {}
        self.bookings: dict[str, Booking] = defaultdict(Booking)
        self.read_objects: set[Key] = set()
        self.unreadable_objects: set[Key] = set()
        self.owners: dict[str, Guest] = {}
        """The guest of each record on a roster, by source record id."""
        self.has_met_other_source = False

        self.added: list[tuple[Entry, Guest, list[Identifier]]] = []
        self.unstored: dict[Identifier, Guest] = {}
        self.on_its_way: dict[Hashable, Guest] = {}
        """The earlier batch's guests, by the identifiers and the slots of its records."""
        self.links: list[Link] = []
        self.earlier_links: dict[Guest, list[Link]] = defaultdict(list)
        if earlier:
            self.take_over(earlier)

    def take_over(self, earlier: "Directory") -> None:
        """The earlier batch is still being stored, so neither lookups nor tables may show it."""
        for entry, guest, identifiers in earlier.added:
            self.remember(entry, guest.current, identifiers)
            if guest.current.id:
                self.guests_by_id[guest.current.id] = guest.current
            for sign in (*identifiers, (entry.key, entry.version, entry.slot)):
                self.on_its_way[sign] = guest

        changed = {guest.current for _, guest, _ in earlier.added}
        for guest in changed:
            guest.expected_records = guest.record_count
            guest.stored_counts = {}
            guest.new_records = 0
            guest.has_profile = False
        for guest_id, guest in earlier.guests_by_id.items():
            if guest.current in changed:
                self.guests_by_id[guest_id] = guest.current

        for link in earlier.links:
            owner = link.owner.current
            # What was read of anyone else may be out of date by now.
            if owner not in changed and owner.id:
                owner = self.guest_with_id(owner.id)
            self.earlier_links[owner].append(link)

    @cached_property
    def review_threshold(self) -> int:
        return self.engine.matching().review_threshold if self.engine else HIGHEST_THRESHOLD

    @cached_property
    def identifier_rules(self) -> list[Rule]:
        return self.engine.identifier_rules() if self.engine else []

    @cached_property
    def has_negative_rules(self) -> bool:
        return bool(self.engine and any(self.engine.negative_rules(page_size=1)))

    @cached_property
    def kept_apart(self) -> dict[str, set[str]]:
        """For each record, those that a steward has said are another person's."""
        kept_apart = defaultdict(set)
        for rule in self.engine.negative_rules() if self.engine and self.has_negative_rules else []:
            kept_apart[rule.record_a].add(rule.record_b)
            kept_apart[rule.record_b].add(rule.record_a)
        return dict(kept_apart)

    def rule_for(self, contact: Identifier) -> str:
        """`IGNORE`, `PERFECT_MATCH`, `MASKED_ALIAS` or nothing. The tenant's first rule decides."""
        domain = contact.value.partition("@")[2] if contact.kind == Kind.EMAIL else None
        listed = contact.as_listed
        for rule in self.identifier_rules:
            if rule.match_kind == "EMAIL_DOMAIN" and rule.value == domain:
                return rule.rule
            if rule.match_kind == "EXACT" and (rule.identifier_type, rule.value) == listed:
                return rule.rule
        return ""

    def can_join(self, contact: Identifier) -> bool:
        return self.rule_for(contact) in ("", "PERFECT_MATCH")

    def look_up(self, identifiers: Iterable[Identifier]) -> None:
        """Side by side. `holders` then answers from memory."""
        new = []
        for identifier in dict.fromkeys(identifiers):
            if identifier in self.looked_up or identifier in self.failures:
                continue
            if identifier.as_listed in self.listed and not self.has_negative_rules:
                self.looked_up[identifier] = [self.listed[identifier.as_listed]]
            else:
                new.append(identifier)
        answers, failures = self.ask(lambda engine, one: engine.lookup(one.kind, one.value), new)
        self.failures.update(failures)

        suspects = []
        for identifier in new:
            if identifier in failures:
                continue
            self.looked_up[identifier] = []
            for profile in answers.get(identifier, []):
                guest = self.guest_with_id(profile.id, found_by=identifier)
                guest.add_profile(profile)
                self.looked_up[identifier].append(guest)
                # Another source system's record shows in members that ours never or always have.
                members = profile.profile.keys()
                if members.isdisjoint((RESERVATION, BOOKING)) or not members <= OUR_MEMBERS:
                    suspects.append(guest)
                elif len(answers[identifier]) == 1:
                    self.note_listed(profile, guest)

        # One such record is enough to leave the tenant's threshold alone.
        if suspects and not self.has_met_other_source:
            self.read_records(suspects[:1], must_succeed=False)

    def note_listed(self, profile: Profile, guest: Guest) -> None:
        """A profile lists all of a guest's identifiers, which spares looking each one up.

        Short of an unmerge, no stranger has one that was looked up before it was sent. That is so
        of every external id, and of the contacts of a guest whose only record has such an id.
        """
        is_checked = profile.record_count == 1 and guest.external_ids
        for identifier in profile.identifiers:
            if is_checked or identifier.type == EXTERNAL_KEY:
                self.listed[identifier.type, identifier.value] = guest

    def note_sole_record(self, guest_id: str, details: Details, external_id: str) -> None:
        """Takes from the connector's own tables what a lookup would show of a new guest."""
        guest = self.guest_with_id(guest_id)
        if details.document or guest.record_count or self.has_negative_rules:
            return
        guest.has_profile = True
        guest.stored_counts[guest_id] = 1
        guest.profiles.append(details)
        self.listed[as_identifier(external_id).as_listed] = guest
        for contact in details.contacts:
            if contact.identifies and not contact.needs_country:
                self.listed[contact.identifier.as_listed] = guest

    def holders(self, identifier: Identifier) -> list[Guest]:
        """The guests whom a record with this identifier would join."""
        if identifier not in self.looked_up:
            self.look_up([identifier])
        if identifier in self.failures:
            raise Unanswered(self.failures[identifier])

        guests = [guest.current for guest in self.looked_up[identifier]]
        if identifier in self.unstored:
            guests.append(self.unstored[identifier].current)
        self.looked_up[identifier] = list(dict.fromkeys(guests))
        return self.looked_up[identifier]

    def spare_lookup(self, external_id: str, booking_id: str) -> Identifier:
        """Takes the holders of an id from the booking's rosters, where those are sure to do.

        An id that follows from the booking, and is not on it, is nowhere. One that is on it may
        have gone on to other bookings, where a steward may have parted it from its guest.
        """
        identifier = as_identifier(external_id)
        booking = self.bookings[booking_id]
        if identifier not in self.looked_up and booking.is_whole:
            guests = [guest.current for guest in booking.guests_by_external_id.get(external_id, [])]
            stored = [guest for guest in guests if guest.id]
            are_known = all(guest.has_profile or not guest.unread_ids for guest in stored)
            if not stored or (are_known and not self.has_negative_rules):
                self.looked_up[identifier] = guests
        return identifier

    def read_rosters(self, keys: Collection[Key]) -> None:
        """A roster that cannot be read may cost a duplicate, but joins nobody. It is skipped."""
        new = [key for key in keys if key not in self.read_objects]
        rosters, failures = self.ask(lambda engine, key: engine.roster(*key), new)
        self.read_objects.update(new)
        self.unreadable_objects.update(failures)

        for key, roster in rosters.items():
            for entry, guest_id in entries_of_roster(key, roster):
                guest = self.guest_with_id(guest_id, found_by=(key, entry.version, entry.slot))
                self.owners[entry.source_record_id] = guest
                guest.add_entry(entry)
                self.bookings[entry.booking_id].add(entry, guest)

    def read_records(self, guests: Iterable[Guest], must_succeed: bool = True) -> None:
        by_id = {guest_id: guest for guest in guests for guest_id in sorted(guest.unread_ids)}
        answers, failures = self.ask(Engine.records, by_id)
        for guest_id, records in answers.items():
            guest = by_id[guest_id]
            guest.unread_ids.remove(guest_id)
            guest.stored_counts[guest_id] = len(records)
            for record in records.values():
                guest.add_record(record)
            self.has_met_other_source |= bool(guest.from_other_sources)
        if failures and must_succeed:
            raise Unanswered(next(iter(failures.values())))

    def parted_from(self, ours: Collection[Guest], others: Collection[Guest]) -> list[Guest]:
        """Those of the others whom a steward has said not to merge with one of ours."""
        stored = {guest for guest in [*ours, *others] if guest.id}
        if len(stored) < 2 or not self.kept_apart:
            return []

        self.read_records(stored)
        forbidden: set[str] = set()
        for guest in ours:
            for record_id in guest.record_ids & self.kept_apart.keys():
                forbidden |= self.kept_apart[record_id] - guest.record_ids
        return [guest for guest in others if not forbidden.isdisjoint(guest.record_ids)]

    def is_spent(self, guests: Collection[Guest]) -> bool:
        """Whether one more record of these guests would pass a threshold that is at its highest."""
        records = sum(guest.record_count for guest in guests)
        return records >= HIGHEST_THRESHOLD and records >= self.review_threshold

    def add(self, entry: Entry, joined: list[Guest], identifiers: list[Identifier]) -> Guest:
        """Does in memory what the engine will do with the record."""
        by_size = sorted(joined, key=lambda guest: guest.record_count)
        guest = by_size.pop() if by_size else Guest()
        for other in by_size:
            guest.absorb(other)

        guest.add_entry(entry)
        self.remember(entry, guest, identifiers)
        self.added.append((entry, guest, identifiers))
        return guest

    def remember(self, entry: Entry, guest: Guest, identifiers: list[Identifier]) -> None:
        self.bookings[entry.booking_id].add(entry, guest)
        for identifier in identifiers:
            self.unstored[identifier] = guest

    def guest_with_id(self, guest_id: str, found_by: Hashable = None) -> Guest:
        if guest_id not in self.guests_by_id:
            self.guests_by_id[guest_id] = Guest(guest_id)
        guest = self.guests_by_id[guest_id].current

        # The engine has stored a new guest of the earlier batch, and its answer is still to come.
        coming = self.on_its_way.get(found_by)
        if coming and not coming.current.id:
            coming.current.absorb(guest)
        return guest.current

    def ask(
        self, read: Callable[[Engine, T], R], items: Collection[T]
    ) -> tuple[dict[T, R], dict[T, RemoteError]]:
        engine = self.engine
        if engine is None or not items:
            return {}, {}
        return engine.each_apart(lambda item: read(engine, item), items)
