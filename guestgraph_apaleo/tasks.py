"""Deletes what is finished and past its retention, and the rows of a connection that has left."""

import logging
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import Task

from connections.batches import delete_in_batches
from connections.config import configs
from connections.models import Connection, Instance
from deliveries.models import Delivery, HourlyCount
from guestgraph_apaleo.models import Action, Heartbeat
from sync.guest_ids import feed
from sync.models import (
    ApaleoObject,
    Change,
    HeldGuestId,
    LeftGuestId,
    Marks,
    Merge,
    Run,
    WithheldContact,
)

log = logging.getLogger(__name__)

PRUNE_FOR = 60


def prune() -> None:
    """A scheduled task. It spans connections."""
    try:
        until = time.monotonic() + PRUNE_FOR
        for rows in expired():
            delete_in_batches(rows, until)
        call_command("clearsessions")
    except Exception:
        log.exception("pruning broke off")


def expired() -> list[QuerySet[Any]]:
    """A pending or dismissed delivery has no `finished_at`, so it stays."""
    served = list(configs())
    now = timezone.now()
    old = now - settings.RETENTION
    yesterday = now - timedelta(days=1)
    return [
        Delivery.objects.filter(connection__in=served, finished_at__lt=old),
        Run.objects.filter(connection__in=served, finished_at__lt=old),
        HourlyCount.objects.filter(connection__in=served, hour__lt=now - timedelta(days=2)),
        *(feed.expire(connection, old) for connection in Connection.objects.served()),
        Marks.objects.expired(),
        # An audit trail, with the erasures in it, so it has a longer retention of its own.
        Action.objects.filter(action_time__lt=now - settings.ACTIVITY_RETENTION),
        # Left by processes that were killed.
        Task.objects.filter(stopped__lt=yesterday),
        Heartbeat.objects.filter(beat_at__lt=yesterday),
        Instance.objects.filter(seen_at__lt=yesterday),
    ]


def purge(connection: Connection) -> int:
    """The large tables go first, in batches. Returns the number of rows."""
    models = (HeldGuestId, LeftGuestId, WithheldContact, Change, Merge, Delivery, ApaleoObject, Run)
    deleted = 0
    for model in models:
        deleted += delete_in_batches(model.objects.filter(connection=connection))
    remaining_rows, _ = connection.delete()
    return deleted + remaining_rows
