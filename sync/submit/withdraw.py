"""Takes back the claims of versions whose request never began, as after a pause or a cancel.

Left claimed, they would fall due, and the inbox would send what a cancelled run had left.
"""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from connections.models import Connection
from sync.models import ApaleoObject, TenantState
from sync.models.objects import NOT_DISMISSED
from sync.submit.claim import Claimed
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
def withdraw(connection: Connection, token: UUID, unsent: Sequence[Claimed]) -> None:
    TenantState.lock(connection)
    still_ours = ApaleoObject.objects.filter(
        pk__in=[claimed.row.pk for claimed in unsent], claim=token
    )
    by_key = {claimed.version.key: claimed for claimed in unsent}

    with editing(connection, still_ours.as_keys()) as rows:
        for key, row in rows.items():
            before = by_key[key].row_before
            for name in SET_BY_A_CLAIM:
                setattr(row, name, getattr(before, name))

            if row.needs_read_after(by_key[key].fetched.asked.ours):
                row.due_at = timezone.now()
            else:
                row.read_after = before.read_after
                row.due_at = before.due_at
