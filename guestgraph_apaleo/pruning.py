"""Deletes what is finished and older than RETENTION, and the rows of a connection that has left."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import OrmQ, Task

from connections import file
from connections.models import Connection
from deliveries.models import Delivery, Tally
from guestgraph_apaleo.models import Heartbeat
from sync.models import ApaleoObject, Contact, HeldGuestId, Merge, Run, WithheldContact

BATCH = 900


def prune() -> None:
    """Spans connections. A pending or dismissed delivery has no `finished_at`, so it stays."""
    now, served = timezone.now(), list(file.configs())
    for model in (Delivery, Run):
        delete(
            model.objects.filter(connection__in=served, finished_at__lt=now - settings.RETENTION)
        )
    delete(Tally.objects.filter(connection__in=served, hour__lt=now - timedelta(days=2)))
    delete(Merge.objects.filter(connection__in=served, at__lt=now - timedelta(days=1)))
    # Left by instances that were killed.
    delete(OrmQ.objects.filter(lock__lt=now - timedelta(hours=1)))
    delete(Task.objects.filter(stopped__lt=now - timedelta(days=1)))
    delete(Heartbeat.objects.filter(beat_at__lt=now - timedelta(days=1)))
    call_command("clearsessions")


def purge(connection: Connection) -> int:
    models = (HeldGuestId, WithheldContact, Contact, ApaleoObject, Delivery, Run)
    deleted = sum(delete(model.objects.filter(connection=connection)) for model in models)
    return deleted + connection.delete()[0]


def delete(rows: QuerySet[Any]) -> int:
    """In short transactions, so that the webhook never waits long for a lock."""
    deleted = 0
    while count := rows.model._default_manager.filter(pk__in=rows.values("pk")[:BATCH]).delete()[0]:
        deleted += count
    return deleted
