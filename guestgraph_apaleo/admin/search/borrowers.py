"""Finds the people whose records went without a contact. The engine has no lookup for those.

The notes of withheld contacts have no value, so they only say which rosters are worth reading.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.db.models import Q

from connections.access import Clients
from guestgraph_apaleo.admin.search.guests import MOST_GUESTS, InEngine
from sync.mapping.versions import Key
from sync.models import Erasure, WithheldContact
from sync.people.contacts import Contact
from sync.people.entries import entries_of_roster
from sync.people.plan import Reason

MOST_NOTES = 5000
# A note does not say which of its holder's emails it is about, so one for a guest is too few.
NOTES_PER_GUEST = 3


def stays_to_read(
    names: Collection[str], contact: Contact, holder_ids: Collection[str]
) -> tuple[dict[str, set[Key]], bool]:
    """By connection. Also says whether there are more than that."""
    erased_ids = Erasure.objects.filter(connection__in=names).values_list("guest_id", flat=True)
    # The engine may have deleted the holder, and an adopted record's is not known at first.
    possible_holders = Q(guest_id__in=[*holder_ids, ""]) | Q(guest_id__in=erased_ids)
    notes = WithheldContact.objects.filter(
        possible_holders, connection__in=names, kind=contact.kind, reason=Reason.SHARED
    )
    newest = list(notes.with_own_guest().select_related("object").order_by("-pk")[:MOST_NOTES])

    keys: dict[str, set[Key]] = defaultdict(set)
    taken: Counter[tuple[str, str]] = Counter()
    is_cut = len(newest) == MOST_NOTES
    for note in newest:
        # A superseded record's guest is not held.
        user = (note.guest_id, note.own_guest_id or note.object.object_id)
        if len(keys[note.connection_id]) >= NOTES_PER_GUEST * MOST_GUESTS:
            is_cut = True
        elif taken[user] < NOTES_PER_GUEST:
            taken[user] += 1
            keys[note.connection_id].add(note.object.key)
    return keys, is_cut


def on_stays(clients: Clients, contact: Contact, keys: Collection[Key]) -> list[InEngine]:
    keys_by_guest = defaultdict(set)
    for key, roster in clients.engine.rosters(sorted(keys)).items():
        for entry, guest_id in entries_of_roster(key, roster):
            if entry.details.is_named and contact.identifier in entry.withheld:
                keys_by_guest[guest_id].add(key)
    return list(keys_by_guest.items())
