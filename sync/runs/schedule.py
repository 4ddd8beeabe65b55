"""Starts the runs that are due. It goes by the rows, so a day of downtime gives one run of each."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import islice

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from connections.config import configs
from connections.models import Connection
from sync.models import Run, SyncState, TenantState
from sync.runs import cron, lifecycle

BY = "the schedule"
STARTED_AT_ONCE = 100


def start_due_runs() -> None:
    """Spans connections."""
    slot = last_refresh_slot()

    def start_next(state: SyncState) -> None:
        kind, why = state.next_run()
        with suppress(lifecycle.RunInProgress):
            lifecycle.start(state.connection, kind, BY, why)

    def start_refresh(state: SyncState) -> None:
        state.store(refresh_scheduled_at=slot)
        lifecycle.start(state.connection, Run.Kind.REFRESH, BY, "REFRESH_CRON")

    for_each(SyncState.objects.due(), start_next)
    for_each(SyncState.objects.filter(refresh_scheduled_at__lt=slot), start_refresh)


def for_each(due: QuerySet[SyncState], start: Callable[[SyncState], None]) -> None:
    due = due.filter(connection__paused_at=None)
    tenants = TenantState.objects.filter(connection__in=due.values("connection"))
    ours = (t.pk for t in tenants if t.pk in configs() and not t.outdates(configs()[t.pk]))
    for name in islice(ours, STARTED_AT_ONCE):
        # Checked again under lock, since every instance does this.
        with transaction.atomic():
            state = SyncState.lock(name)
            if due.filter(connection=name).exists():
                start(state)


def begin_afresh(connections: QuerySet[Connection]) -> None:
    """After `serve` has read the file. It may have been corrected, so no failure is waited out."""
    for connection in connections.select_related("sync_state", "tenant", "subscription"):
        state, tenant, config = connection.sync_state, connection.tenant, connection.config
        is_checked = tenant.is_bound_to(config) and tenant.has_secret_of(config)
        turn = state.regular_turn() if is_checked and not state.failures else timezone.now()
        if turn != state.next_run_at:
            state.store(next_run_at=turn)


def last_refresh_slot() -> datetime:
    return cron.slots(settings.REFRESH_CRON, timezone.localtime()).get_prev(datetime)
