"""Every write of a held guest id, with its item in the feed. The caller has locked the tenant."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from connections.batches import insert
from connections.clients.engine import Entry, Result
from connections.models import Connection
from sync.mapping.versions import Key, Slot, Version
from sync.models import ApaleoObject, Change, HeldGuestId, Merge, WithheldContact
from sync.people.placeholders import placeholder_slots

log = logging.getLogger(__name__)
Cause, ACTIVE = Change.Cause, HeldGuestId.Status.ACTIVE.value
Held = tuple[str, str]
"""A guest id and its status."""
NOTHING: Held = ("", "")


class Stored(NamedTuple):
    row: ApaleoObject
    version: Version
    answers: Mapping[Slot, Result | Entry]


def tell(connection: Connection, cause: str, moves: Iterable[tuple[Key, Slot, Held, Held]]) -> None:
    """Takes each slot with what it held before and what it holds now."""
    name, now = connection.name, timezone.now()
    insert(
        Change,
        "connection object_type object_id role position previous_guest_id guest_id status cause at",
        [
            (name, *key, *slot, old[0], *new, str(cause), now)
            for key, slot, old, new in moves
            if old != new
        ],
    )


def hold(
    connection: Connection, objects: Sequence[Stored], cause: str
) -> dict[int, dict[Slot, HeldGuestId]]:
    """Replaces all slots of these objects, and releases those that are gone. Gives the old ones."""
    held_before = [stored.row.pk for stored in objects if stored.row.submitted_at]
    old_rows = HeldGuestId.objects.filter(connection=connection, object__in=held_before)
    old = by_object(old_rows.order_by("pk"))
    old_rows.delete()

    new = []
    moves = []
    for row, version, answers in objects:
        before = {slot: (held.guest_id, held.status) for slot, held in old[row.pk].items()}
        placeholders = placeholder_slots(version)
        for slot, answer in answers.items():
            guest_id = answer.guest_id or ""
            record_id = answer.source_record_id or ""
            new.append((connection.name, row.pk, *slot, guest_id, record_id, slot in placeholders))
            moves.append((version.key, slot, before.pop(slot, NOTHING), (guest_id, ACTIVE)))
        moves += [(version.key, slot, was, NOTHING) for slot, was in before.items()]
    insert(
        HeldGuestId, "connection object role position guest_id source_record_id is_placeholder", new
    )
    tell(connection, cause, moves)
    return old


def by_object(slots: Iterable[HeldGuestId]) -> dict[int, dict[Slot, HeldGuestId]]:
    found: dict[int, dict[Slot, HeldGuestId]] = defaultdict(dict)
    for slot in slots:
        found[slot.object_id][slot.slot] = slot
    return found


def change(connection: Connection, slots: QuerySet[HeldGuestId], cause: str, **values: Any) -> int:
    moves = [
        (key, slot, old, (values.get("guest_id", old[0]), values.get("status", old[1])))
        for key, slot, old in holdings(slots)
    ]
    tell(connection, cause, moves)
    return slots.update(**values)


def release(connection: Connection, slots: QuerySet[HeldGuestId], cause: str) -> int:
    tell(connection, cause, [(*one, NOTHING) for one in holdings(slots)])
    return slots.delete()[0]


def holdings(slots: QuerySet[HeldGuestId]) -> list[tuple[Key, Slot, Held]]:
    fields = ("object__object_type", "object__object_id", "role", "position", "guest_id", "status")
    return [(Key(*v[:2]), Slot(*v[2:4]), v[4:]) for v in slots.order_by("pk").values_list(*fields)]


def note_merges(connection: Connection, merges: Mapping[str, str]) -> None:
    Merge.objects.bulk_create(
        [Merge(connection=connection, absorbed=one, survivor=merges[one]) for one in merges],
        update_conflicts=True,
        unique_fields=["connection", "absorbed"],
        update_fields=["survivor", "at"],
    )
    withheld = WithheldContact.objects.filter(connection=connection)
    outdated = withheld.filter(guest_id__in=list(merges)).values_list("guest_id", flat=True)
    for absorbed in set(outdated):
        survivor = Merge.objects.filter(connection=connection).survivor_of(absorbed)
        withheld.filter(guest_id=absorbed).update(guest_id=survivor)


def follow_merges(
    connection: Connection, merges: Mapping[str, str], answered: set[str], asked_at: datetime
) -> None:
    """An answered id may have been absorbed since, in the same request or by another worker's."""
    note_merges(connection, merges)
    known = Merge.objects.filter(connection=connection)
    recent = set(known.filter(at__gte=asked_at).values_list("absorbed", flat=True))
    active = HeldGuestId.objects.filter(connection=connection, status=ACTIVE)
    absorbed = active.filter(guest_id__in=recent & {*merges, *answered})
    for guest_id in set(absorbed.values_list("guest_id", flat=True)):
        survivor = known.survivor_of(guest_id)
        log.info("%s: guest %s was merged into %s", connection, guest_id, survivor)
        slots = active.filter(guest_id=guest_id)
        change(connection, slots, Cause.MERGED, guest_id=survivor, guest_updated_at="")
