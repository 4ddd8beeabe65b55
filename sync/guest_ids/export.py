"""Every held guest id of a connection, as CSV or as lines of JSON."""

import csv
import json
from collections.abc import Iterator
from datetime import UTC
from io import StringIO

from django.http import FileResponse

from connections import activity
from connections.models import Connection
from sync.guest_ids.feed import HeldIds
from sync.guest_ids.spool import spool

FORMATS = {"csv": "text/csv; charset=utf-8", "ndjson": "application/x-ndjson"}
MEMBERS = [
    "objectType",
    "objectId",
    "role",
    "position",
    "guestId",
    "previousGuestId",
    "resolutionStatus",
    "cause",
    "at",
    "bookingId",
    "propertyId",
    "arrival",
    "departure",
    "status",
    "channelCode",
]
# What a spreadsheet takes for the start of a formula.
FORMULA = tuple("=+-@\t\r\n")


class Export:
    """Iterates over pieces of text. `cursor` is where the feed goes on from it."""

    def __init__(self, connection: Connection, file_format: str, by: str) -> None:
        self.held = HeldIds(connection)
        self.format = file_format
        self.cursor = self.held.changes_cursor
        self.file_name = f"{connection}-held-ids-{self.cursor}.{file_format}"
        self.name = connection.name
        self.by = by

    def __iter__(self) -> Iterator[str]:
        activity.record(self.name, self.by, f"exported the guest ids as {self.format}")
        at = self.held.at.astimezone(UTC).isoformat().replace("+00:00", "Z")

        if self.format == "csv":
            yield as_csv([list(MEMBERS)])
        for page in self.held:
            rows: list[list[object]] = []
            for held in page:
                slot = [held.object_type, held.object_id, held.role, held.position]
                stay = [value or None for value in held.stay]
                rows.append([*slot, held.guest_id, None, held.status, held.cause, at, *stay])

            if self.format == "csv":
                yield as_csv(rows)
            else:
                items = (dict(zip(MEMBERS, row, strict=True)) for row in rows)
                yield "".join(f"{json.dumps(item)}\n" for item in items)

    def as_response(self) -> FileResponse:
        """Raises `NoRoom` while this caller's last one is being read, or there is no room."""
        return FileResponse(
            spool(self, self.name, self.by),
            as_attachment=True,
            filename=self.file_name,
            content_type=FORMATS[self.format],
            headers={"Changes-Cursor": self.cursor},
        )


def as_csv(rows: list[list[object]]) -> str:
    text = StringIO()
    writer = csv.writer(text)
    for row in rows:
        writer.writerow(map(without_formula, row))
    return text.getvalue()


def without_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.startswith(FORMULA):
        return f"'{cell}"
    return cell
