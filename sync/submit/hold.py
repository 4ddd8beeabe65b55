"""Writes what objects hold in the engine. The caller has locked the tenant's state and the rows."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from connections.clients.engine import Entry, Result
from connections.models import Connection
from sync.mapping.ledger import Withheld
from sync.mapping.likeness import Digests
from sync.mapping.records import stored_withholdings
from sync.mapping.versions import Slot
from sync.models import ApaleoObject, HeldGuestId, Merge
from sync.submit.compare import Comparison
from sync.submit.contacts import note_withheld

log = logging.getLogger(__name__)


class Stored(NamedTuple):
    row: ApaleoObject
    answers: Mapping[Slot, Result | Entry]
    withheld: Withheld


def hold(
    connection: Connection,
    objects: Sequence[Stored],
    asked_at: datetime,
    merges: Mapping[str, str] | None = None,
) -> None:
    """Replace all slots of these objects; a slot that is gone is released."""
    held_before = [row.pk for row, _, _ in objects if row.submitted_at]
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
        for row, answers, _ in objects
        for slot, answer in answers.items()
    )
    note_withheld(connection, {row.pk: withheld for row, _, withheld in objects}, held_before)
    answered = {answer.guest_id or "" for one in objects for answer in one.answers.values()}
    follow_merges(connection, merges or {}, answered, asked_at)


def follow_merges(
    connection: Connection, merges: Mapping[str, str], answered: set[str], asked_at: datetime
) -> None:
    """An answered id may have been absorbed since, in the same request or by another worker's."""
    Merge.objects.bulk_create(
        Merge(connection=connection, absorbed=absorbed, survivor=survivor)
        for absorbed, survivor in merges.items()
    )
    recent = Merge.objects.filter(connection=connection, at__gte=asked_at).order_by("pk")
    survivors = dict(recent.values_list("absorbed", "survivor"))
    active = HeldGuestId.objects.filter(connection=connection, status=HeldGuestId.Status.ACTIVE)
    absorbed = active.filter(guest_id__in=survivors.keys() & {*merges, *answered})
    for guest_id in set(absorbed.values_list("guest_id", flat=True)):
        survivor = guest_id
        for _ in survivors:
            survivor = survivors.get(survivor, survivor)
        log.info("%s: guest %s was merged into %s", connection, guest_id, survivor)
        active.filter(guest_id=guest_id).update(guest_id=survivor, guest_updated_at="")


def adopt(
    connection: Connection, adopted: Sequence[tuple[ApaleoObject, Comparison]], digests: Digests
) -> None:
    """Take the ids of rosters. An object that holds those records already keeps its decisions."""
    if not adopted:
        return
    held: dict[int, dict[Slot, str]] = {row.pk: {} for row, _ in adopted}
    for slot in HeldGuestId.objects.filter(connection=connection, object__in=list(held)):
        held[slot.object_id][slot.slot] = slot.source_record_id
    objects = [
        Stored(row, found.entries, stored_withholdings(row.key, found.payloads, digests))
        for row, found in adopted
        if held[row.pk] != {slot: e.source_record_id for slot, e in found.entries.items()}
    ]
    hold(connection, objects, min(found.asked_at for _, found in adopted))
