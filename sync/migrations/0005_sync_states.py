from typing import Any

from django.db import migrations
from django.db.models import Q
from django.db.models.functions import Substr
from django.utils import timezone

CANCELLED = "Cancelled by "
AS_THEY_ARE = [
    "synced_property_ids",
    "last_full_sync_at",
    "last_reconcile_at",
    "last_activity_at",
    "unannounced_streak",
    "refresh_scheduled_at",
    "last_refresh_at",
]


def failure(error: str) -> str:
    return "" if error.startswith(CANCELLED) else error


def add_sync_states(apps: Any, schema_editor: Any) -> None:
    for connection in apps.get_model("connections.Connection").objects.all():
        apps.get_model("sync.SyncState").objects.create(
            connection=connection,
            full_sync_requested_at=connection.full_sync_owed_at,
            full_sync_reason=connection.full_sync_owed_reason,
            last_ended_at=connection.last_walk_ended_at,
            last_failure=failure(connection.last_walk_error),
            failures=int(bool(failure(connection.last_walk_error))),
            last_refresh_error=failure(connection.last_refresh_error),
            **{name: getattr(connection, name) for name in AS_THEY_ARE},
        )
    cancelled = apps.get_model("sync.Run").objects.filter(last_error__startswith=CANCELLED)
    cancelled.update(cancelled_by=Substr("last_error", len(CANCELLED) + 1))


def mark_unsettled(apps: Any, schema_editor: Any) -> None:
    objects = apps.get_model("sync.ApaleoObject").objects
    unsettled = Q(attempts__gt=0) | Q(due_at__isnull=False) | ~Q(dismissed_by="")
    objects.filter(unsettled, read_after=None).update(read_after=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("sync", "0004_jobs")]

    operations = [migrations.RunPython(add_sync_states), migrations.RunPython(mark_unsettled)]
