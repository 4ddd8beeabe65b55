"""Notices a contact or a name that so many entries bear that it tells nobody apart."""

from collections import defaultdict
from collections.abc import Iterable

from sync.mapping.records import Kind
from sync.mapping.versions import RESERVATION, Key
from sync.people.contacts import Contact, Identifier
from sync.people.details import Details
from sync.people.directory import Directory
from sync.people.external_ids import MOST_BORROWERS, as_identifier, borrower_ids
from sync.people.guests import Entry, Guest


class Crowds:
    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.names_by_contact: dict[Identifier, set[str]] = defaultdict(set)
        self.rooms_by_name: dict[tuple[str, str], set[Key]] = defaultdict(set)

    def count(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            name = entry.details.plain_name
            if name and entry.key.type == RESERVATION:
                self.rooms_by_name[entry.booking_id, name].add(entry.key)
            for contact in entry.details.contacts:
                # One person's name may be spelled in many ways, but seldom with other initials.
                self.names_by_contact[contact.identifier].add(initials(entry.details))

    def is_on_several_rooms(self, entry: Entry) -> bool:
        """A group's rooms bear the booker's name until the travellers are known."""
        if entry.key.type != RESERVATION:
            return False
        return len(self.rooms_by_name[entry.booking_id, entry.details.plain_name]) > 1

    def has_a_room(self, entry: Entry) -> bool:
        """Whether a reservation of the booking is in exactly this name."""
        return bool(self.rooms_by_name[entry.booking_id, entry.details.plain_name])

    def borrowers(self, contact: Contact) -> dict[str, list[Guest]]:
        """The guests who were sent without this contact because it is another's, by their id."""
        borrowers: dict[str, list[Guest]] = {}
        for external_id in borrower_ids(contact):
            guests = self.directory.holders(as_identifier(external_id))
            if not guests:
                break
            borrowers[external_id] = guests
        return borrowers

    def do_many_share(self, contact: Contact, details: Details) -> bool:
        """Whether the contact is no evidence that two namesakes are one."""
        if is_named_after(contact, details):
            return False
        if len(self.names_by_contact[contact.identifier]) > MOST_BORROWERS + 1:
            return True
        return len(self.borrowers(contact)) == MOST_BORROWERS


def initials(details: Details) -> str:
    words = details.name.given[:1] + details.name.surnames[:1]
    return "".join(sorted(word[0] for word in words))


def is_named_after(contact: Contact, details: Details) -> bool:
    """An assistant's address stays hers, however many travellers she books for."""
    if contact.kind != Kind.EMAIL:
        return False
    mailbox = contact.value.partition("@")[0]
    words = details.name.given + details.name.surnames
    return any(len(word) > 2 and word in mailbox for word in words)
