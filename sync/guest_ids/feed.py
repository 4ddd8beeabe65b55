"""Held guest ids for other systems: all of them page by page, and then each change."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from connections.models import Connection
from sync.mapping.versions import Key, Stay
from sync.models import ApaleoObject, Change, HeldGuestId, Merge, SyncState

ROWS_PER_PAGE = 2000


class BadCursor(ValueError):
    pass


class CursorExpired(Exception):
    def __str__(self) -> str:
        return (
            "This cursor is too old, or the connector was restored from a backup. "
            "Export, and go on from there"
        )


def cursor_at(change: Change) -> str:
    """With the time, since a database that was restored gives the same ids to other changes."""
    return f"{change.pk}-{round(change.at.timestamp() * 1000)}"


def numbers(cursor: str, count: int) -> list[int]:
    parts = cursor.split("-")
    if len(parts) != count or not all(re.fullmatch("[0-9]{1,18}", part) for part in parts):
        raise BadCursor
    return [int(part) for part in parts]


def pruned_through(connection: Connection) -> int:
    states = SyncState.objects.filter(connection=connection)
    return states.values_list("changes_pruned_through", flat=True).first() or 0


def latest_cursor(connection: Connection) -> str:
    last = Change.objects.filter(connection=connection).order_by("pk").last()
    if last is None:
        return oldest_cursor(connection)
    return cursor_at(last)


def oldest_cursor(connection: Connection) -> str:
    return f"{pruned_through(connection)}-0"


def changes(connection: Connection, cursor: str | None, limit: int) -> tuple[list[Change], str]:
    """The next changes, and the cursor after them. With none, it begins at the oldest."""
    cursor = cursor or oldest_cursor(connection)
    last_read_pk, _ = numbers(cursor, 2)
    # From the cursor's own change on, which shows that the cursor is one of this database.
    rows = Change.objects.filter(connection=connection, pk__gte=last_read_pk).order_by("pk")
    items = list(rows[: limit + 1])

    # Asked last, since pruning may go on during the read.
    last_pruned_pk = pruned_through(connection)
    is_still_there = last_read_pk > last_pruned_pk and items and cursor_at(items[0]) == cursor
    if not is_still_there and last_read_pk != last_pruned_pk:
        raise CursorExpired

    unread = [change for change in items if change.pk > last_read_pk][:limit]
    if not unread:
        return [], cursor
    return unread, cursor_at(unread[-1])


def expire(connection: Connection, before: datetime) -> QuerySet[Change]:
    """Notes that the changes before that time are pruned, and returns them for deleting."""
    rows = Change.objects.filter(connection=connection).order_by("pk")
    first_kept = rows.filter(at__gte=before).first()
    old_rows = rows.filter(pk__lt=first_kept.pk) if first_kept else rows
    last_old = old_rows.last()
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
    stay: Stay
    at: datetime
    previous_guest_id: str = ""
    cause: str = Change.Cause.HELD.value


class HeldIds:
    """Read while they change. Following the feed from `changes_cursor` then corrects the copy."""

    def __init__(
        self, connection: Connection, cursor: str | None = None, guest_id: str = ""
    ) -> None:
        self.rows = HeldGuestId.objects.filter(connection=connection).order_by("object_id", "pk")
        if guest_id:
            survivor = Merge.objects.filter(connection=connection).survivor_of(guest_id)
            self.rows = self.rows.filter(guest_id__in={guest_id, survivor})

        # Its cursor has the last slot that was read, and then the feed's cursor at the first page.
        cursor = cursor or f"0-0-{latest_cursor(connection)}"
        self.last_object_pk, self.last_slot_pk, change_pk, change_time = numbers(cursor, 4)
        self.changes_cursor = f"{change_pk}-{change_time}"
        self.at = timezone.now()

    @property
    def cursor(self) -> str:
        return f"{self.last_object_pk}-{self.last_slot_pk}-{self.changes_cursor}"

    def page(self, limit: int) -> list[Held]:
        already_read = Q(object=self.last_object_pk, pk__lte=self.last_slot_pk)
        unread = self.rows.filter(object__gte=self.last_object_pk).exclude(already_read)
        fields = ("pk", "object_id", "role", "position", "guest_id", "status")
        slots = list(unread.values_list(*fields, named=True)[:limit])
        if not slots:
            return []
        self.last_object_pk = slots[-1].object_id
        self.last_slot_pk = slots[-1].pk

        # Not a join, which the database would make from the first object on for each page.
        objects = ApaleoObject.objects.filter(pk__in={slot.object_id for slot in slots})
        stays = {}
        columns = ("pk", "object_type", "object_id", *Stay._fields)
        for pk, object_type, object_id, *values in objects.values_list(*columns):
            key = Key(object_type, object_id)
            stays[pk] = (key, Stay(*values).as_told_of(key))

        items = []
        for slot in slots:
            # A refill may have deleted the object between the two queries.
            if slot.object_id in stays:
                key, stay = stays[slot.object_id]
                place = (*key, slot.role, slot.position)
                items.append(Held(*place, slot.guest_id, slot.status, stay, self.at))
        return items

    def __iter__(self) -> Iterator[list[Held]]:
        while page := self.page(ROWS_PER_PAGE):
            yield page
