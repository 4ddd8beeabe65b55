"""Writes the held guest ids of objects whose rows the caller has locked."""

from collections.abc import Mapping, Sequence

from connections.clients.engine import Entry, Result
from connections.models import Connection
from sync.mapping.versions import Slot
from sync.models import ApaleoObject, HeldGuestId
from sync.submit.compare import Comparison


def hold(
    connection: Connection, answers: Mapping[ApaleoObject, Mapping[Slot, Result | Entry]]
) -> None:
    """Replace all slots of these objects; a slot that is gone is released."""
    if held_before := [row.pk for row in answers if row.submitted_at]:
        HeldGuestId.objects.filter(connection=connection, object__in=held_before).delete()
    HeldGuestId.objects.bulk_create(
        HeldGuestId(
            connection_id=connection.name,
            object_id=row.pk,
            role=slot.role,
            position=slot.position,
            guest_id=answer.guest_id or "",
            source_record_id=answer.source_record_id or "",
        )
        for row, slots in answers.items()
        for slot, answer in slots.items()
    )


def adopt(connection: Connection, adopted: Sequence[tuple[ApaleoObject, Comparison]]) -> None:
    """Take the ids of rosters. An object that holds those records already keeps its decisions."""
    if not adopted:
        return
    held: dict[int, dict[Slot, str]] = {row.pk: {} for row, _ in adopted}
    for slot in HeldGuestId.objects.filter(connection=connection, object__in=list(held)):
        held[slot.object_id][slot.slot] = slot.source_record_id
    hold(
        connection,
        {
            row: found.entries
            for row, found in adopted
            if held[row.pk] != {slot: e.source_record_id for slot, e in found.entries.items()}
        },
    )
