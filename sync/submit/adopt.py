"""Finds the versions whose row cannot tell what the tenant holds, and asks the engine."""

from collections.abc import Sequence

from connections.access import Clients
from sync.fetch import Fetched
from sync.mapping.versions import Key, instant
from sync.models import ApaleoObject
from sync.submit.compare import Comparison, compare_all


def survey(clients: Clients, read: Sequence[Fetched]) -> dict[Key, Comparison]:
    """Before the first full sync, another connector may have sent what this one has not. And a
    database that was restored has forgotten versions, so a hash does not pass a new one unchecked.
    """
    versions = {one.key: one.version for one in read if one.version and one.version.people}
    rows = ApaleoObject.objects.named(clients.connection, versions)
    unsent = set(versions) if clients.connection.tenant.may_adopt else set()
    unchanged = {}
    for row in rows.exclude(claim=None, submitted_at=None):
        version = versions[row.key]
        unsent.discard(row.key)
        is_new = version.instant != row.newest_modified or row.state == row.State.DEFERRED
        if is_new and version.hash == row.hash:
            unchanged[row.key] = instant(row.submitted_version)
    overtaken = {
        key
        for key, roster in clients.engine.rosters(unchanged).items()
        if roster and instant(roster.current_version) != unchanged[key]
    }
    compared = compare_all(clients, [versions[key] for key in unsent | overtaken])
    return {key: found for key, found in compared.items() if found.roster}
