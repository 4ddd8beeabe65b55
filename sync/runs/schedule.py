"""Starts the runs that are due. It goes by the rows, so a day of downtime gives one run of each."""

from contextlib import suppress
from datetime import datetime

from croniter import croniter
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from connections.models import Connection, Subscription
from connections.startup import NEVER_SYNCED
from sync import owing
from sync.models import Run
from sync.runs import lifecycle

BY = "the schedule"


def start_due_runs() -> None:
    """Spans connections."""
    # In this order, a walk that ends meanwhile shows either as open or on its connection.
    walking = set(Run.objects.open().walks().values_list("connection", flat=True))
    # A subscription that is about to be made would owe the full sync a second time.
    subscribing = Subscription.objects.filter(due_at__isnull=False, attempts=0)
    busy = walking | set(subscribing.values_list("connection", flat=True))
    refresh_slot = last_refresh_slot()
    for connection in Connection.objects.served().select_related("tenant"):
        if connection.tenant.outdates(connection.config):
            continue
        if connection.name not in busy:
            with suppress(lifecycle.WalkInProgress):
                start_due_walk(connection)
        if connection.refresh_scheduled_at < refresh_slot:
            start_refresh(connection, refresh_slot)


def start_due_walk(connection: Connection) -> None:
    ended_at = connection.last_walk_ended_at
    if ended_at is None and not settings.SYNC_ON_BOOT:
        return
    if connection.full_sync_held_back and not connection.full_sync_owed_at:
        # The one that failed was not owed, so it must not delay the next that is.
        connection.store(full_sync_held_back=False)
    owing.note_age(connection)
    its_turn = ended_at is None or owing.older(ended_at, settings.RECONCILE_INTERVAL)
    tenant, config = connection.tenant, connection.config
    is_checked = tenant.is_bound_to(config) and tenant.is_keyed_by(config)
    if connection.full_sync_owed_at and (its_turn or not connection.full_sync_held_back):
        why = connection.full_sync_owed_reason if connection.last_full_sync_at else NEVER_SYNCED
        lifecycle.start(connection, Run.Kind.FULL, BY, why)
    elif its_turn:
        lifecycle.start(connection, Run.Kind.RECONCILE, BY, "RECONCILE_INTERVAL has passed")
    elif not is_checked and ended_at and ended_at < config.read_at:
        lifecycle.start(connection, Run.Kind.RECONCILE, BY, "the configuration is new")


@transaction.atomic
def start_refresh(connection: Connection, slot: datetime) -> None:
    row = Connection.objects.filter(name=connection.name, refresh_scheduled_at__lt=slot)
    if row.update(refresh_scheduled_at=slot):
        lifecycle.start(connection, Run.Kind.REFRESH, BY, "REFRESH_CRON")


def last_refresh_slot() -> datetime:
    cron = croniter(settings.REFRESH_CRON, timezone.localtime(), second_at_beginning=True)
    return cron.get_prev(datetime)
