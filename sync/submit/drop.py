"""Drops the objects that a refill has given up, in batches. Any process can go on with it."""

from collections.abc import Callable

from django.db import transaction

from connections.batches import BATCH, making_way
from connections.models import Connection
from sync.guest_ids import hold
from sync.models import ApaleoObject, Change, HeldGuestId, TenantState, WithheldContact
from sync.submit.edit import FIELDS


def go_on(connection: Connection, should_end: Callable[[], bool]) -> bool:
    """False if `should_end` came first."""
    while connection.tenant.dropped_through is not None:
        with making_way():
            drop_batch(connection)
        if connection.tenant.dropped_through is not None and should_end():
            return False
    return True


@transaction.atomic
def drop_batch(connection: Connection) -> None:
    state = connection.tenant = TenantState.lock(connection)
    if state.dropped_through is None:
        return
    objects = ApaleoObject.objects.filter(connection=connection)
    ids = objects.filter(object_id__gt=state.dropped_through).order_by("object_id")
    found = list(ids.values_list("object_id", flat=True)[:BATCH])
    batch = objects.filter(object_id__in=found)
    own = {"connection": connection, "object__in": list(batch.values_list("pk", flat=True))}
    hold.release(connection, HeldGuestId.objects.filter(**own), Change.Cause.REFILLED)
    WithheldContact.objects.filter(**own).delete()
    batch.filter(announced_at=None, left=None).delete()
    # The others only start afresh: deliveries wait for them, or they name guests to be erased.
    kept = [ApaleoObject(pk=row.pk, announced_at=row.announced_at) for row in batch]
    for row in kept:
        row.request_read()
    objects.bulk_update(kept, FIELDS)
    state.store(dropped_through=found[-1] if len(found) == BATCH else None)
