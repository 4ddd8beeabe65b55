"""Finds what the tenant already holds, so that a first full sync adds no needless record."""

import math
from collections import Counter
from collections.abc import Sequence

from connections.link import Link
from sync.comparison import Comparison, compare_all
from sync.models import ApaleoObject
from sync.readings import Reading
from sync.versions import Key, Version

FIRST_PROBES = 16
PROBES_PER_PAGE = 2


def survey(link: Link, readings: Sequence[Reading]) -> dict[Key, Comparison]:
    """Compare the versions that this connector has never sent with what the engine holds."""
    return held(link, unsent(link, readings))


class PageSurvey:
    """An empty tenant must not cost a request for each object, so it samples until a first hit."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.missed: Counter[str] = Counter()

    def of(self, readings: Sequence[Reading]) -> dict[Key, Comparison]:
        link, versions = self.link, unsent(self.link, readings)
        if versions and not link.connection.adopted_any:
            object_type = versions[0].key.type
            size = FIRST_PROBES if self.missed[object_type] < FIRST_PROBES else PROBES_PER_PAGE
            probes = versions[:: math.ceil(len(versions) / size)]
            if not held(link, probes):
                self.missed[object_type] += len(probes)
                return {}
            link.connection.store(adopted_any=True)
        return held(link, versions)


def unsent(link: Link, readings: Sequence[Reading]) -> list[Version]:
    if not link.connection.may_adopt:
        return []
    versions = [r.version for r in readings if r.version and r.version.people]
    rows = ApaleoObject.objects.named(link.connection, [version.key for version in versions])
    sent = set(rows.exclude(claim=None, submitted_at=None).as_keys())
    return [version for version in versions if version.key not in sent]


def held(link: Link, versions: list[Version]) -> dict[Key, Comparison]:
    return {key: found for key, found in compare_all(link.engine, versions).items() if found.roster}
