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
    connection = clients.connection
    listed_in_file = connection.config.apaleo_property_ids
    in_account = clients.apaleo.properties()

    unknown = []
    if in_account is not None:
        unknown = [property_id for property_id in listed_in_file if property_id not in in_account]
    if unknown:
        log.warning("%s: the account has no property %s", connection, ", ".join(unknown))

    # What was known stays, if Apaleo does not tell this time.
    taken = in_account or connection.properties_taken or None
    connection.store(
        properties_taken=taken,
        property_countries=clients.apaleo.countries,
        unknown_property_ids=unknown,
    )
    if listed_in_file:
        return list(listed_in_file)

    synced_before = connection.sync_points.values_list("property_id", flat=True)
    is_taken = dict.fromkeys(synced_before, True) | (taken or {})
    return sorted(property_id for property_id in is_taken if is_taken[property_id])


def reconcile_since(connection: Connection, property_ids: list[str]) -> str | None:
    """None, for the very beginning, if a property has never been synced."""
    through = dict(connection.sync_points.values_list("property_id", "modified_through"))
    if not property_ids or not set(property_ids) <= through.keys():
        return None
    earliest = min(through[property_id] for property_id in property_ids)
    return (earliest - settings.RECONCILE_OVERLAP).replace(microsecond=0).isoformat()


def move(connection: Connection, run: Run) -> None:
    """The run has seen every edit up to its beginning."""
    assert run.began_at_apaleo is not None
    now = timezone.now()
    reached = min(run.began_at_apaleo, now)
    known = {point.property_id: point for point in connection.sync_points.all()}
    points = []
    for property_id in run.property_ids:
        point = known.get(property_id)
        if point is None:
            point = SyncPoint(connection=connection, property_id=property_id)
            point.modified_through = reached
        point.modified_through = max(point.modified_through, reached)
        if run.kind == Run.Kind.FULL:
            point.last_full_sync_at = now
        else:
            point.last_reconcile_at = now
        points.append(point)
    connection.sync_points.all().delete()
    SyncPoint.objects.bulk_create(points)
