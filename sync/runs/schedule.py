"""Starts the runs that are due. It goes by the rows, so a day of downtime gives one run of each."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from connections.clients.errors import Cause
from connections.config import configs
from connections.models import Connection
from sync.models import Run, SyncState
from sync.runs import cron, lifecycle

BY = "the schedule"
STARTED_AT_ONCE = 100


def start_due_runs() -> None:
    refresh_slot = last_refresh_slot()

    def start_sync(state: SyncState) -> None:
        kind, why = state.next_run()
        with suppress(lifecycle.RunInProgress):
            lifecycle.start(state.connection, kind, BY, why)

    def start_refresh(state: SyncState) -> None:
        state.store(refresh_scheduled_at=refresh_slot)
        lifecycle.start(state.connection, Run.Kind.REFRESH, BY, "REFRESH_CRON")

    start_each(SyncState.objects.due(), start_sync)
    start_each(SyncState.objects.filter(refresh_scheduled_at__lt=refresh_slot), start_refresh)


def start_each(due: QuerySet[SyncState], start: Callable[[SyncState], None]) -> None:
    due = due.filter(connection__paused_at=None)
    names = [name for name in due.values_list("connection", flat=True) if name in configs()]
    for name in names[:STARTED_AT_ONCE]:
        # Check again under lock, since every instance does this.
        with transaction.atomic():
            state = SyncState.lock(name)
            if due.filter(connection=name).exists():
                start(state)


def begin_afresh(connections: QuerySet[Connection]) -> None:
    """After `serve` has read the file. A new entry or an earlier failure is tried at once."""
    for connection in connections.select_related("sync_state", "tenant", "subscription"):
        state = connection.sync_state
        has_failed = state.failures or state.last_refresh_cause == Cause.CREDENTIALS
        if has_failed or not connection.tenant.is_bound_to(connection.config):
            next_run_at = timezone.now()
        else:
            next_run_at = state.regular_turn()
        if next_run_at != state.next_run_at:
            state.store(next_run_at=next_run_at)


def last_refresh_slot() -> datetime:
    return cron.slots(settings.REFRESH_CRON, timezone.localtime()).get_prev(datetime)
