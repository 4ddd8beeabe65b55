"""An operator's choice of a slot's guest, after the engine has split or retired the held one."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from sync.guest_ids import hold
from sync.models import Change, HeldGuestId, TenantState
from sync.models.held import AWAITING_PERSON

# A choice can be changed until the slot is submitted again.
DECIDABLE = AWAITING_PERSON | Q(decided_at__isnull=False)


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
