"""Who keeps each contact. The engine joins whoever shares one, so it travels for one person."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, cast

from sync.mapping.contacts import Contact, Kind, contacts
from sync.mapping.likeness import Claimant, Digests, Likeness, Match
from sync.mapping.versions import Person, Slot, Version


class Reason(StrEnum):
    SHARED = "SHARED"
    PLACEHOLDER = "PLACEHOLDER"
    FILLER = "FILLER"


class Withholding(NamedTuple):
    kind: Kind
    reason: Reason
    digest: str


Withheld = Mapping[Slot, Sequence[Withholding]]


@dataclass(frozen=True, repr=False)
class Request:
    """A person who asks to be sent with these contacts."""

    object_id: str
    slot: Slot
    claimant: Claimant | None
    contacts: dict[str, Contact]
    """By digest."""

    @classmethod
    def of(cls, object_id: str, person: Person, digests: Digests) -> "Request":
        found = {digests.of(f"{one.kind}:{one.value}"): one for one in contacts(person)}
        return cls(object_id, person.slot, Claimant.of(person.identity, digests), found)

    @cached_property
    def claimable(self) -> list[str]:
        found = self.contacts.items() if self.claimant else ()
        return [digest for digest, contact in found if not contact.is_filler]

    def withholding(self, digest: str) -> Withholding:
        contact = self.contacts[digest]
        reason = Reason.SHARED if self.claimant else Reason.PLACEHOLDER
        return Withholding(contact.kind, Reason.FILLER if contact.is_filler else reason, digest)


class Party(NamedTuple):
    """The requests of one version, after that of its booker."""

    booker: list[Request]
    people: list[Request]

    @classmethod
    def of(cls, version: Version, digests: Digests) -> "Party":
        if digests not in version.memo:
            version.memo[digests] = cls.worked_out(version, digests)
        return cast(Party, version.memo[digests])

    @classmethod
    def worked_out(cls, version: Version, digests: Digests) -> "Party":
        people = [Request.of(version.key.id, person, digests) for person in version.people]
        booker = version.booker
        if booker is None or booker.identity == version.people[0].identity:
            return cls([], people)
        return cls([Request.of(version.booking_id, booker, digests)], people)


@dataclass(slots=True)
class Entry:
    keeper: str = ""
    """Names a person, and is the same on all their contacts. Empty while nobody has this one."""
    first_on: str = ""
    rivals: list[Likeness] = field(default_factory=list)
    """People it was withheld from, whom a vague entry could mean as well as its keeper."""


class Ledger:
    """Works on the entries that it was given, and notes what it changes."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.keepers: dict[str, Likeness] = {}
        self.same_as: dict[str, str] = {}
        self.changed_entries: set[str] = set()
        self.changed_keepers: set[str] = set()

    def admit(self, party: Party) -> Withheld:
        for request in party.booker:
            self.grant(request, self.recognise(request, [], set()))
        served: set[str] = set()
        withheld = {}
        for request in party.people:
            kept = self.grant(request, self.recognise(request, party.people, served))
            served.update(map(self.keeper_of, kept))
            if refused := [digest for digest in request.contacts if digest not in kept]:
                withheld[request.slot] = [request.withholding(digest) for digest in refused]
        return withheld

    def replay(self, request: Request) -> None:
        """Learn from a record that the engine holds with these contacts, doubtful or not."""
        found = {d: match for d in request.claimable if (match := self.match(request, d))}
        self.grant(request, found, vacant=[d for d in request.claimable if not self.keeper_of(d)])

    def refuse(self, request: Request, digests: Iterable[str]) -> None:
        """Remember that these were withheld, where that could decide a later request."""
        for digest in digests:
            assert request.claimant
            entry, rival = self.entries.setdefault(digest, Entry()), request.claimant.likeness
            keeper = self.keepers.get(self.keeper_of(digest))
            matters = not keeper or (rival.resembles(keeper) and not self.match(request, digest))
            if matters and rival not in entry.rivals:
                entry.rivals.append(rival)
                self.changed_entries.add(digest)

    def recognise(
        self, request: Request, companions: Sequence[Request], served: set[str]
    ) -> dict[str, Match]:
        """The contacts whose keeper this person is, beyond doubt."""
        found = {}
        for digest in request.claimable:
            match = self.match(request, digest)
            # Two slots of one object are two people, even under one name.
            if not match or self.keeper_of(digest) in served:
                continue
            others = [one for one in companions if one.claimant != request.claimant]
            could_be_another = match.unconfirmed and (
                self.was_refused(request, digest) or any(self.match(one, digest) for one in others)
            )
            if not could_be_another:
                found[digest] = match
        return found

    def grant(
        self, request: Request, found: Mapping[str, Match], vacant: list[str] | None = None
    ) -> list[str]:
        """Gives the contacts that travel. From here on they all belong to one person."""
        if vacant is None:
            free = [digest for digest in request.claimable if not self.keeper_of(digest)]
            vacant = [digest for digest in free if not self.was_refused(request, digest)]
        kept = vacant.copy()
        if found:
            best = max(found, key=lambda digest: len(found[digest].unconfirmed))
            keeper, (likeness, unconfirmed) = self.keeper_of(best), found[best]
            # "A. Keller" with Anna's email and Arno's phone would make one guest of the two.
            kept += [digest for digest, one in found.items() if one.unconfirmed <= unconfirmed]
            for other in {*map(self.keeper_of, kept)} - {keeper, ""}:
                self.same_as[other] = keeper
                self.changed_keepers.add(other)
            if likeness != self.keepers[keeper]:
                self.keepers[keeper] = likeness
                self.changed_keepers.add(keeper)
        elif vacant and request.claimant:
            keeper = vacant[0]
            self.keepers[keeper] = request.claimant.likeness
        for digest in vacant:
            rivals = self.entries[digest].rivals if digest in self.entries else []
            rivals = [rival for rival in rivals if rival.resembles(self.keepers[keeper])]
            self.entries[digest] = Entry(keeper, request.object_id, rivals)
            self.changed_entries.add(digest)
        self.refuse(request, [digest for digest in request.claimable if digest not in kept])
        return kept

    def keeper_of(self, digest: str) -> str:
        return self.resolve(self.entries[digest].keeper) if digest in self.entries else ""

    def resolve(self, keeper: str) -> str:
        while keeper in self.same_as:
            keeper = self.same_as[keeper]
        return keeper

    def match(self, request: Request, digest: str) -> Match | None:
        keeper = self.keeper_of(digest)
        return request.claimant.match(self.keepers[keeper]) if keeper and request.claimant else None

    def was_refused(self, request: Request, digest: str) -> bool:
        rivals = self.entries[digest].rivals if digest in self.entries else []
        return bool(request.claimant and any(map(request.claimant.match, rivals)))
