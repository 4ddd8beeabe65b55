"""Takes back what a submission had claimed and not finished, as after a pause or in an outage.

A claim makes its object due, so the inbox would otherwise send what a cancelled run had left. A run
that goes on lists those objects again. Where the engine has hung for longer than `CLAIM_TERM`, the
inbox has taken them already, and they count as retries.
"""

from collections.abc import Container, Sequence
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from connections.models import Connection
from sync.mapping.versions import BOOKING, Key
from sync.models import ApaleoObject, TenantState
from sync.models.objects import NOT_DISMISSED
from sync.submit.claim import Outgoing
from sync.submit.edit import editing

SET_BY_A_CLAIM = [
    "claim",
    "claimed_version",
    "claimed_hash",
    "claimed_people",
    "hash",
    "state",
    *NOT_DISMISSED,
]


@transaction.atomic
def withdraw(
    connection: Connection, token: UUID, versions: Sequence[Outgoing], unsent: Container[Key]
) -> None:
    """A version whose request has begun keeps its claim, since the engine may have a part of it."""
    TenantState.lock(connection)
    by_key = {outgoing.version.key: outgoing for outgoing in versions}
    still_ours = ApaleoObject.objects.named(connection, by_key).filter(claim=token)

    with editing(connection, still_ours.as_keys()) as rows:
        for key, row in rows.items():
            before = by_key[key].row_before
            if key in unsent:
                for name in SET_BY_A_CLAIM:
                    setattr(row, name, getattr(before, name))

            # The engine may have half of the new version, and a run may not come back to it.
            is_half_replaced = key not in unsent and row.submitted_at
            if is_half_replaced or row.needs_read_after(by_key[key].fetched.asked.ours):
                row.due_at = timezone.now()
            else:
                row.read_after = before.read_after
                row.due_at = before.due_at

            # The list of bookings may have shifted by then. Its reservations will ask for it.
            if key.type == BOOKING:
                row.seen_at = None
