"""An operator's way out of a stop: forget what was sent, and fill the configured tenant."""

import logging

from django.db import transaction

from connections.access import Clients
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from sync.models import ApaleoObject, HeldGuestId, Run, SyncPoint, TenantState, WithheldContact
from sync.runs import lifecycle
from sync.submit.edit import FIELDS

log = logging.getLogger(__name__)

WHY = "the connection was refilled"


def refill(connection: Connection, by: str) -> Run:
    """Gives the full sync. Deliveries stay, and nothing changes in the engine until it runs."""
    # A mistyped key or account must not cost the state.
    clients = Clients.open(connection, BRIEFLY)
    clients.engine.ping()
    with transaction.atomic():
        state = TenantState.lock(connection)
        state.require_current(clients.config)
        for run in Run.objects.filter(connection=connection).open():
            lifecycle.cancel(run, by)
        for model in (HeldGuestId, WithheldContact, SyncPoint):
            model.objects.filter(connection=connection).delete()
        objects = ApaleoObject.objects.filter(connection=connection)
        objects.filter(announced_at=None).delete()
        # Deliveries wait for the others, which start afresh.
        ApaleoObject.objects.bulk_update([afresh(row) for row in objects], FIELDS)
        state.bind(clients.config)
        connection.sync_state.request_full_sync(WHY)
        connection.sync_state.store(last_refresh_error="")
        log.warning("%s: %s dropped all hashes and held guest ids, to refill it", connection, by)
        return lifecycle.start(connection, Run.Kind.FULL, by, WHY)


def afresh(row: ApaleoObject) -> ApaleoObject:
    new = ApaleoObject(pk=row.pk, announced_at=row.announced_at)
    new.request_read()
    return new
