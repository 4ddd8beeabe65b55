"""What the engine knows of the people in one batch. Each thing is asked for once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from django.conf import settings

from connections.clients.engine import Engine
from connections.clients.engine_answers import Profile, Roster, Rule, StoredRecord
from connections.clients.errors import RemoteError
from sync.mapping.documents import trimmed
from sync.mapping.records import parse_key, stored_booking_id, stored_withheld
from sync.mapping.versions import Key, Slot, instant
from sync.people.contacts import Identifier
from sync.people.details import Details
from sync.people.external_ids import as_identifier
from sync.people.guests import Entry, Guest

# Past the review threshold, one email has hundreds of guests. The profiles of the rest must do.
MOST_GUESTS_READ = 8

T = TypeVar("T")
R = TypeVar("R")


class Unanswered(Exception):
    """The engine works, but fails on something that this version's people depend on."""

    def __init__(self, error: RemoteError) -> None:
        super().__init__(str(error))


class Directory:
    """Without an engine it starts empty, and so tells what a new tenant would come to hold."""

    def __init__(self, engine: Engine | None, earlier: "Directory | None" = None) -> None:
        self.engine = engine
        self.guests_by_id: dict[str, Guest] = {}
        self.looked_up: dict[Identifier, list[Guest]] = {}
        self.failures: dict[Identifier, RemoteError] = {}
        self.bookings: dict[str, list[tuple[Entry, Guest]]] = defaultdict(list)
        self.added: list[tuple[Entry, Guest, list[Identifier]]] = []
        self.unstored: dict[Identifier, Guest] = {}
        self.masked_domains: set[str] | None = None
        if earlier:
            self.take_over(earlier)

    def take_over(self, earlier: "Directory") -> None:
        """The earlier batch is still being stored, so lookups may not show its records yet."""
        for entry, guest, identifiers in earlier.added:
            self.remember(entry, guest.current, identifiers)
            if guest.current.id:
                self.guests_by_id[guest.current.id] = guest.current

        changed = {guest.current for _, guest, _ in earlier.added}
        for guest in changed:
            guest.earlier_records += guest.new_records
            guest.new_records = 0
            guest.has_profile = False
        for guest_id, guest in earlier.guests_by_id.items():
            if guest.current in changed:
                self.guests_by_id[guest_id] = guest.current

    def look_up(self, identifiers: Iterable[Identifier]) -> None:
        """Side by side. `holders` then answers from memory."""
        new = set(identifiers) - self.looked_up.keys() - self.failures.keys()
        answers, failures = self.ask(lookup, new)
        self.failures.update(failures)
        for identifier in new - failures.keys():
            self.looked_up[identifier] = []
            for profile in answers.get(identifier, []):
                guest = self.guest_with_id(profile.id)
                guest.add_profile(profile)
                self.looked_up[identifier].append(guest)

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

    def read_rosters(self, keys: Collection[Key]) -> None:
        """A roster that cannot be read may cost a duplicate, but joins nobody. It is skipped."""
        rosters, _ = self.ask(lambda engine, key: engine.roster(*key), keys)
        for key, roster in rosters.items():
            for entry, guest_id in entries_of_roster(key, roster):
                guest = self.guest_with_id(guest_id)
                guest.add_entry(entry)
                self.bookings[entry.booking_id].append((entry, guest))

    def take_ids_from_rosters(self) -> None:
        """Spares the lookup of an id whose guests are known, profile and all.

        A lookup lists every id of the guest, so a regular's would cost more with each stay.
        """
        guests_by_external_id = defaultdict(list)
        for entries in self.bookings.values():
            for entry, guest in entries:
                if entry.external_id:
                    guests_by_external_id[entry.external_id].append(guest.current)

        for external_id, guests in guests_by_external_id.items():
            if all(guest.has_profile for guest in guests):
                self.looked_up.setdefault(as_identifier(external_id), guests)

    def read_records(self, guest: Guest) -> None:
        guest_ids = sorted(guest.unread_ids)[:MOST_GUESTS_READ]
        answers, failures = self.ask(Engine.records, guest_ids)
        if failures:
            raise Unanswered(next(iter(failures.values())))

        guest.unread_ids.clear()
        for records in answers.values():
            for record in records.values():
                add_record(guest, record)

    def is_masked(self, address: str) -> bool:
        """Whether the engine knows this email for a relay alias, and makes no identifier of it."""
        if self.masked_domains is None and self.engine:
            self.note_rules(self.engine.identifier_rules())
        return address.partition("@")[2] in (self.masked_domains or ())

    def note_rules(self, rules: Iterable[Rule]) -> None:
        self.masked_domains = {rule.value for rule in rules if rule.rule == "MASKED_ALIAS"}

    def add(self, entry: Entry, joined: list[Guest], identifiers: list[Identifier]) -> Guest:
        """Does in memory what the engine will do with the record."""
        by_size = sorted(joined, key=lambda guest: guest.record_count)
        guest = by_size.pop() if by_size else Guest()
        for other in by_size:
            guest.absorb(other)

        guest.add_entry(entry)
        guest.new_records += 1
        self.remember(entry, guest, identifiers)
        self.added.append((entry, guest, identifiers))
        return guest

    def remember(self, entry: Entry, guest: Guest, identifiers: list[Identifier]) -> None:
        self.bookings[entry.booking_id].append((entry, guest))
        for identifier in identifiers:
            self.unstored[identifier] = guest

    def guest_with_id(self, guest_id: str) -> Guest:
        if guest_id not in self.guests_by_id:
            self.guests_by_id[guest_id] = Guest(guest_id)
        return self.guests_by_id[guest_id].current

    def ask(
        self, read: Callable[[Engine, T], R], items: Collection[T]
    ) -> tuple[dict[T, R], dict[T, RemoteError]]:
        engine = self.engine
        if engine is None or not items:
            return {}, {}
        return engine.each_apart(lambda item: read(engine, item), items)


def lookup(engine: Engine, identifier: Identifier) -> list[Profile]:
    return engine.lookup(identifier.kind, identifier.value)


def entries_of_roster(key: Key, roster: Roster | None) -> list[tuple[Entry, str]]:
    """Everyone who was on any version of the object, each with the id of their guest."""
    entries = []
    for seen in roster.observations if roster else []:
        details = Details.of_payload(seen.extracted)
        withheld_kinds = stored_withheld(seen.extracted)
        withheld = [contact for contact in details.contacts if contact.kind in withheld_kinds]
        entry = Entry(
            details,
            booking_id=stored_booking_id(key, seen.extracted),
            key=key,
            version=instant(seen.object_version),
            slot=Slot(seen.role, seen.position),
            external_id=trimmed(seen.extracted.get("externalGuestId")),
            source_record_id=seen.source_record_id,
            withheld=frozenset(contact.identifier for contact in withheld),
        )
        if seen.guest_id:
            entries.append((entry, seen.guest_id))
    return entries


def entry_of_record(record: StoredRecord) -> Entry | None:
    """None for a record of another source system."""
    place = parse_key(record.external_key)
    if place is None or record.source_system != settings.ENGINE_SOURCE_SYSTEM:
        return None
    key, slot, modified = place
    return Entry(
        Details.of_payload(record.payload),
        booking_id=stored_booking_id(key, record.payload),
        key=key,
        version=instant(modified),
        slot=slot,
        source_record_id=record.id,
    )


def add_record(guest: Guest, record: StoredRecord) -> None:
    if entry := entry_of_record(record):
        guest.add_entry(entry)
    else:
        guest.add_description(Details.of_payload(record.payload))
