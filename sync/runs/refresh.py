"""A refresh: follow merges of held guest ids, and mark the splits that need a person."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from connections.access import Clients
from connections.clients.engine import Engine, Guest
from connections.clients.errors import Side
from sync.mapping.versions import Key
from sync.models import HeldGuestId, Run
from sync.runs.slices import RunSlice
from sync.submit import record, tenant

log = logging.getLogger(__name__)
Status = HeldGuestId.Status

GUESTS_PER_STEP = 200
FIELDS = ["guest_id", "status", "current_guest_ids", "guest_updated_at"]


def refresh(run_slice: RunSlice) -> bool:
    """True once every held id is read; False if the slice ended first."""
    run, clients = run_slice.run, run_slice.clients
    tenant.check(clients)
    held = HeldGuestId.objects.filter(connection=clients.connection)
    guest_ids = held.order_by("guest_id").values_list("guest_id", flat=True).distinct()
    after = run.cursor or ""
    left = guest_ids.filter(guest_id__gt=after).count()
    while batch := list(guest_ids.filter(guest_id__gt=after)[:GUESTS_PER_STEP]):
        refresh_guests(clients, batch, run)
        after, left = batch[-1], max(left - len(batch), 0)
        run_slice.checkpoint(len(batch), left, cursor=after)
        if run_slice.should_end():
            return False
    return True


def refresh_guests(clients: Clients, guest_ids: Sequence[str], run: Run | None = None) -> None:
    connection, engine = clients.connection, clients.engine
    held = HeldGuestId.objects.filter(connection=connection)
    # Read before the engine is, so that no answer is older than the slot it is applied to.
    slots = list(held.filter(guest_id__in=guest_ids))
    guests = engine.each(engine.guest, guest_ids)
    answered = [(slot, guest) for slot in slots if (guest := guests[slot.guest_id])]
    owners = record_owners(
        clients, [slot for slot, guest in answered if may_have_moved(slot, guest)]
    )

    changed = {}
    for slot, guest in answered:
        before = Holding.of(slot)
        after = follow(engine, slot, guest, owners.get(slot.source_record_id))
        if after != before:
            changed[slot.pk] = (slot, after)
    with transaction.atomic():
        # A slot that was submitted since has a new row, and one decided since is left alone.
        rows = held.filter(guest_id__in=guest_ids, pk__in=list(changed)).select_for_update()
        current = [
            changed[pk]
            for pk, decided_at in rows.order_by("pk").values_list("pk", "decided_at")
            if decided_at == changed[pk][0].decided_at
        ]
        for slot, after in current:
            if after.guest_id != slot.guest_id:
                log.info(
                    "%s: guest %s was merged into %s", connection, slot.guest_id, after.guest_id
                )
            after.apply(slot)
        HeldGuestId.objects.bulk_create(
            [slot for slot, _ in current],
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=FIELDS,
        )
    unknown = [guest_id for guest_id, guest in guests.items() if guest is None]
    for guest_id in unknown:
        log.warning("%s: the engine does not know the held guest id %s", connection, guest_id)
    if unknown:
        record.count(connection, run, {"errors": len(unknown)})
        connection.note_error(Side.ENGINE, f"The engine does not know the guest id {unknown[-1]}")


@dataclass(frozen=True)
class Holding:
    """The part of a slot that a refresh may change."""

    guest_id: str
    status: str = Status.ACTIVE
    current_guest_ids: list[str] | None = None
    guest_updated_at: str = ""

    @classmethod
    def of(cls, slot: HeldGuestId) -> "Holding":
        return cls(*(getattr(slot, name) for name in FIELDS))

    def apply(self, slot: HeldGuestId) -> None:
        for name in FIELDS:
            setattr(slot, name, getattr(self, name))


def may_have_moved(slot: HeldGuestId, guest: Guest) -> bool:
    """A partial unmerge leaves the id alive, and shows only in the guest's `updatedAt`."""
    if slot.decided_at and slot.status == Status.ACTIVE:
        return False
    if guest.status == "ACTIVE":
        return guest.updated_at != slot.guest_updated_at or slot.status != Status.ACTIVE
    return guest.status == "MERGED"


def record_owners(clients: Clients, slots: Sequence[HeldGuestId]) -> dict[str, str | None]:
    """Who owns each slot's record now, by source record id."""
    rows = HeldGuestId.objects.filter(
        connection=clients.connection, object__in={slot.object_id for slot in slots}
    )
    named = rows.values_list("object_id", "object__object_type", "object__object_id").distinct()
    keys = {pk: Key(*key) for pk, *key in named}
    rosters = clients.engine.rosters(keys.values())
    return {
        slot.source_record_id: roster.owner(slot.source_record_id)
        for slot in slots
        if (roster := slot.object_id in keys and rosters[keys[slot.object_id]])
    }


def follow(engine: Engine, slot: HeldGuestId, guest: Guest, owner: str | None) -> Holding:
    """Never chooses among several guests."""
    successors = [slot.guest_id] if guest.status == "ACTIVE" else guest.current_guest_ids
    if guest.status in ("SPLIT", "RETIRED") or len(successors) != 1:
        return Holding(slot.guest_id, Status.SPLIT if successors else Status.RETIRED, successors)
    [current] = successors
    if owner in (None, current):
        return Holding(
            current, guest_updated_at=guest.updated_at if current == slot.guest_id else ""
        )
    if engine.guest(slot.guest_id) != guest:
        # It changed between the two reads, so the other owner may be a merge. Next time will tell.
        return Holding.of(slot)
    return Holding(slot.guest_id, Status.SPLIT, [current, owner or ""], guest.updated_at)
