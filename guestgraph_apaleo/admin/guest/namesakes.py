"""Finds the guests who may be the same person, though the connector would not join them."""

from typing import Any

from django.http import HttpRequest

from connections.admin.base import telling_faults
from connections.admin.scope import connection_names
from guestgraph_apaleo.admin.guest.status import GuestStatus
from guestgraph_apaleo.admin.guest.visible import may_see_names, name_in, sent_by
from sync.erasure.find import GuestRecords
from sync.erasure.record_search import guest_of
from sync.models import WithheldContact
from sync.people.details import Details
from sync.people.entries import Entry, entries_of_roster
from sync.people.evidence import Relation
from sync.people.same import compare
from sync.people.spelling import Likeness
from sync.submit.members import read_members

# Each takes a read of the engine. A crowd, such as on the desk's email, can have more.
MOST_STAYS = 300
MOST_SHOWN = 100


def find_namesakes(guest: GuestRecords) -> tuple[dict[str, Entry], bool]:
    """An entry for each, from every circle of the person's, and whether some stays went unread."""
    clients = guest.search.clients
    person = guest.search.person
    around = [pair for pairs in guest.search.on_bookings.values() for pair in pairs]
    notes = WithheldContact.objects.filter(
        connection=clients.connection,
        object__object_id__in={key.id for key in person.entries_by_object},
    )
    holder_ids = set()
    for record_id, holder_id in notes.values_list("source_record_id", "guest_id"):
        if holder_id and record_id in person.record_ids:
            holder_ids.add(holder_id)

    owner_ids = guest.guest_ids | holder_ids
    owner_ids.update(owner for entry, owner in around if entry.slot.role != "ADDITIONAL_GUEST")
    keys = {}
    for members in read_members(clients.connection, owner_ids).values():
        for member in members:
            if member.guest_id not in guest.guest_ids:
                keys[member.guest_id] = member.key
    unread = sorted(set(keys.values()) - {entry.key for entry, _ in around})
    for key, roster in clients.engine.rosters(unread[:MOST_STAYS]).items():
        around += entries_of_roster(key, roster)
    # Whoever has a contact that the person went without is in no circle of their own.
    for holder_id, records in clients.engine.each(clients.engine.records, holder_ids).items():
        around += [(entry, holder_id) for entry in guest_of(records.values()).entries()]

    listed_ids = {record.source_record_id for record in guest.records}
    known = dict.fromkeys(person.descriptions, Relation.CIRCLE)
    entries = {}
    for entry, owner in around:
        is_listed = owner in guest.guest_ids or entry.source_record_id in listed_ids
        if not is_listed and has_like_name(entry.details, known):
            entries[owner] = entry
    return entries, len(unread) > MOST_STAYS


def has_like_name(details: Details, known: dict[Details, Relation]) -> bool:
    """Whatever the birth dates and documents say, since one of those may be mistyped."""
    if not details.is_named or not any(map(details.may_be, known)):
        return False
    if compare(details, known).is_same:
        return True

    bare = Details(details.first_name, details.last_name)
    known_bare = {Details(one.first_name, one.last_name): Relation.SAME_OBJECT for one in known}
    first, surname = compare(bare, known_bare).name_distance
    return bool(first < Likeness.OTHER_INITIAL and surname < Likeness.DIFFERENT)


def context(request: HttpRequest, guest_status: GuestStatus) -> dict[str, Any]:
    if not guest_status.guest:
        return {}

    with telling_faults(request, "Guests who may be the same person could not be looked for."):
        entries, is_cut = find_namesakes(guest_status.guest)
        stays = sent_by(connection_names(request), {entry.key for entry in entries.values()})
        rows = []
        for guest_id, entry in entries.items():
            if entry.key in stays:
                name = name_in(entry.details) if may_see_names(request) else ""
                rows.append((guest_id, name, stays[entry.key]))
        has_more = is_cut or len(rows) > MOST_SHOWN
        return {"namesakes": rows[:MOST_SHOWN], "has_more_namesakes": has_more}
    return {}
