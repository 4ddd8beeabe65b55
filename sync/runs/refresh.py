"""A refresh: follow merges of held guest ids, and mark the splits that need a person."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from uuid import uuid4

from django.db import transaction

from connections.access import Clients
from connections.clients.engine import Engine, Guest
from connections.clients.errors import Side
from connections.models import Connection
from sync.guest_ids import hold, holders
from sync.models import ApaleoObject, Change, HeldGuestId, Run, TenantState
from sync.runs.slices import RunSlice
from sync.submit import drop, record
from sync.tenant.check import check_tenant

log = logging.getLogger(__name__)
Status = HeldGuestId.Status

OUT_OF_REACH = ("GONE", "NOBODY", "ELSEWHERE", "ERASED")
GUESTS_PER_STEP = 200
FIELDS = ["guest_id", "status", "current_guest_ids", "guest_updated_at", "owner_at_decision"]


def refresh(run_slice: RunSlice) -> bool:
    """True once every held id is read; False if the slice ended first."""
    run, clients = run_slice.run, run_slice.clients
    if not drop.go_on(clients.connection, run_slice.should_end):
        return False
    check_tenant(clients)
    held = HeldGuestId.objects.filter(connection=clients.connection)
    guest_ids = held.order_by("guest_id").values_list("guest_id", flat=True).distinct()
    after = run.cursor or ""
    left = guest_ids.filter(guest_id__gt=after).count()
    while batch := list(guest_ids.filter(guest_id__gt=after)[:GUESTS_PER_STEP]):
        refresh_guests(clients, batch, run)
        holders.fill_in(clients, batch)
        after, left = batch[-1], max(left - len(batch), 0)
        run_slice.checkpoint(len(batch), left, cursor=after)
        if run_slice.should_end():
            return False
    return True


def refresh_guests(clients: Clients, guest_ids: Sequence[str], run: Run | None = None) -> None:
    connection, engine = clients.connection, clients.engine
    held = HeldGuestId.objects.filter(connection=connection)
    # Read before the engine is, so that no answer is older than the slot it is applied to.
    slots = list(held.filter(guest_id__in=guest_ids).select_related("object"))
    guests, failed_guests = engine.each_apart(engine.guest, guest_ids)
    slots = [slot for slot in slots if slot.guest_id in guests]
    doubtful = {slot.object.key for slot in slots if may_have_moved(slot, guests[slot.guest_id])}
    rosters, failed_objects = engine.rosters_apart(doubtful)
    slots = [slot for slot in slots if slot.object.key not in failed_objects]
    holders.note_missing(connection, slots, rosters)

    changed: dict[int, tuple[HeldGuestId, Holding | None]] = {}
    unknown = set()
    for slot in slots:
        guest, roster = guests[slot.guest_id], rosters.get(slot.object.key)
        owner = roster.owner(slot.source_record_id) if roster else None
        if guest:
            after = follow(engine, slot, guest, owner if may_have_moved(slot, guest) else None)
            if after != Holding.of(slot):
                changed[slot.pk] = (slot, after)
        elif slot.object.state in OUT_OF_REACH:
            # No repair can send it again, so the slot follows its record, or goes with it.
            changed[slot.pk] = (slot, Holding(owner) if owner else None)
        else:
            unknown.add(slot.guest_id)
    if changed:
        store(connection, changed)
    reasons = [
        *(f"guest {guest_id}: {error}" for guest_id, error in failed_guests.items()),
        *(f"{key}: {error}" for key, error in failed_objects.items()),
        *(f"The engine does not know the guest id {guest_id}" for guest_id in sorted(unknown)),
    ]
    for reason in reasons:
        log.warning("%s: %s", connection, reason)
    if reasons:
        record.count(connection, run, {"errors": len(reasons)})
        connection.note_error(Side.ENGINE, reasons[-1])


@transaction.atomic
def store(
    connection: Connection, changed: Mapping[int, tuple[HeldGuestId, "Holding | None"]]
) -> None:
    """A slot that was submitted since has a new row. One that was changed since is left alone."""
    TenantState.lock(connection)
    held, merges, quiet = HeldGuestId.objects.filter(connection=connection), {}, []
    for now in held.filter(pk__in=list(changed)):
        slot, after = changed[now.pk]
        row = held.filter(pk=now.pk)
        if (now.guest_id, now.decided_at) != (slot.guest_id, slot.decided_at):
            continue
        if after is None:
            hold.release(connection, row, Change.Cause.REFRESHED)
            # As after a request with no answer, so that the same people are sent if they return.
            lost = ApaleoObject.objects.filter(connection=connection, pk=slot.object_id, claim=None)
            lost.update(hash="", claim=uuid4())
        elif after.guest_id != slot.guest_id:
            merges[slot.guest_id] = after.guest_id
            hold.change(connection, row, Change.Cause.MERGED, **asdict(after))
        elif after.status != slot.status:
            hold.change(connection, row, Change.Cause.REFRESHED, **asdict(after))
        else:
            after.apply(now)
            quiet.append(now)
    held.bulk_create(quiet, update_conflicts=True, unique_fields=["id"], update_fields=FIELDS)
    hold.note_merges(connection, merges)
    for absorbed, survivor in merges.items():
        log.info("%s: guest %s was merged into %s", connection, absorbed, survivor)


@dataclass(frozen=True)
class Holding:
    """The part of a slot that a refresh may change."""

    guest_id: str
    status: str = Status.ACTIVE
    current_guest_ids: list[str] | None = None
    guest_updated_at: str = ""
    owner_at_decision: str = ""

    @classmethod
    def of(cls, slot: HeldGuestId) -> "Holding":
        return cls(*(getattr(slot, name) for name in FIELDS))

    def apply(self, slot: HeldGuestId) -> None:
        for name in FIELDS:
            setattr(slot, name, getattr(self, name))


def may_have_moved(slot: HeldGuestId, guest: Guest | None) -> bool:
    """A partial unmerge leaves the id alive, and shows only in the guest's `updatedAt`."""
    if guest is None:
        return slot.object.state in OUT_OF_REACH
    if slot.decided_at and slot.owner_at_decision != slot.guest_id:
        # The record is with another guest than the chosen one, who tells nothing of it.
        return True
    if guest.status == "ACTIVE":
        return guest.updated_at != slot.guest_updated_at or slot.status != Status.ACTIVE
    return guest.status == "MERGED"


def follow(engine: Engine, slot: HeldGuestId, guest: Guest, owner: str | None) -> Holding:
    """Never chooses among several guests."""
    before = Holding.of(slot)
    successors = [slot.guest_id] if guest.status == "ACTIVE" else guest.current_guest_ids
    if guest.status in ("SPLIT", "RETIRED") or len(successors) != 1:
        status = Status.SPLIT if successors else Status.RETIRED
        return replace(before, status=status, current_guest_ids=successors, guest_updated_at="")
    [current] = successors
    if owner in (None, current) or choice_stands(engine, slot, owner):
        seen = guest.updated_at if current == slot.guest_id else ""
        decided_on = (owner or slot.owner_at_decision) if slot.decided_at else ""
        return Holding(current, guest_updated_at=seen, owner_at_decision=decided_on)
    if engine.guest(slot.guest_id) != guest:
        # It changed between the two reads, so the other owner may be a merge. Next time will tell.
        return before
    candidates = [current, owner or ""]
    return replace(
        before, status=Status.SPLIT, current_guest_ids=candidates, guest_updated_at=guest.updated_at
    )


def choice_stands(engine: Engine, slot: HeldGuestId, owner: str | None) -> bool:
    """An operator's choice holds until the record leaves the guest who owned it then."""
    if not slot.decided_at or slot.status != Status.ACTIVE:
        return False
    if slot.owner_at_decision in ("", owner):
        return True
    then = engine.guest(slot.owner_at_decision)
    return bool(then and then.status == "MERGED" and then.current_guest_ids == [owner])
