"""An operator's way out of a stop: forget what was sent, and fill the configured tenant."""

from django.db import transaction
from django.db.models import QuerySet

from connections import activity, keys
from connections.access import Clients
from connections.batches import in_batches
from connections.clients.errors import Outdated, Paused
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from sync.erasure import left_in_engine
from sync.guest_ids import hold
from sync.models import (
    ApaleoObject,
    Change,
    HeldGuestId,
    Run,
    SyncPoint,
    TenantState,
    WithheldContact,
)
from sync.runs import lifecycle
from sync.submit.edit import CHANGEABLE_FIELDS

WHY = "the connection was refilled"


def refill(connection: Connection, by: str) -> Run:
    """Returns the full sync that will fill the tenant. If it breaks off, it can be run again."""
    if connection.paused_at:
        raise Paused
    if not connection.has_current_entry:
        raise Outdated
    # A mistyped key or account must not cost the state.
    Clients.open(connection, BRIEFLY).engine.ping()

    # From here on no claim succeeds, so nothing new is sent or noted.
    connection.tenant.store(is_refilling=True)
    left_in_engine.take_survivors_ids(connection)
    objects = ApaleoObject.objects.filter(connection=connection)
    for batch in in_batches(objects.exclude(state=ApaleoObject.State.UNREAD)):
        drop_objects(connection, batch)
    objects.take_back()
    full_sync = start_afresh(connection, by)
    keys.pause_unless_confirmed(connection)
    return full_sync


@transaction.atomic
def drop_objects(connection: Connection, objects: QuerySet[ApaleoObject]) -> None:
    TenantState.lock(connection)
    slots = HeldGuestId.objects.filter(connection=connection, object__in=objects)
    left_in_engine.note_leads(connection, slots)
    hold.release(connection, slots, Change.Cause.REFILLED)
    WithheldContact.objects.filter(connection=connection, object__in=objects).delete()
    objects.filter(announced_at=None, left=None).delete()

    # The others are only reset, since a delivery or a guest left in the engine refers to them.
    blank_rows = []
    for row in objects:
        blank_row = ApaleoObject(pk=row.pk, announced_at=row.announced_at)
        blank_row.request_read()
        blank_rows.append(blank_row)
    ApaleoObject.objects.bulk_update(blank_rows, CHANGEABLE_FIELDS)


@transaction.atomic
def start_afresh(connection: Connection, by: str) -> Run:
    state = connection.tenant = TenantState.lock(connection)
    state.store(is_refilling=False, bindings=[], stop_reason="", lacks_objects=False)

    for run in Run.objects.filter(connection=connection).open():
        lifecycle.cancel(run, by)
    SyncPoint.objects.filter(connection=connection).delete()
    connection.sync_state.request_full_sync(WHY)
    connection.sync_state.store(last_refresh_error="")

    full_sync = lifecycle.start(connection, Run.Kind.FULL, by, WHY)
    activity.record(connection.name, by, "started a refill of the tenant", run=full_sync)
    return full_sync
