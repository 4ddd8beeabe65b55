"""A guest's whole list as CSV, from which the engine's administrator works."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from guestgraph_apaleo.admin.guest.listing import Line, Listing
from sync.guest_ids.export import FORMATS, as_csv

COLUMNS = (
    "whose",
    "sourceRecordId",
    "guestId",
    "connection",
    "objectType",
    "objectId",
    "role",
    "position",
    "version",
)


def as_response(listing: Listing, file_name: str) -> HttpResponse:
    rows: list[list[object]] = [list(COLUMNS)]
    for line in listing.own:
        rows.append(cells("OWN", line))
    for line in listing.others:
        rows.append(cells("ANOTHER_PERSON", line))

    headers = {"Content-Disposition": content_disposition_header(True, file_name) or ""}
    return HttpResponse(as_csv(rows), content_type=FORMATS["csv"], headers=headers)


def cells(whose: str, line: Line) -> list[object]:
    record = line.record
    return [
        whose,
        record.source_record_id,
        record.guest_id,
        line.connection_name,
        *record.key,
        *record.slot,
        record.version,
    ]
