"""What comes before any submission."""

from collections.abc import Callable

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Paused
from connections.config import digest
from sync.models import TenantState
from sync.submit import drop
from sync.tenant.check import check_tenant


def make_ready(
    clients: Clients, should_end: Callable[[], bool] = lambda: False, thorough: bool = False
) -> bool:
    """Finishes a refill's deletes, and checks the tenant. False if `should_end` came first."""
    connection = clients.connection
    if connection.paused_at:
        raise Paused
    if not drop.go_on(connection, should_end):
        return False
    check_tenant(clients, thorough)

    is_first_use = not connection.tenant.secret_hash
    # A tenant that has never heard of the source system has nothing to adopt.
    if is_first_use and clients.engine.register_source_system():
        connection.tenant.store(may_adopt=False)
    if not connection.tenant.has_secret_of(clients.config):
        note_secret(clients)
    return True


@transaction.atomic
def note_secret(clients: Clients) -> None:
    state = clients.connection.tenant = TenantState.lock(clients.connection)
    state.require_current(clients.config)
    if not state.has_secret_of(clients.config):
        state.store(secret_hash=digest(clients.config.webhook_secret), secret_since=timezone.now())
