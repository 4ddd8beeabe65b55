"""Finds what the tenant already holds, so that a first full sync adds no needless record."""

import math
from collections import Counter
from collections.abc import Sequence

from connections.access import Clients
from sync.fetch import Fetched
from sync.mapping.versions import Key, Version
from sync.models import ApaleoObject
from sync.submit.compare import Comparison, compare_all

FIRST_PROBES = 16
PROBES_PER_PAGE = 2


def survey(clients: Clients, readings: Sequence[Fetched]) -> dict[Key, Comparison]:
    """Compare the versions that this connector has never sent with what the engine holds."""
    return held(clients, unsent(clients, readings))


class PageSurvey:
    """An empty tenant must not cost a request for each object, so it samples until a first hit."""

    def __init__(self, clients: Clients) -> None:
        self.clients = clients
        self.missed: Counter[str] = Counter()

    def of(self, readings: Sequence[Fetched]) -> dict[Key, Comparison]:
        clients, versions = self.clients, unsent(self.clients, readings)
        if versions and not clients.connection.adopted_any:
            object_type = versions[0].key.type
            size = FIRST_PROBES if self.missed[object_type] < FIRST_PROBES else PROBES_PER_PAGE
            probes = versions[:: math.ceil(len(versions) / size)]
            if not held(clients, probes):
                self.missed[object_type] += len(probes)
                return {}
            clients.connection.store(adopted_any=True)
        return held(clients, versions)


def unsent(clients: Clients, readings: Sequence[Fetched]) -> list[Version]:
    if not clients.connection.may_adopt:
        return []
    versions = [r.version for r in readings if r.version and r.version.people]
    rows = ApaleoObject.objects.named(clients.connection, [version.key for version in versions])
    sent = set(rows.exclude(claim=None, submitted_at=None).as_keys())
    return [version for version in versions if version.key not in sent]


def held(clients: Clients, versions: list[Version]) -> dict[Key, Comparison]:
    return {
        key: found for key, found in compare_all(clients.engine, versions).items() if found.roster
    }
