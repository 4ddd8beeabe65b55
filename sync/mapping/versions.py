"""A version of an object and the people on it, free of Apaleo's field names."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

RESERVATION = "reservation"
BOOKING = "booking"


class Key(NamedTuple):
    type: str
    id: str

    def __str__(self) -> str:
        return f"{self.type} {self.id}"


class Slot(NamedTuple):
    role: str
    position: int | None = None

    def __str__(self) -> str:
        """Such as "booker" or "additional guest 1". It counts from 1, as people do."""
        name = self.role.lower().replace("_", " ")
        if self.position is None:
            return name
        return f"{name} {self.position + 1}"


class Identity(NamedTuple):
    """What the hash rule looks at in a person: each value trimmed, and empty if absent."""

    first_name: str
    last_name: str
    email: str
    phone: str
    birthdate: str
    document_type: str
    document_number: str


class Stay(NamedTuple):
    """What a CRM needs to know of a reservation, in Apaleo's spelling. Each may be empty."""

    booking_id: str = ""
    property_id: str = ""
    arrival: str = ""
    departure: str = ""
    stay_status: str = ""
    channel_code: str = ""

    def as_told_of(self, key: Key) -> "Stay":
        """Other systems get a booking's own id as its `bookingId`."""
        return self._replace(booking_id=key.id) if key.type == BOOKING else self


@dataclass(frozen=True, repr=False)
class Person:
    slot: Slot
    identity: Identity
    entry: Mapping[str, Any]
    """The person as Apaleo gave them. Only the mapping looks inside."""
    booked_on: str = ""
    """The day on which the object was created."""
    property_country: str = ""

    @property
    def own_country(self) -> str:
        address = self.entry.get("address")
        code = address.get("countryCode") if isinstance(address, dict) else None
        return code.strip().upper() if isinstance(code, str) else ""

    @property
    def country(self) -> str:
        """Where a phone number without a calling code is taken to be."""
        return self.own_country or self.property_country


@dataclass(frozen=True, repr=False)
class Version:
    key: Key
    modified: str
    """Exactly as Apaleo spells it."""
    people: tuple[Person, ...]
    start: str | None
    end: str | None
    context: Mapping[str, Any]
    stay: Stay = field(default_factory=Stay)
    """Empty on a booking, whose reservations may differ in all of it."""
    booker: Person | None = None
    """A reservation's copy of its booker, who claims contacts first. It is never sent."""
    everyone: tuple[Person, ...] = ()
    """Set where `people` leaves out someone who is erased."""
    erased_records: frozenset[str] = frozenset()
    erasure_ids: frozenset[int] = frozenset()
    """The erasures by which people were left out."""
    changed_erasure_ids: frozenset[int] = frozenset()
    """Those of them whose entry is no longer on the object as it was."""

    @property
    def booking_id(self) -> str:
        return self.stay.booking_id

    @property
    def booking_group(self) -> str:
        """The id that a booking and its reservations have in common."""
        return self.booking_id or self.key.id

    @cached_property
    def instant(self) -> datetime | None:
        return instant(self.modified)

    @cached_property
    def hash(self) -> str:
        """A version is sent only if this differs from the last that was."""
        if self.key.type == BOOKING:
            return self.hash_with([instant(self.start), instant(self.end)])
        return self.people_hash

    @property
    def people_hash(self) -> str:
        return self.hash_with([])

    def is_dated(self, modified: str) -> bool:
        """Whether that is this version's date. The engine spells an instant in its own way."""
        if self.modified == modified:
            return True
        return self.instant is not None and self.instant == instant(modified)

    def hash_with(self, dates: list[datetime | None]) -> str:
        people = [(person.slot, person.identity) for person in self.people]
        text = json.dumps([people, dates], default=str)
        return blake2b(text.encode(), digest_size=16).hexdigest()


def instant(text: object) -> datetime | None:
    """None for anything but a date and time with a zone."""
    try:
        parsed = datetime.fromisoformat(str(text))
        return parsed.astimezone(UTC) if parsed.tzinfo else None
    except (ValueError, OverflowError):
        return None
