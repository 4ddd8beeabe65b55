"""Finds what the tenant already holds, so that a first full sync adds no needless record."""

from collections.abc import Sequence

from connections.link import Link
from sync.comparison import Comparison, compare_all
from sync.models import ApaleoObject, Run
from sync.readings import Reading
from sync.versions import Key, Version

# An empty tenant must not cost a request for each object, so pages are sampled until one is found.
FIRST_PAGE_PROBES = 16


def survey(link: Link, readings: Sequence[Reading], listed_by: Run | None) -> dict[Key, Comparison]:
    """Compare the versions that this connector has never sent with what the engine holds."""
    connection = link.connection
    if not connection.may_adopt:
        return {}
    versions = [r.version for r in readings if r.version and r.version.people]
    if listed_by and not connection.adopted_any:
        size = 1 if listed_by.done else FIRST_PAGE_PROBES
        if not held(link, versions[:: len(versions) // size + 1]):
            return {}
        connection.store(adopted_any=True)
    return held(link, versions)


def held(link: Link, versions: list[Version]) -> dict[Key, Comparison]:
    rows = ApaleoObject.objects.named(link.connection, [version.key for version in versions])
    sent = set(rows.exclude(claim=None, submitted_at=None).as_keys())
    found = compare_all(link.engine, [version for version in versions if version.key not in sent])
    return {key: comparison for key, comparison in found.items() if comparison.roster}
