"""An operator's choice of a slot's guest, after the engine has split or retired the held one."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from connections import activity
from connections.access import Clients
from connections.clients.engine import Engine
from connections.clients.errors import Paused, Stopped
from connections.clients.retry import BRIEFLY
from sync.guest_ids import hold
from sync.models import Change, HeldGuestId, Merge, TenantState
from sync.models.held import AWAITING_PERSON

# A choice can be changed until the slot is submitted again.
DECIDABLE = AWAITING_PERSON | Q(decided_at__isnull=False)


class SlotChanged(Stopped):
    message = "This person's guest id has changed meanwhile. Look at it again"


class NotOffered(Stopped):
    message = "The engine does not offer that guest for this person. Choose one that it offers"

    def __init__(self, guest_ids: list[str]) -> None:
        self.guest_ids = guest_ids


def remembered(held: HeldGuestId) -> list[str]:
    """The candidates in the connector's own rows, each followed through the known merges."""
    ids = list(held.candidates)
    if held.decided_at:
        # A refresh clears the candidates of a decided slot, and the feed still has them.
        choices = Change.objects.filter(
            connection=held.connection,
            cause=Change.Cause.DECIDED,
            object_type=held.object.object_type,
            object_id=held.object.object_id,
            role=held.role,
            position=held.position,
        )
        ids.append(held.guest_id)
        ids.extend(choices.values_list("previous_guest_id", flat=True))

    merges = Merge.objects.filter(connection=held.connection)
    survivors = [merges.survivor_of(guest_id) for guest_id in dict.fromkeys(ids)]
    return list(dict.fromkeys(survivors))


def offered(engine: Engine, held: HeldGuestId) -> tuple[str | None, list[str]]:
    """Who has the slot's record in the engine, and the candidates as it has them now."""
    roster = engine.roster(*held.object.key)
    owner = roster.owner(held.source_record_id) if roster else None

    # Successors replace a guest that is gone.
    ids = [owner] if owner else []
    for guest_id, guest in engine.each(engine.guest, remembered(held)).items():
        if not guest:
            continue
        if guest.status == "ACTIVE":
            ids.append(guest_id)
        else:
            ids.extend(guest.current_guest_ids)
    return owner, list(dict.fromkeys(ids))


def choose(held: HeldGuestId, guest_id: str, by: str, *, has_seen_last_choice: bool) -> bool:
    """What the console and the API both do. False if the slot holds that guest already."""
    is_settled = held.status == HeldGuestId.Status.ACTIVE
    if is_settled and guest_id == held.guest_id:
        return False
    if is_settled and not held.decided_at:
        raise Stopped("This person's guest is not split, so there is nothing to choose")
    if not has_seen_last_choice:
        raise Stopped(f"A choice was made meanwhile, by {held.decided_by}. Look at it first")
    if held.connection.paused_at:
        raise Paused

    engine = Clients.unchecked(held.connection, BRIEFLY).engine
    owner, guest_ids = offered(engine, held)
    if guest_id not in guest_ids:
        raise NotOffered(guest_ids)

    with transaction.atomic():
        if not decide(held, guest_id, by, owner):
            raise SlotChanged
        what = f"chose {guest_id} for the {held.slot} of {held.object}, in place of {held.guest_id}"
        activity.record(held.connection_id, by, what)
    return True


@transaction.atomic
def decide(slot: HeldGuestId, guest_id: str, by: str, owner: str | None) -> bool:
    """`owner` has the record in the engine now. False if the slot has changed since it was read."""
    TenantState.lock(slot.connection)
    row = HeldGuestId.objects.filter(DECIDABLE, pk=slot.pk, decided_at=slot.decided_at)
    changed = hold.change(
        slot.connection,
        row,
        Change.Cause.DECIDED,
        guest_id=guest_id,
        status=HeldGuestId.Status.ACTIVE.value,
        guest_updated_at="",
        decided_by=by,
        decided_at=timezone.now(),
        owner_at_decision=owner or "",
    )
    return bool(changed)
