"""Finds the guests who have an id or a contact, with the connections that they concern."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.http import HttpRequest

from connections.access import Clients
from connections.admin.scope import limit_of
from guestgraph_apaleo.admin.guest.visible import may_see_names, names_of, sent_by
from guestgraph_apaleo.admin.search import lookup
from sync.erasure.record_search import guest_of
from sync.mapping.versions import Key
from sync.models import HeldGuestId, LeftGuestId, Merge, WithheldContact
from sync.people.contacts import Contact
from sync.people.entries import entry_of_record
from sync.people.guests import Guest

# For each connection. Past the review threshold, one contact can have thousands of guests.
MOST_GUESTS = 100

# A guest id, and the objects of that guest's records.
InEngine = tuple[str, set[Key]]
# A connection's name, and a guest id.
Match = tuple[str, str]


def with_contact(clients: Clients, contact: Contact) -> list[InEngine]:
    profiles = clients.engine.lookup(contact.kind, contact.value)
    largest_first = sorted(profiles, key=lambda profile: -profile.record_count)
    return read_guests(clients, [profile.id for profile in largest_first[:MOST_GUESTS]])


def with_id(clients: Clients, guest_id: str) -> list[InEngine]:
    """An id that was merged away or split stays as it is, since its page says what happened."""
    guest = clients.engine.guest(guest_id)
    if guest is None:
        return []

    keys = set()
    for _, current_keys in read_guests(clients, guest.current_guest_ids or [guest_id]):
        keys.update(current_keys)
    return [(guest_id, keys)]


def read_guests(clients: Clients, guest_ids: Collection[str]) -> list[InEngine]:
    guests = []
    for guest_id, records in clients.engine.each(clients.engine.records, guest_ids).items():
        entries = map(entry_of_record, records.values())
        guests.append((guest_id, {entry.key for entry in entries if entry}))
    return guests


def matches_for(request: HttpRequest, answered: list[tuple[str, InEngine]]) -> list[Match]:
    """Each connection of a tenant gets the same answer, though the guest may be a neighbour's."""
    matches = []
    unrelated: dict[str, Match] = {}
    for name, (guest_id, keys) in sorted(answered, key=lambda answer: answer[0]):
        if sent_by([name], keys) or in_own_rows([name], guest_id):
            matches.append((name, guest_id))
        else:
            unrelated.setdefault(guest_id, (name, guest_id))

    if limit_of(request) is None:
        for _, guest_id in matches:
            unrelated.pop(guest_id, None)
        matches += unrelated.values()
    return list(dict.fromkeys(matches))


def with_names(
    request: HttpRequest, matches: Sequence[Sequence[str]]
) -> list[tuple[str, str, str]]:
    """Each match's connection and guest id, and the guest's name if the user may see it."""
    guest_ids = defaultdict(list)
    for name, guest_id in matches if may_see_names(request) else ():
        guest_ids[name].append(guest_id)

    def read(clients: Clients) -> list[tuple[str, Guest]]:
        answers = clients.engine.each(clients.engine.records, guest_ids[clients.connection.name])
        return [(guest_id, guest_of(records.values())) for guest_id, records in answers.items()]

    connections = [one for one in lookup.askable(request, "") if one.name in guest_ids]
    names = {}
    for _, (guest_id, guest) in lookup.ask_tenants(connections, read).found:
        names[guest_id] = next(iter(names_of(request, guest)), "")
    rows = [(name, guest_id, names.get(guest_id, "")) for name, guest_id in matches]
    return sorted(rows, key=lambda row: row[2])


def in_own_rows(names: Collection[str], guest_id: str) -> list[Match]:
    """Those of the connections whose rows name the guest, or a guest that was merged with it."""
    merges = Merge.objects.filter(connection__in=names)
    survivor = merges.survivor_of(guest_id)
    guest_ids = {survivor, *merges.absorbed_by(survivor)}

    knowing: set[str] = set()
    for model in (HeldGuestId, LeftGuestId, WithheldContact):
        rows = model.objects.filter(connection__in=names, guest_id__in=guest_ids)
        knowing.update(rows.values_list("connection_id", flat=True).distinct())
    return [(name, guest_id) for name in sorted(knowing)]
