"""What the page of a guest shows. The name is the only detail of the person on it."""

from typing import Any

from django.http import HttpRequest

from connections.admin.scope import connection_names
from connections.models import Connection
from guestgraph_apaleo.admin.guest import namesakes
from guestgraph_apaleo.admin.guest.listing import (
    count_erased,
    listing_for,
    may_be_deleted,
    stays_of,
)
from guestgraph_apaleo.admin.guest.status import GuestStatus
from guestgraph_apaleo.admin.guest.visible import may_see_names, names_of
from sync.mapping.versions import RESERVATION
from sync.models import HeldGuestId, LeftGuestId, WithheldContact

# Rows in each table. Another page would ask the engine for every stay again.
MOST_ROWS = 100
MOST_NAMES = 5


def context(
    request: HttpRequest, connection: Connection, guest_id: str, guest_status: GuestStatus
) -> dict[str, Any]:
    listing = listing_for(request, connection, guest_status)
    ours = [line for line in listing.own if line.connection_name == connection.name]
    keys = {line.record.key for line in listing.own}
    reservations = sum(key.type == RESERVATION for key in keys)

    erased = count_erased(connection, listing)
    guest_ids = guest_status.guest_ids

    # What was withheld in favour of a guest who has since become this one no longer matters.
    record_ids = {line.record.source_record_id for line in listing.own}
    objects = {line.stay for line in listing.own if line.stay}
    notes = WithheldContact.objects.current().filter(object__in=objects).select_related("object")
    newest_first = notes.exclude(guest_id__in=guest_ids).order_by("-object_id", "kind")
    withheld = [note for note in newest_first if note.source_record_id in record_ids]

    # A placeholder's page shows those whom it has replaced.
    left = LeftGuestId.objects.filter(connection=connection).order_by("-pk")
    left = left.select_related("object")
    replaced_ids = set()
    if guest_status.is_placeholder:
        left = left.filter(object__in={line.stay for line in ours})[:MOST_ROWS]
        replaced_ids = {row.guest_id for row in left} - {guest_id}
    else:
        left = left.filter(guest_id__in=guest_ids)[:MOST_ROWS]

    # The user's other connections that have sent the guest, or withheld the guest's contacts.
    notes = WithheldContact.objects.filter(connection__in=connection_names(request))
    withholding = notes.filter(guest_id__in=guest_ids).values_list("connection_id", flat=True)
    neighbours = {*withholding.distinct(), *(line.connection_name for line in listing.own)}

    held = HeldGuestId.objects.filter(connection=connection, guest_id=guest_id)
    other_guest_ids = {line.record.guest_id for line in listing.own} - {guest_id, ""}
    stays, former_stays = stays_of(connection, listing, guest_status)
    names = []
    if guest_status.guest and may_see_names(request) and listing.own:
        names = names_of(request, guest_status.guest.search.person)

    return {
        **namesakes.context(request, guest_status),
        "guest_id": guest_id,
        "names": names[:MOST_NAMES],
        "stays": stays,
        "former_stays": former_stays,
        "guest_status": guest_status,
        "listing": listing,
        "most": MOST_ROWS,
        "own": listing.own[:MOST_ROWS],
        "others": listing.others[:MOST_ROWS],
        "reservations": reservations,
        "bookings": len(keys) - reservations,
        "withheld": withheld,
        "left": list(left),
        "undecided": list(held.awaiting_person().select_related("object")[:MOST_ROWS]),
        "other_guest_ids": sorted(other_guest_ids),
        "replaced_ids": sorted(replaced_ids),
        "neighbours": sorted(neighbours - {connection.name, ""}),
        "has_unknown_sender": listing.has_hidden or any(not line.stay for line in listing.own),
        "erased": erased,
        "has_script": may_be_deleted(connection, listing, guest_status),
        "is_erased": bool(ours) and erased == len(ours),
        "is_erasable": guest_status.is_from_engine and erased < len(ours) and not replaced_ids,
    }
