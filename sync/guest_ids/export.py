"""Every held guest id of a connection, as CSV or as lines of JSON."""

import csv
import json
from collections.abc import Iterator
from datetime import UTC
from io import StringIO

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from connections import activity
from connections.models import Connection
from sync.guest_ids.feed import Held, HeldIds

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
]
# What a spreadsheet takes for the start of a formula.
FORMULA = tuple("=+-@\t\r\n")


class Export:
    """Iterates over pieces of text. `cursor` is where the feed goes on from it."""

    def __init__(self, connection: Connection, file_format: str, by: str) -> None:
        self.held, self.format = HeldIds(connection), file_format
        self.cursor = self.held.changes_cursor
        self.file_name = f"{connection}-held-ids-{self.cursor}.{file_format}"
        self.name, self.by = connection.name, by

    def __iter__(self) -> Iterator[str]:
        activity.record(self.name, self.by, f"exported the held guest ids as {self.format}")
        at = self.held.at.astimezone(UTC).isoformat().replace("+00:00", "Z")

        def values(one: Held) -> list[object]:
            slot = [one.object_type, one.object_id, one.role, one.position]
            return [*slot, one.guest_id, None, one.status, one.cause, at]

        if self.format == "csv":
            yield as_csv([list(MEMBERS)])
        for page in self.held:
            yield (as_csv if self.format == "csv" else as_ndjson)([values(one) for one in page])

    def as_response(self) -> StreamingHttpResponse:
        headers = {
            "Content-Disposition": content_disposition_header(True, self.file_name) or "",
            "Changes-Cursor": self.cursor,
        }
        return StreamingHttpResponse(iter(self), content_type=FORMATS[self.format], headers=headers)


def as_csv(rows: list[list[object]]) -> str:
    text = StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def as_ndjson(rows: list[list[object]]) -> str:
    return "".join(json.dumps(dict(zip(MEMBERS, row, strict=True))) + "\n" for row in rows)
