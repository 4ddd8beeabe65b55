"""Sync points: where a reconciliation starts, and how a completed run moves them."""

import logging

from django.conf import settings
from django.utils import timezone

from connections.access import Clients
from connections.models import Connection
from sync.models import Run, SyncPoint

log = logging.getLogger(__name__)


def properties(clients: Clients) -> list[str]:
    """The connection's properties, as far as they are known before a run."""
    connection, in_account = clients.connection, clients.apaleo.properties()
    # What was known stays, if Apaleo does not tell this time.
    connection.store(properties_taken=in_account or connection.properties_taken or None)
    if listed := connection.config.apaleo_property_ids:
        unknown = [] if in_account is None else [one for one in listed if one not in in_account]
        connection.store(unknown_property_ids=unknown)
        if unknown:
            log.warning("%s: the account has no property %s", connection, ", ".join(unknown))
        return list(listed)
    connection.store(unknown_property_ids=[])
    synced = dict.fromkeys(connection.sync_points.values_list("property_id", flat=True), True)
    return sorted(
        one for one, is_taken in (synced | (connection.properties_taken or {})).items() if is_taken
    )


def reconcile_since(connection: Connection, property_ids: list[str]) -> str | None:
    """None, for the very beginning, if a property has never been synced."""
    through = dict(connection.sync_points.values_list("property_id", "modified_through"))
    if not property_ids or not set(property_ids) <= through.keys():
        return None
    earliest = min(through[property_id] for property_id in property_ids)
    return (earliest - settings.RECONCILE_OVERLAP).replace(microsecond=0).isoformat()


def move(connection: Connection, run: Run) -> None:
    assert run.began_at_apaleo is not None
    now = timezone.now()
    reached = min(run.began_at_apaleo, now)
    known = {point.property_id: point for point in connection.sync_points.all()}
    points = []
    for property_id in run.property_ids:
        point = known.get(property_id) or SyncPoint(
            connection=connection, property_id=property_id, modified_through=reached
        )
        point.modified_through = max(point.modified_through, reached)
        if run.kind == Run.Kind.FULL:
            point.last_full_sync_at = now
        else:
            point.last_reconcile_at = now
        points.append(point)
    connection.sync_points.all().delete()
    SyncPoint.objects.bulk_create(points)
