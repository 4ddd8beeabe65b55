"""Finds what the tenant already holds, so that a first full sync adds no needless record."""

from collections.abc import Sequence

from connections.link import Link
from sync.comparison import Comparison, compare_all
from sync.models import ApaleoObject
from sync.readings import Reading
from sync.versions import Key

# An empty tenant must not cost a request for each object, so a page is sampled until one is found.
SAMPLE_SIZE = 4


def survey(link: Link, readings: Sequence[Reading], *, sample: bool) -> dict[Key, Comparison]:
    """Compare the versions that this connector has never sent with what the engine holds."""
    connection = link.connection
    if not connection.may_adopt:
        return {}
    rows = ApaleoObject.objects.named(connection, [reading.key for reading in readings])
    sent = set(rows.exclude(claim=None, submitted_at=None).as_keys())
    unsent = [
        reading.version
        for reading in readings
        if reading.version and reading.version.people and reading.key not in sent
    ]
    if sample and not connection.adopted_any:
        probes = compare_all(link.engine, unsent[:: len(unsent) // SAMPLE_SIZE + 1])
        if not any(probe.roster for probe in probes.values()):
            return {}
        connection.store(adopted_any=True)
    return {key: found for key, found in compare_all(link.engine, unsent).items() if found.roster}
