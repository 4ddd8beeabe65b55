"""Held guest ids for other systems: all of them page by page, and then each change."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from connections.batches import Among
from connections.models import Connection
from sync.models import ApaleoObject, Change, HeldGuestId, Merge, SyncState


class BadCursor(ValueError):
    pass


class CursorExpired(Exception):
    def __str__(self) -> str:
        return "The feed no longer reaches back to this cursor. Export, and go on from there"


def cursor_at(change: Change) -> str:
    """With the time, since a database that was restored gives the same ids to other changes."""
    return f"{change.pk}-{round(change.at.timestamp() * 1000)}"


def numbers(cursor: str, count: int) -> list[int]:
    parts = cursor.split("-")
    if len(parts) != count or not all(p.isascii() and p.isdecimal() and len(p) < 19 for p in parts):
        raise BadCursor
    return [int(part) for part in parts]


def pruned_through(connection: Connection) -> int:
    states = SyncState.objects.filter(connection=connection)
    return states.values_list("changes_pruned_through", flat=True).first() or 0


def latest_cursor(connection: Connection) -> str:
    last = Change.objects.filter(connection=connection).order_by("pk").last()
    return cursor_at(last) if last else f"{pruned_through(connection)}-0"


def changes(connection: Connection, cursor: str | None, limit: int) -> tuple[list[Change], str]:
    """The next changes, and the cursor after them. With none, it begins at the oldest."""
    cursor = cursor or f"{pruned_through(connection)}-0"
    after, _ = numbers(cursor, 2)
    rows = Change.objects.filter(connection=connection, pk__gte=after).order_by("pk")
    found = list(rows[: limit + 1])
    # Asked last, since pruning may go on during the read.
    horizon = pruned_through(connection)
    is_known = after > horizon and found and cursor_at(found[0]) == cursor
    if after != horizon and not is_known:
        raise CursorExpired
    found = [change for change in found if change.pk > after][:limit]
    return found, cursor_at(found[-1]) if found else cursor


def expire(connection: Connection, before: datetime) -> QuerySet[Change]:
    """Moves the feed's horizon past the old changes, and gives them for deleting."""
    rows = Change.objects.filter(connection=connection).order_by("pk")
    first_kept = rows.filter(at__gte=before).first()
    last_old = rows.filter(pk__lt=first_kept.pk).last() if first_kept else rows.last()
    if last_old is None or last_old.at >= before:
        return rows.none()
    states = SyncState.objects.filter(connection=connection, changes_pruned_through__lt=last_old.pk)
    states.update(changes_pruned_through=last_old.pk)
    return rows.filter(pk__lte=last_old.pk)


class Held(NamedTuple):
    """It reads like a `Change`, so that one piece of code can take both."""

    object_type: str
    object_id: str
    role: str
    position: int | None
    guest_id: str
    status: str
    at: datetime
    previous_guest_id: str
    cause: str


class HeldIds:
    """Read while they change. Following the feed from `changes_cursor` then corrects the copy."""

    def __init__(
        self, connection: Connection, cursor: str | None = None, guest_id: str = ""
    ) -> None:
        self.rows = HeldGuestId.objects.filter(connection=connection).order_by("object_id", "pk")
        if guest_id:
            survivor = Merge.objects.filter(connection=connection).survivor_of(guest_id)
            self.rows = self.rows.filter(guest_id__in={guest_id, survivor})
        *self.after, change, stamp = numbers(cursor or f"0-0-{latest_cursor(connection)}", 4)
        self.changes_cursor, self.at = f"{change}-{stamp}", timezone.now()

    @property
    def cursor(self) -> str:
        return "{}-{}-{}".format(*self.after, self.changes_cursor)

    def page(self, limit: int) -> list[Held]:
        object_pk, pk = self.after
        rows = self.rows.filter(object__gte=object_pk).exclude(Q(object=object_pk, pk__lte=pk))
        found = list(
            rows.values_list("object", "pk", "role", "position", "guest_id", "status")[:limit]
        )
        self.after = list(found[-1][:2]) if found else self.after
        # Not a join, which the database would make from the first object on for each page.
        objects = ApaleoObject.objects.filter(Among("pk", {row[0] for row in found}))
        cause = Change.Cause.HELD.value
        keys = {pk: key for pk, *key in objects.values_list("pk", "object_type", "object_id")}
        return [
            Held._make((*keys[row[0]], *row[2:], self.at, "", cause))
            for row in found
            if row[0] in keys
        ]

    def __iter__(self) -> Iterator[list[Held]]:
        while page := self.page(2000):
            yield page
