"""Before the claim: asks the engine who is who in the versions that are about to be sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from django.utils import timezone

from connections.access import Clients
from connections.models import Connection
from sync.fetch import Fetched, with_engine_failures
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject
from sync.people.directory import Directory
from sync.people.plan import Plan
from sync.people.planner import Planner
from sync.submit import marks
from sync.submit.decide import Decision, decide, if_current
from sync.tenant.compare import Comparison


@dataclass(frozen=True, repr=False)
class Prepared:
    token: UUID
    read: list[Fetched]
    plans: dict[Key, Plan]
    """In the order of sending. A version that has none cannot be sent this time."""
    directory: Directory
    marked_at: datetime


def prepare(
    clients: Clients,
    read: Sequence[Fetched],
    comparisons: Mapping[Key, Comparison],
    earlier: Prepared | None = None,
) -> Prepared:
    """`earlier` is the caller's own last batch, which may still be on its way."""
    versions = likely_to_be_sent(clients.connection, read, comparisons)
    sent_before = in_the_engine(clients.connection, versions)
    sent_before.update(version.key for version in versions if version.key in comparisons)

    looked_up_at = timezone.now()
    directory = Directory(clients.engine, earlier.directory if earlier else None)
    plans, failures = Planner(directory).plan_all(versions, sent_before)

    token = uuid4()
    marked_at = timezone.now()
    own_claims = [earlier.token] if earlier else []
    for key in marks.place(clients.config, token, plans, looked_up_at, own_claims):
        del plans[key]
    return Prepared(token, with_engine_failures(read, failures), plans, directory, marked_at)


def likely_to_be_sent(
    connection: Connection, read: Sequence[Fetched], comparisons: Mapping[Key, Comparison]
) -> list[Version]:
    """The claim decides again, under lock. It cannot call the engine while it has that lock."""
    named = ApaleoObject.objects.named(connection, [fetched.key for fetched in read])
    rows = {row.key: row for row in named}
    never_seen = ApaleoObject()

    versions = []
    for fetched in read:
        row = rows.get(fetched.key, never_seen)
        comparison = if_current(comparisons.get(fetched.key), row, timezone.now())
        if fetched.version and decide(row, fetched, comparison) == Decision.SEND:
            versions.append(fetched.version)
    return versions


def in_the_engine(connection: Connection, versions: Sequence[Version]) -> set[Key]:
    """The objects of these versions' bookings that have been sent."""
    if not versions:
        return set()
    booking_ids = {version.booking for version in versions}
    rows = ApaleoObject.objects.of_bookings(connection, booking_ids)
    keys = set(rows.exclude(claimed_version="").as_keys())
    if connection.tenant.may_adopt:
        keys.update(Key(BOOKING, version.booking_id) for version in versions if version.booking_id)
    return keys
