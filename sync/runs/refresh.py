"""A refresh: follow merges of held guest ids, and mark the splits that need a person."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from uuid import uuid4

from django.db import transaction

from connections.access import Clients
from connections.clients.engine import Engine
from connections.clients.engine_answers import Guest, Roster
from connections.clients.errors import Side
from connections.models import Connection
from sync.guest_ids import hold, holders
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Change, HeldGuestId, Run, TenantState
from sync.runs.slices import RunSlice
from sync.submit import counters
from sync.tenant.check import check_tenant

log = logging.getLogger(__name__)
Status = HeldGuestId.Status

# An object in one of these states cannot be sent again.
OUT_OF_REACH = ("GONE", "NOBODY", "ELSEWHERE", "ERASED")
GUESTS_PER_STEP = 200
FIELDS = ["guest_id", "status", "current_guest_ids", "guest_updated_at", "owner_at_decision"]


def refresh(run_slice: RunSlice) -> bool:
    """Returns True once every held id is read, and False if the slice ended first."""
    run = run_slice.run
    clients = run_slice.clients
    check_tenant(clients)

    held = HeldGuestId.objects.filter(connection=clients.connection)
    guest_ids = held.order_by("guest_id").values_list("guest_id", flat=True).distinct()
    last_id = run.cursor or ""
    remaining = guest_ids.filter(guest_id__gt=last_id).count()
    while batch := list(guest_ids.filter(guest_id__gt=last_id)[:GUESTS_PER_STEP]):
        refresh_guests(clients, batch, run)
        holders.fill_in(clients, batch)

        last_id = batch[-1]
        remaining = max(remaining - len(batch), 0)
        run_slice.checkpoint(len(batch), remaining, cursor=last_id)
        if run_slice.should_end():
            return False
    return True


def refresh_guests(clients: Clients, guest_ids: Sequence[str], run: Run | None = None) -> None:
    connection = clients.connection
    engine = clients.engine
    # Read the slots before the engine, so that no answer is older than the slot it is applied to.
    held = HeldGuestId.objects.filter(connection=connection, guest_id__in=guest_ids)
    slots = list(held.select_related("object"))

    guests, failed_guests = engine.each_apart(engine.guest, guest_ids)
    slots = [slot for slot in slots if slot.guest_id in guests]
    doubtful = {slot.object.key for slot in slots if may_have_moved(slot, guests[slot.guest_id])}
    rosters, failed_objects = engine.rosters_apart(doubtful)
    slots = [slot for slot in slots if slot.object.key not in failed_objects]
    holders.note_missing(connection, slots, rosters)
    guests |= retired_guests(engine, [slot for slot in slots if not guests[slot.guest_id]], rosters)

    changes: dict[HeldGuestId, Holding | None] = {}
    unknown_ids = set()
    for slot in slots:
        guest = guests[slot.guest_id]
        if guest is None and slot.object.state not in OUT_OF_REACH:
            unknown_ids.add(slot.guest_id)
            continue

        roster = rosters.get(slot.object.key)
        owner = None
        if roster and may_have_moved(slot, guest):
            owner = roster.owner(slot.source_record_id)
        # Where no repair can send the object again, the slot follows its record or is released.
        holding = Holding(owner) if owner else None
        if guest:
            holding = follow(engine, slot, guest, owner)
        if holding != Holding.of(slot):
            changes[slot] = holding
    if changes:
        store_changes(connection, changes)

    reasons = [f"guest {guest_id}: {error}" for guest_id, error in failed_guests.items()]
    for key, error in failed_objects.items():
        reasons.append(f"{key}: {error}")
    for guest_id in sorted(unknown_ids):
        reasons.append(f"The engine does not know the guest id {guest_id}")
    for reason in reasons:
        log.warning("%s: %s", connection, reason)
    if reasons:
        counters.add(connection, run, {"errors": len(reasons)})
        connection.note_error(Side.ENGINE, reasons[-1])


def retired_guests(
    engine: Engine, slots: Sequence[HeldGuestId], rosters: Mapping[Key, Roster | None]
) -> dict[str, Guest]:
    """What became of ids that an older engine has forgotten. Their records' owners show it."""
    owners = defaultdict(set)
    for slot in slots:
        roster = rosters[slot.object.key]
        owner = roster.owner(slot.source_record_id) if roster else None
        if owner and owner != slot.guest_id:
            owners[slot.guest_id].add(owner)

    absorbed_by, _ = engine.each_apart(engine.absorbed_by, set().union(*owners.values()))
    retired = {}
    for guest_id, successors in owners.items():
        if successors <= absorbed_by.keys():
            survivors = [owner for owner in successors if guest_id in absorbed_by[owner]]
            answer = {"status": "MERGED", "currentGuestIds": survivors}
            if not survivors:
                answer = {"status": "SPLIT", "currentGuestIds": sorted(successors)}
            retired[guest_id] = Guest.model_validate(answer)
    return retired


@transaction.atomic
def store_changes(connection: Connection, changes: Mapping[HeldGuestId, "Holding | None"]) -> None:
    TenantState.lock(connection)
    held = HeldGuestId.objects.filter(connection=connection)
    rows_now = held.in_bulk([slot.pk for slot in changes])

    merges = {}
    not_for_the_feed = []
    for slot, holding in changes.items():
        # A slot that was submitted, merged or decided since it was read is left alone.
        row = rows_now.get(slot.pk)
        if row is None or row.guest_id != slot.guest_id or row.decided_at != slot.decided_at:
            continue

        this_slot = held.filter(pk=slot.pk)
        if holding is None:
            hold.release(connection, this_slot, Change.Cause.REFRESHED)
            # As after a request with no answer, so that the same people are sent if they return.
            unclaimed = ApaleoObject.objects.filter(pk=slot.object_id, claim=None)
            unclaimed.update(hash="", claim=uuid4())
        elif holding.guest_id != slot.guest_id:
            merges[slot.guest_id] = holding.guest_id
            hold.change(connection, this_slot, Change.Cause.MERGED, **asdict(holding))
        elif holding.status != slot.status:
            hold.change(connection, this_slot, Change.Cause.REFRESHED, **asdict(holding))
        else:
            for name in FIELDS:
                setattr(row, name, getattr(holding, name))
            not_for_the_feed.append(row)

    held.bulk_create(
        not_for_the_feed, update_conflicts=True, unique_fields=["id"], update_fields=FIELDS
    )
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


def may_have_moved(slot: HeldGuestId, guest: Guest | None) -> bool:
    """A partial unmerge leaves the id alive, and shows only in the guest's `updatedAt`."""
    if guest is None:
        return True
    if slot.decided_at and slot.owner_at_decision != slot.guest_id:
        # The record is with another guest than the chosen one, who tells nothing of it.
        return True
    if guest.status == "ACTIVE":
        return guest.updated_at != slot.guest_updated_at or slot.status != Status.ACTIVE
    return guest.status == "MERGED"


def follow(engine: Engine, slot: HeldGuestId, guest: Guest, owner: str | None) -> Holding:
    """What the slot should hold, given who owns its record. It never chooses among guests."""
    before = Holding.of(slot)
    successors = [slot.guest_id] if guest.status == "ACTIVE" else guest.current_guest_ids
    if guest.status in ("SPLIT", "RETIRED") or len(successors) != 1:
        status = Status.SPLIT if successors else Status.RETIRED
        return replace(before, status=status, current_guest_ids=successors, guest_updated_at="")

    [current] = successors
    if owner in (None, current) or choice_stands(engine, slot, owner):
        holding = Holding(current)
        if current == slot.guest_id:
            holding = replace(holding, guest_updated_at=guest.updated_at)
        if slot.decided_at:
            holding = replace(holding, owner_at_decision=owner or slot.owner_at_decision)
        return holding

    if engine.guest(slot.guest_id) not in (guest, None):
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
    owner_then = engine.guest(slot.owner_at_decision)
    return owner_then is not None and owner_then.is_merged_into(owner)
