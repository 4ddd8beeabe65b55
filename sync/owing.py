"""The full syncs that the passing of time makes owed, and how a completed one clears a debt."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from connections.models import Connection
from connections.startup import PROPERTIES_CHANGED
from sync.models import Run

GAP = "nothing was processed for longer than RESYNC_AFTER_GAP"


def note_age(connection: Connection, run: Run | None = None) -> None:
    """Call it between walks and at the start of a shift, before `last_activity_at` moves."""
    if run and run.began_at:
        if older(run.progressed_at or run.began_at, settings.RESYNC_AFTER_GAP):
            connection.owe_full_sync(GAP)
    elif connection.full_sync_owed_at is None:
        if older(connection.last_activity_at, settings.RESYNC_AFTER_GAP):
            connection.owe_full_sync(GAP)
        elif older(connection.last_full_sync_at, settings.FULL_SYNC_INTERVAL):
            connection.owe_full_sync("the last one is older than FULL_SYNC_INTERVAL")


def note_properties(connection: Connection) -> str:
    """Gives the reason if this process has another property list than the last walk had."""
    listed = connection.config.apaleo_property_ids
    if set(listed) == set(connection.synced_property_ids):
        return ""
    connection.owe_full_sync(PROPERTIES_CHANGED)
    connection.store(synced_property_ids=list(listed))
    return PROPERTIES_CHANGED


def note_delivery(connection: Connection) -> None:
    """A delivery after a long gap must not hide that gap."""
    now = timezone.now()
    row = Connection.objects.filter(name=connection.name)
    row.exclude(last_activity_at__lt=now - settings.RESYNC_AFTER_GAP).update(last_activity_at=now)


def clear(connection: Connection, run: Run) -> None:
    """What became owed during the walk may concern a part that it had passed."""
    Connection.objects.filter(name=connection.name, full_sync_owed_at__lte=run.began_at).update(
        full_sync_owed_at=None, full_sync_owed_reason=""
    )


def older(at: datetime | None, age: timedelta) -> bool:
    return at is not None and timezone.now() - at > age
