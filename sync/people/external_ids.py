"""The values of `externalGuestId`. Apaleo has no id for a person, so they are derived."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import count

from django.conf import settings

from sync.people.contacts import Contact, Identifier
from sync.people.guests import Entry

EXTERNAL_KEY = "EXTERNAL_KEY"
# A household or a small office. A contact that more people borrow is the desk's or an agency's.
MOST_BORROWERS = 8


def as_identifier(external_id: str) -> Identifier:
    return Identifier(EXTERNAL_KEY, f"{settings.ENGINE_SOURCE_SYSTEM}:{external_id}")


def ids_on_booking(entry: Entry) -> Iterator[str]:
    """The id for this name on this booking, and then further ones for namesakes."""
    name = entry.details.plain_name
    yield derive("booking", entry.booking_id, name)
    for number in count(1):
        yield derive("namesake", entry.key.id, name, str(number))


def borrower_ids(contact: Contact) -> Iterator[str]:
    """The ids that go, one after the other, to those who have this contact but do not own it.

    They are numbered, so looking them up shows who else has the contact, and how many.
    """
    for number in range(MOST_BORROWERS):
        yield derive("borrower", contact.kind, contact.value, str(number))


def derive(*parts: str) -> str:
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:32]
