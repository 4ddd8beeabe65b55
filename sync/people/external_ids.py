"""The values of `externalGuestId`. Apaleo has no id for a person, so they are derived."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import count

from django.conf import settings

from sync.people.contacts import Identifier
from sync.people.entries import Entry

EXTERNAL_KEY = "EXTERNAL_KEY"


def as_identifier(external_id: str) -> Identifier:
    return Identifier(EXTERNAL_KEY, f"{settings.ENGINE_SOURCE_SYSTEM}:{external_id}")


def from_identifier(kind: str, value: str) -> str:
    """Empty unless it is one of ours."""
    source_system, _, external_id = value.partition(":")
    is_ours = kind == EXTERNAL_KEY and source_system == settings.ENGINE_SOURCE_SYSTEM
    return external_id if is_ours else ""


def ids_on_booking(entry: Entry) -> Iterator[str]:
    """The id for this name on this booking, and then further ones for a namesake."""
    name = entry.details.plain_name
    yield derive("booking", entry.booking_id, name)
    for number in count(1):
        place = f"{entry.key} {entry.slot} {entry.version}"
        yield derive("namesake", place, name, str(number))


def derive(*parts: str) -> str:
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:32]
