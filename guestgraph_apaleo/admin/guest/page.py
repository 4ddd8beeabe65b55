"""What the page of a guest shows. The name is the only detail of the person on it."""

from typing import Any

from django.http import HttpRequest

from connections.admin.scope import connection_names
from connections.models import Connection
from guestgraph_apaleo.admin.guest import namesakes
from guestgraph_apaleo.admin.guest.listing import (
    Line,
    count_erased,
    listing_for,
    may_be_deleted,
    stays_of,
)
from guestgraph_apaleo.admin.guest.names import may_see_names, names_of
from guestgraph_apaleo.admin.guest.status import GuestStatus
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
    withheld = withheld_from(listing.own, guest_status)
    left = left_in_engine(connection, guest_status, ours)
    replaced_ids = set()
    if guest_status.is_placeholder:
        replaced_ids = {row.guest_id for row in left} - {guest_id}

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
        "stays": stays[:MOST_ROWS],
        "stay_count": len(stays),
        "former_stays": former_stays[:MOST_ROWS],
        "former_stay_count": len(former_stays),
        "guest_status": guest_status,
        "listing": listing,
        "most": MOST_ROWS,
        "own": listing.own[:MOST_ROWS],
        "others": listing.others[:MOST_ROWS],
        "reservations": reservations,
        "bookings": len(keys) - reservations,
        "withheld": withheld[:MOST_ROWS],
        "withheld_count": len(withheld),
        "left": left,
        "undecided": list(held.awaiting_person().select_related("object")[:MOST_ROWS]),
        "other_guest_ids": sorted(other_guest_ids),
        "replaced_ids": sorted(replaced_ids),
        "neighbours": neighbours(request, connection, guest_status, listing.own),
        "has_unknown_sender": listing.has_hidden or any(not line.stay for line in listing.own),
        "erased": erased,
        "has_script": may_be_deleted(connection, listing, guest_status),
        "is_erased": bool(ours) and erased == len(ours),
        "is_erasable": guest_status.is_from_engine and erased < len(ours) and not replaced_ids,
    }


def withheld_from(lines: list[Line], guest_status: GuestStatus) -> list[WithheldContact]:
    record_ids = {line.record.source_record_id for line in lines}
    stays = {line.stay for line in lines if line.stay}
    rows = WithheldContact.objects.current().filter(object__in=stays).select_related("object")
    # What was withheld in favour of a guest who has since become this one no longer matters.
    newest_first = rows.exclude(guest_id__in=guest_status.guest_ids).order_by("-object_id", "kind")
    return [row for row in newest_first if row.source_record_id in record_ids]


def left_in_engine(
    connection: Connection, guest_status: GuestStatus, lines: list[Line]
) -> list[LeftGuestId]:
    """For a placeholder, those whom it has replaced."""
    rows = LeftGuestId.objects.filter(connection=connection).select_related("object")
    if guest_status.is_placeholder:
        rows = rows.filter(object__in={line.stay for line in lines})
    else:
        rows = rows.filter(guest_id__in=guest_status.guest_ids)
    return list(rows.order_by("-pk")[:MOST_ROWS])


def neighbours(
    request: HttpRequest, connection: Connection, guest_status: GuestStatus, lines: list[Line]
) -> list[str]:
    """The user's other connections that have sent the guest, or withheld the guest's contacts."""
    withheld = WithheldContact.objects.filter(
        connection__in=connection_names(request), guest_id__in=guest_status.guest_ids
    )
    names = set(withheld.values_list("connection_id", flat=True).distinct())
    names.update(line.connection_name for line in lines)
    return sorted(names - {connection.name, ""})
