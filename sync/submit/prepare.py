"""All that has to be asked of the engine before the claim, which must not wait for a network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from django.utils import timezone

from connections.access import Clients
from connections.models import Connection
from sync.erasure.leave_out import without_erased
from sync.fetch import Fetched, with_engine_failures
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject
from sync.people.directory import Directory
from sync.people.plan import Plan
from sync.people.planner import Planner
from sync.submit import marks
from sync.submit.decide import Decision, decide, if_current
from sync.tenant.adopt import compare_doubtful
from sync.tenant.compare import Comparison


@dataclass(frozen=True, repr=False)
class Prepared:
    token: UUID
    """Names this submission on its marks and on the objects that it claims."""
    reads: list[Fetched]
    comparisons: Mapping[Key, Comparison]
    """Comparisons with the engine's copy, for the few objects whose row is not enough to go by."""
    plans: dict[Key, Plan]
    """In the order of sending. A version without a plan cannot be sent this time."""
    directory: Directory
    marked_at: datetime


def prepare(
    clients: Clients,
    reads: Sequence[Fetched],
    comparisons: Mapping[Key, Comparison] | None,
    previous: Prepared | None,
) -> Prepared:
    """A repair brings its own `comparisons`. `previous` is a run's page that is on its way."""
    connection = clients.connection
    last_read_by_key = {fetched.key: fetched for fetched in reads}
    reads = without_erased(clients, list(last_read_by_key.values()))

    rows = ApaleoObject.objects.named(connection, last_read_by_key).by_key()
    if comparisons is None:
        reads, comparisons = compare_doubtful(clients, reads, rows)
    versions = likely_to_be_sent(reads, rows, comparisons)

    looked_up_at = timezone.now()
    directory = Directory(clients.engine, previous.directory if previous else None)
    sent_before = sent_on_same_bookings(connection, versions, comparisons)
    plans, failures = Planner(directory).plan_all(versions, sent_before)
    reads = with_engine_failures(reads, failures)

    token = uuid4()
    marked_at = timezone.now()
    previous_tokens = [previous.token] if previous else []
    for waiting_key in marks.place(clients.config, token, plans, looked_up_at, previous_tokens):
        del plans[waiting_key]
    return Prepared(token, reads, comparisons, plans, directory, marked_at)


def likely_to_be_sent(
    reads: Sequence[Fetched],
    rows: Mapping[Key, ApaleoObject],
    comparisons: Mapping[Key, Comparison],
) -> list[Version]:
    """Only these need lookups. The claim decides again, under lock."""
    never_seen = ApaleoObject()
    versions = []
    for fetched in reads:
        row = rows.get(fetched.key, never_seen)
        comparison = if_current(comparisons.get(fetched.key), row, timezone.now())
        if fetched.version and decide(row, fetched, comparison) == Decision.SEND:
            versions.append(fetched.version)
    return versions


def sent_on_same_bookings(
    connection: Connection, versions: Sequence[Version], comparisons: Mapping[Key, Comparison]
) -> set[Key]:
    """The objects whose rosters show who was on these versions' bookings before."""
    booking_ids = {version.booking_group for version in versions}
    rows = ApaleoObject.objects.of_bookings(connection, booking_ids)
    keys = set(rows.ever_sent().as_keys())

    # Another connector's objects have no row here yet.
    for version in versions:
        if version.key in comparisons:
            keys.add(version.key)
        if version.booking_id and connection.tenant.may_adopt:
            keys.add(Key(BOOKING, version.booking_id))
    return keys
