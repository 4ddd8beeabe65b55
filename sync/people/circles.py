"""A guest's circle: those who came with that guest, or under that guest's contact.

Most people who come back have no contact of their own, so they are looked for in the circle.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from sync.mapping.versions import BOOKING, Key
from sync.people.directory import Directory, Link, Tie
from sync.people.entries import Entry
from sync.people.guests import CROWD, Guest


class Member(NamedTuple):
    """Someone in a circle as the connector's tables know them, by one of their records."""

    guest_id: str
    key: Key
    source_record_id: str
    tie: Tie


ReadMembers = Callable[[Collection[str]], dict[str, list[Member]]]
"""Gives the members for each of these guest ids. Of a crowd, it may give just enough to tell."""


class Circle:
    def __init__(self) -> None:
        self.members: dict[Guest, Member | None] = {}
        """None for someone whose record is only planned so far."""
        self.users: set[Guest] = set()
        """Those who have had the owner's contact."""
        self.borrowers: set[Guest] = set()
        """Those of them whom someone else booked."""

    def add(self, guest: Guest, stored: Member | None, tie: Tie) -> None:
        # A crowd's members are never compared, so there is no use in counting past the limit.
        if not self.is_crowd:
            self.members.setdefault(guest, stored)
        if tie >= Tie.BOOKED_WITH_CONTACT and len(self.users) <= CROWD:
            self.users.add(guest)
        if tie == Tie.BORROWER and len(self.borrowers) <= CROWD:
            self.borrowers.add(guest)

    @property
    def is_crowd(self) -> bool:
        return len(self.members) > CROWD

    def has_crowded_contact(self, entry: Entry) -> bool:
        """As a booker, an assistant keeps her email however many she books with it."""
        return len(self.borrowers if entry.key.type == BOOKING else self.users) > CROWD


class Circles:
    """Those of one batch: what the tables have, the batch before it, and what it adds itself."""

    def __init__(self, directory: Directory, read_members: ReadMembers | None) -> None:
        self.directory = directory
        self.read_members = read_members
        self.stored: dict[str, list[Member]] = {}
        self.by_owner: dict[Guest, Circle] = {}

    def of(self, owner: Guest) -> Circle:
        owner = owner.current
        if owner in self.by_owner:
            return self.by_owner[owner]

        # One query serves every guest who is known by now.
        if self.read_members and owner.id and owner.id not in self.stored:
            guest_ids = {owner.id, *self.directory.guests_by_id} - self.stored.keys()
            self.stored.update(self.read_members(guest_ids))

        circle = self.by_owner[owner] = Circle()
        for member in self.stored.get(owner.id, []):
            circle.add(self.directory.guest_with_id(member.guest_id), member, member.tie)
        for link in self.directory.earlier_links.get(owner, []):
            circle.add(link.member.current, None, link.tie)
        return circle

    def link(self, owner: Guest, member: Guest, tie: Tie) -> None:
        if owner.current is not member:
            self.of(owner).add(member, None, tie)
            self.directory.links.append(Link(owner, member, tie))

    def unite(self, owners: Iterable[Guest]) -> Circle:
        """One circle for guests who are about to become one."""
        united = Circle()
        for circle in map(self.of, owners):
            for guest, stored in circle.members.items():
                united.add(guest, stored, Tie.COMPANION)
            united.users |= circle.users
            united.borrowers |= circle.borrowers
        return united

    def members(self, owner: Guest) -> list[Guest]:
        """Nobody in a crowd. Each comes with at least one entry, and so with a name."""
        circle = self.of(owner)
        if circle.is_crowd:
            return []

        # A roster says who has a record now, so a merge since the last refresh does no harm.
        unknown = {}
        for guest, stored in circle.members.items():
            if stored and not guest.current.entries_by_object:
                unknown[guest] = stored
        self.directory.read_rosters({stored.key for stored in unknown.values()})

        members = []
        for guest in circle.members:
            if guest in unknown:
                # The one who cannot be read may be a namesake, so nobody else is a safe choice.
                if unknown[guest].key in self.directory.unreadable_objects:
                    return []
                guest = self.directory.owners.get(unknown[guest].source_record_id, guest)
            if guest.current.descriptions and guest.current is not owner.current:
                members.append(guest.current)
        return list(dict.fromkeys(members))
