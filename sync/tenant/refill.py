"""An operator's way out of a stop: forget what was sent, and fill the configured tenant."""

import time

from django.db import transaction

from connections import activity
from connections.access import Clients
from connections.clients.errors import Paused
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from sync.models import Run, SyncPoint, TenantState
from sync.runs import lifecycle
from sync.submit import drop

WHY = "the connection was refilled"
# Seconds. The full sync drops what is left by then.
DROP_FOR = 3


def refill(connection: Connection, by: str) -> Run:
    """Gives the full sync. Deliveries stay, and nothing changes in the engine until it runs."""
    if connection.paused_at:
        raise Paused
    # A mistyped key or account must not cost the state.
    clients = Clients.open(connection, BRIEFLY)
    clients.engine.ping()
    with transaction.atomic():
        state = connection.tenant = TenantState.lock(connection)
        state.require_current(clients.config)
        for run in Run.objects.filter(connection=connection).open():
            lifecycle.cancel(run, by)
        SyncPoint.objects.filter(connection=connection).delete()
        state.store(dropped_through="")
        state.bind(clients.config)
        connection.sync_state.request_full_sync(WHY)
        connection.sync_state.store(last_refresh_error="")
        activity.record(connection.name, by, "dropped the state, to refill the tenant")
        full_sync = lifecycle.start(connection, Run.Kind.FULL, by, WHY)
    ends = time.monotonic() + DROP_FOR
    drop.go_on(connection, should_end=lambda: time.monotonic() > ends)
    return full_sync
