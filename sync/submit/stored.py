"""Notes what the engine holds of a version: guest ids, withheld contacts, and who has left.

The caller has locked the tenant's state.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from connections.clients.engine_answers import RosterRecord
from connections.models import Connection
from sync.erasure import left_in_engine
from sync.guest_ids import hold
from sync.guest_ids.hold import Stored
from sync.mapping.versions import Key, Slot
from sync.models import ApaleoObject, Change, HeldGuestId, WithheldContact
from sync.people.plan import Withholding, withheld_from_payload
from sync.tenant.compare import Comparison

Withheld = Mapping[tuple[Key, Slot], Sequence[Withholding]]


def note_stored(
    connection: Connection,
    objects: Sequence[Stored],
    withheld: Withheld,
    cause: str,
    asked_at: datetime,
    merges: Mapping[str, str],
) -> None:
    held_before = hold.replace_slots(connection, objects, cause)

    replaced = []
    held_now = set()
    for row, version, answers in objects:
        if held_before[row.pk]:
            replaced.append((version, held_before[row.pk]))
        for answer in answers.values():
            held_now.add((row.pk, answer.guest_id or ""))
    left_in_engine.note_anonymised(connection, replaced, held_now)

    note_withheld(connection, objects, withheld)
    hold.follow_merges(connection, merges, {guest_id for _, guest_id in held_now}, asked_at)


def note_withheld(connection: Connection, objects: Sequence[Stored], withheld: Withheld) -> None:
    new_rows = []
    sent_before = []
    record_ids = []
    for row, version, answers in objects:
        if row.submitted_at:
            sent_before.append(row.pk)
            record_ids += [answer.source_record_id for answer in answers.values()]
        for slot, answer in answers.items():
            for withholding in withheld[version.key, slot]:
                new_row = WithheldContact(
                    connection=connection,
                    object_id=row.pk,
                    role=slot.role,
                    position=slot.position,
                    source_record_id=answer.source_record_id or "",
                    kind=withholding.kind,
                    reason=withholding.reason,
                    guest_id=withholding.holder_id,
                    difference=withholding.difference or "",
                )
                new_rows.append(new_row)

    old_rows = WithheldContact.objects.filter(connection=connection, object__in=sent_before)
    old_rows.filter(source_record_id__in=record_ids).delete()
    old_rows.current().update(is_superseded=True)
    WithheldContact.objects.bulk_create(new_rows)


def note_adopted(
    connection: Connection, adopted: Sequence[tuple[ApaleoObject, Comparison]]
) -> None:
    """Takes the ids of rosters. An object that holds those records already keeps its decisions."""
    if not adopted:
        return
    rows = [row for row, _ in adopted]
    held = hold.by_object(HeldGuestId.objects.filter(connection=connection, object__in=rows))

    objects = []
    withheld = {}
    for row, comparison in adopted:
        if record_ids_of(held[row.pk]) == record_ids_of(comparison.entries):
            continue
        objects.append(Stored(row, comparison.version, comparison.entries))
        for slot in comparison.entries:
            withheld[row.key, slot] = withheld_from_payload(comparison.payloads.get(slot, {}))

    asked_at = min(comparison.asked_at for _, comparison in adopted)
    note_stored(connection, objects, withheld, Change.Cause.ADOPTED, asked_at, merges={})


def record_ids_of(slots: Mapping[Slot, HeldGuestId | RosterRecord]) -> dict[Slot, str]:
    return {slot: held.source_record_id for slot, held in slots.items()}
