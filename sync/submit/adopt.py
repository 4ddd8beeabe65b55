"""Finds what the tenant already holds, so that a first full sync adds no needless record."""

from collections.abc import Sequence

from connections.access import Clients
from sync.fetch import Fetched
from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.submit.compare import Comparison, compare_all


def survey(clients: Clients, read: Sequence[Fetched]) -> dict[Key, Comparison]:
    """Compare the versions that this connector has never sent with what the engine holds."""
    if not clients.connection.tenant.may_adopt:
        return {}
    versions = [one.version for one in read if one.version and one.version.people]
    rows = ApaleoObject.objects.named(clients.connection, [version.key for version in versions])
    sent = set(rows.exclude(claim=None, submitted_at=None).as_keys())
    compared = compare_all(clients.engine, [one for one in versions if one.key not in sent])
    return {key: found for key, found in compared.items() if found.roster}
