"""What is known of every connection, from the database alone and in a fixed number of queries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, QuerySet, TextField, Value
from django.db.models.functions import Concat

from connections.config import configs
from connections.models import Connection, Subscription
from deliveries.models import Delivery, Inbox
from guestgraph_apaleo.models import is_silent, last_beats
from sync.models import ApaleoObject, HeldGuestId, Run, SyncPoint, SyncState, TenantState


@dataclass(frozen=True)
class Facts:
    connection: Connection
    pending: int
    oldest_pending_at: datetime | None
    awaiting_retry: int
    next_retry_at: datetime | None
    retry_example: str
    """One of the objects that await a retry, with its reason."""
    without_people: int
    lacks_personal_data: bool
    """Most of its objects have nobody on them."""
    clashed: int
    splits: int
    open_runs: list[Run]
    silent_clusters: list[str]

    @property
    def sync(self) -> SyncState:
        return self.connection.sync_state

    @property
    def sync_points(self) -> list[SyncPoint]:
        """A listed property that no run has completed shows with no instant."""
        known = {point.property_id: point for point in self.connection.sync_points.all()}
        points = []
        for property_id in self.connection.property_ids or known:
            points.append(known.get(property_id) or SyncPoint(property_id=property_id))
        return points


def gather(names: Sequence[str] = ()) -> list[Facts]:
    """The facts of the named connections, or of all that are served."""
    served = sorted(name for name in names or configs() if name in configs())
    rows = Connection.objects.select_related("subscription", "inbox", "tenant", "sync_state")
    stored = rows.prefetch_related("sync_points").filter(name__in=served).in_bulk()
    for name in set(served) - stored.keys():
        # Unsaved, since a command that looks at a draft of the file must write nothing.
        stored[name] = Connection(name=name, **Connection(name=name).as_configured())
        for model in (Subscription, Inbox, TenantState, SyncState):
            # Django also sets the reverse side, such as `connection.inbox`.
            model(connection=stored[name])
    connections = [stored[name] for name in served]

    backlogs = totals(connections, Delivery.objects.pending(), Min("received_at"))
    with_reason = Concat(
        "object_type", Value(" "), "object_id", Value(": "), "reason", output_field=TextField()
    )
    failed = ApaleoObject.objects.awaiting_retry()
    retries = totals(connections, failed, Min("due_at"), Min(with_reason))
    without_people = count_each(connections, ApaleoObject.objects.without_people())
    clashed = count_each(connections, ApaleoObject.objects.filter(state=ApaleoObject.State.CLASHED))
    splits = count_each(connections, HeldGuestId.objects.awaiting_person())

    # Counting the objects with people is slow, so skip it where enough versions were submitted.
    in_doubt = [one for one in connections if without_people[one.name] > one.versions_submitted]
    hashed = ApaleoObject.objects.exclude(hash="").exclude(state=ApaleoObject.State.NOBODY)
    with_people = count_each(in_doubt, hashed)

    open_runs = defaultdict(list)
    for run in Run.objects.filter(connection__in=connections).open().select_related("connection"):
        open_runs[run.connection_id].append(run)
    silent = [cluster for cluster, beat_at in last_beats().items() if is_silent(beat_at)]

    gathered = []
    for connection in connections:
        name = connection.name
        pending, oldest_pending_at = backlogs.get(name, (0, None))
        awaiting_retry, next_retry_at, retry_example = retries.get(name, (0, None, ""))
        is_mostly_nobody = connection in in_doubt and without_people[name] > with_people[name]
        facts = Facts(
            connection,
            pending=pending,
            oldest_pending_at=oldest_pending_at,
            awaiting_retry=awaiting_retry,
            next_retry_at=next_retry_at,
            retry_example=retry_example,
            without_people=without_people[name],
            lacks_personal_data=is_mostly_nobody,
            clashed=clashed[name],
            splits=splits[name],
            open_runs=open_runs[name],
            silent_clusters=silent,
        )
        gathered.append(facts)
    return gathered


def count_each(connections: list[Connection], rows: QuerySet[Any]) -> Counter[str]:
    rows = rows.filter(connection__in=connections)
    return Counter(dict(rows.values_list("connection").annotate(n=Count("*"))))


def totals(connections: list[Connection], rows: QuerySet[Any], *figures: Min) -> dict[str, Any]:
    """For each connection that has rows, their count and then the figures."""
    named = {f"figure_{index}": figure for index, figure in enumerate(figures)}
    groups = rows.filter(connection__in=connections).values_list("connection")
    return {name: values for name, *values in groups.annotate(n=Count("*"), **named)}
