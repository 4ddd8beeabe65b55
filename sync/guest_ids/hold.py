"""Every write of a held guest id, with its item in the feed. The caller has locked the tenant."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from connections.clients.engine_answers import Result, RosterRecord
from connections.models import Connection
from sync.mapping.versions import Slot, Version
from sync.models import ApaleoObject, Change, HeldGuestId, Merge, WithheldContact
from sync.people.placeholders import placeholder_slots

log = logging.getLogger(__name__)


class Stored(NamedTuple):
    """A version that the engine has, with its answer for each slot."""

    row: ApaleoObject
    version: Version
    answers: Mapping[Slot, Result | RosterRecord]


class Held(NamedTuple):
    guest_id: str
    status: str

    @classmethod
    def of(cls, slot: HeldGuestId) -> "Held":
        return cls(slot.guest_id, slot.status)


class Move(NamedTuple):
    row: ApaleoObject
    slot: Slot
    before: Held
    after: Held


NOTHING = Held("", "")


def replace_slots(
    connection: Connection, objects: Sequence[Stored], cause: str
) -> dict[int, dict[Slot, HeldGuestId]]:
    """Holds the answered ids, and releases slots that are gone. Returns the old slots by object."""
    sent_before = [stored.row.pk for stored in objects if stored.row.submitted_at]
    old_rows = HeldGuestId.objects.filter(connection=connection, object__in=sent_before)
    old_slots = by_object(old_rows.order_by("pk"))
    old_rows.delete()

    new_rows = []
    moves = []
    for row, version, answers in objects:
        held_before = {slot: Held.of(old_row) for slot, old_row in old_slots[row.pk].items()}
        placeholders = placeholder_slots(version)
        for slot, answer in answers.items():
            new_row = HeldGuestId(
                connection_id=connection.name,
                object_id=row.pk,
                role=slot.role,
                position=slot.position,
                guest_id=answer.guest_id or "",
                source_record_id=answer.source_record_id or "",
                is_placeholder=slot in placeholders,
            )
            new_rows.append(new_row)
            moves.append(Move(row, slot, held_before.pop(slot, NOTHING), Held.of(new_row)))
        for slot, held in held_before.items():
            moves.append(Move(row, slot, held, NOTHING))

    HeldGuestId.objects.bulk_create(new_rows)
    append_changes(connection, cause, moves)
    return old_slots


def change(connection: Connection, slots: QuerySet[HeldGuestId], cause: str, **values: Any) -> int:
    moves = []
    for row in slots.select_related("object").order_by("pk"):
        after = Held(values.get("guest_id", row.guest_id), values.get("status", row.status))
        moves.append(Move(row.object, row.slot, Held.of(row), after))
    append_changes(connection, cause, moves)
    return slots.update(**values)


def release(connection: Connection, slots: QuerySet[HeldGuestId], cause: str) -> int:
    moves = []
    for row in slots.select_related("object").order_by("pk"):
        moves.append(Move(row.object, row.slot, Held.of(row), NOTHING))
    append_changes(connection, cause, moves)
    released, _ = slots.delete()
    return released


def note_changed_stays(connection: Connection, rows: Sequence[ApaleoObject]) -> None:
    """Tells the feed of everyone on these objects, whose stay is no longer what it was."""
    slots = HeldGuestId.objects.filter(connection=connection, object__in=rows)
    slots_by_object = by_object(slots.order_by("pk"))
    moves = []
    for row in rows:
        for slot, held in slots_by_object[row.pk].items():
            moves.append(Move(row, slot, Held.of(held), Held.of(held)))
    append_changes(connection, Change.Cause.STAY_CHANGED, moves)


def append_changes(connection: Connection, cause: str, moves: Iterable[Move]) -> None:
    now = timezone.now()
    changes = []
    for row, slot, before, after in moves:
        if before == after and cause != Change.Cause.STAY_CHANGED:
            continue
        item = Change(
            connection_id=connection.name,
            object_type=row.object_type,
            object_id=row.object_id,
            role=slot.role,
            position=slot.position,
            previous_guest_id=before.guest_id,
            guest_id=after.guest_id,
            status=after.status,
            cause=cause,
            at=now,
            **row.stay.as_told_of(row.key)._asdict(),
        )
        changes.append(item)
    Change.objects.bulk_create(changes)


def by_object(slots: Iterable[HeldGuestId]) -> dict[int, dict[Slot, HeldGuestId]]:
    slots_by_object: dict[int, dict[Slot, HeldGuestId]] = defaultdict(dict)
    for row in slots:
        slots_by_object[row.object_id][row.slot] = row
    return slots_by_object


def note_merges(connection: Connection, merges: Mapping[str, str]) -> None:
    """Takes the survivor of each guest that was merged away."""
    rows = []
    for absorbed, survivor in merges.items():
        rows.append(Merge(connection=connection, absorbed=absorbed, survivor=survivor))
    Merge.objects.bulk_create(
        rows,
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
    connection: Connection, merges: Mapping[str, str], answered_ids: set[str], asked_at: datetime
) -> None:
    """An answered id may have been absorbed since, in the same request or by another worker's."""
    note_merges(connection, merges)
    known_merges = Merge.objects.filter(connection=connection)
    recently_absorbed = known_merges.filter(at__gte=asked_at).values_list("absorbed", flat=True)
    suspect_ids = set(recently_absorbed) & (answered_ids | set(merges))

    active = HeldGuestId.objects.filter(connection=connection, status=HeldGuestId.Status.ACTIVE)
    still_held = active.filter(guest_id__in=suspect_ids).values_list("guest_id", flat=True)
    for guest_id in set(still_held):
        survivor = known_merges.survivor_of(guest_id)
        log.info("%s: guest %s was merged into %s", connection, guest_id, survivor)
        slots = active.filter(guest_id=guest_id)
        change(connection, slots, Change.Cause.MERGED, guest_id=survivor, guest_updated_at="")
