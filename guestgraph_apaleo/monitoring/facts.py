"""What is known of every connection, from the database alone and in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, QuerySet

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
    def listing(self) -> Run | None:
        """The open full sync or reconciliation."""
        return next((run for run in self.open_runs if run.kind != Run.Kind.REFRESH), None)

    @property
    def sync_points(self) -> list[SyncPoint]:
        """A listed property that no run has completed shows with no instant."""
        known = {point.property_id: point for point in self.connection.sync_points.all()}
        listed = self.connection.property_ids or known
        return [known.get(one) or SyncPoint(property_id=one) for one in listed]


def gather(names: Sequence[str] = ()) -> list[Facts]:
    """Spans connections: the named ones, or all that are served."""
    served = sorted(name for name in names or configs() if name in configs())
    rows = Connection.objects.select_related("subscription", "inbox", "tenant", "sync_state")
    stored = {row.name: row for row in rows.filter(name__in=served).prefetch_related("sync_points")}
    connections = [stored.get(name) or not_yet_enrolled(name) for name in served]

    def count(rows: QuerySet[Any]) -> dict[str, int]:
        rows = rows.filter(connection__in=connections)
        return dict(rows.values_list("connection").annotate(n=Count("*")))

    waiting = Delivery.objects.filter(connection__in=connections).pending()
    backlog = waiting.values_list("connection").annotate(n=Count("*"), oldest=Min("received_at"))
    pending = {name: (number, oldest) for name, number, oldest in backlog}
    retries = count(ApaleoObject.objects.awaiting_retry())
    nobody = count(ApaleoObject.objects.without_people())
    # Counting the other objects is slow, and needed only where the counter leaves a doubt.
    in_doubt = [c.name for c in connections if nobody.get(c.name, 0) > c.versions_submitted]
    somebody = ApaleoObject.objects.filter(connection__in=in_doubt).exclude(hash="")
    with_people = count(somebody.exclude(state=ApaleoObject.State.NOBODY))
    mostly_nobody = {name for name in in_doubt if nobody[name] > with_people.get(name, 0)}
    clashed = count(ApaleoObject.objects.filter(state=ApaleoObject.State.CLASHED))
    splits = count(HeldGuestId.objects.awaiting_person())
    open_runs = defaultdict(list)
    for run in Run.objects.filter(connection__in=connections).open().select_related("connection"):
        open_runs[run.connection_id].append(run)
    silent = [cluster for cluster, beat_at in last_beats().items() if is_silent(beat_at)]
    return [
        Facts(
            connection,
            *pending.get(connection.name, (0, None)),
            awaiting_retry=retries.get(connection.name, 0),
            without_people=nobody.get(connection.name, 0),
            lacks_personal_data=connection.name in mostly_nobody,
            clashed=clashed.get(connection.name, 0),
            splits=splits.get(connection.name, 0),
            open_runs=open_runs[connection.name],
            silent_clusters=silent,
        )
        for connection in connections
    ]


def not_yet_enrolled(name: str) -> Connection:
    """Unsaved, since a command that looks at a draft of the file must write nothing."""
    connection = Connection(name=name, **Connection(name=name).as_configured())
    for model in (Subscription, Inbox, TenantState, SyncState):
        model(connection=connection)
    return connection
