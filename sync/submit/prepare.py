"""All that has to be asked of the engine before the claim, which must not wait for a network."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from uuid import UUID, uuid4

from django.utils import timezone

from connections.access import Clients
from connections.clients.engine import READ_TIMEOUT
from connections.clients.errors import OutOfTime
from connections.models import Connection
from sync.erasure.leave_out import without_erased
from sync.fetch import Fetched, with_engine_failures
from sync.mapping.versions import BOOKING, Key, Version
from sync.models import ApaleoObject
from sync.people.directory import Directory
from sync.people.plan import Plan
from sync.people.planner import History, Planner
from sync.submit import marks
from sync.submit.bookers import new_bookers
from sync.submit.decide import Decision, decide, if_current
from sync.submit.members import read_members
from sync.tenant.adopt import compare_doubtful
from sync.tenant.compare import Comparison
from sync.tenant.threshold import make_room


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

    # Only what is likely to be sent needs lookups. The claim decides again, under lock.
    never_seen = ApaleoObject()
    versions = []
    is_retry = False
    for fetched in reads:
        row = rows.get(fetched.key, never_seen)
        comparison = if_current(comparisons.get(fetched.key), row, timezone.now())
        if fetched.version and decide(row, fetched, comparison) == Decision.SEND:
            versions.append(fetched.version)
            is_retry |= row.attempts > 0

    # Lookups leave a third of the round for sending, and one that hangs takes only a quarter.
    # What has failed before gets a read's full time, since it may only be large.
    engine = clients.engine
    time_left = engine.retry.deadline - time.monotonic()
    if time_left < math.inf:
        retry = replace(engine.retry, deadline=engine.retry.deadline - time_left / 3)
        engine = replace(engine, retry=retry, patience=math.inf if is_retry else time_left / 4)

    looked_up_at = timezone.now()
    directory = Directory(engine, previous.directory if previous else None)
    plans, failures = plan_in_time(clients, directory, versions, comparisons)

    # What is left of the round's time is for the threshold and the records.
    directory.engine = clients.engine
    guests = {record.guest.current for plan in plans.values() for record in plan.values()}
    make_room(clients, directory, guests)
    reads = with_engine_failures(reads, failures)

    token = uuid4()
    marked_at = timezone.now()
    previous_tokens = [previous.token] if previous else []
    waiting_keys = marks.place(
        clients.config, token, plans, looked_up_at, previous_tokens, directory
    )
    for waiting_key in waiting_keys:
        del plans[waiting_key]
    return Prepared(token, reads, comparisons, plans, directory, marked_at)


def plan_in_time(
    clients: Clients,
    directory: Directory,
    versions: Sequence[Version],
    comparisons: Mapping[Key, Comparison],
) -> tuple[dict[Key, Plan], dict[Key, str]]:
    """Also gives the reason for each version that failed. One with neither waits a moment."""
    connection = clients.connection
    history = History(
        sent_before=sent_on_same_bookings(connection, versions, comparisons),
        is_complete=not connection.tenant.may_adopt and not connection.others_with_its_key,
        new_bookers=new_bookers(connection, versions),
        read_members=partial(read_members, connection),
    )
    is_short_round = clients.engine.retry.deadline - time.monotonic() < READ_TIMEOUT

    planner = Planner(directory, history)
    try:
        planner.plan_all(versions)
    except OutOfTime as error:
        # With nothing done, the cluster for slow connections tries again with more time.
        if is_short_round and not planner.plans:
            raise
        clients.engine.probe_reads()
        for version in planner.waiting:
            if version.key not in planner.plans:
                planner.failures.setdefault(version.key, str(error))
    return planner.plans, planner.failures


def sent_on_same_bookings(
    connection: Connection, versions: Sequence[Version], comparisons: Mapping[Key, Comparison]
) -> dict[str, set[Key]]:
    """For each of these versions' bookings, the objects whose rosters show who was on it before."""
    booking_ids = {version.booking_group for version in versions}
    rows = ApaleoObject.objects.of_bookings(connection, booking_ids).ever_sent()
    keys = defaultdict(set)
    for object_type, object_id, booking_id in rows.values_list(
        "object_type", "object_id", "booking_id"
    ):
        keys[booking_id or object_id].add(Key(object_type, object_id))

    # Another connector's objects have no row here yet.
    for version in versions:
        if version.key in comparisons:
            keys[version.booking_group].add(version.key)
        if version.booking_id and connection.tenant.may_adopt:
            keys[version.booking_id].add(Key(BOOKING, version.booking_id))
    return keys
