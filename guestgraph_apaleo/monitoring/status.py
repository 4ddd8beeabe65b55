"""The status of every connection, from the database alone and in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Count, Min, QuerySet

from connections.models import Connection
from deliveries.models import Delivery
from guestgraph_apaleo.models import is_silent, last_beats
from guestgraph_apaleo.monitoring import health
from sync.models import ApaleoObject, HeldGuestId, Run, SyncPoint


@dataclass(frozen=True)
class ConnectionStatus:
    connection: Connection
    pending: int
    oldest_pending_at: datetime | None
    awaiting_retry: int
    without_people: int
    lacks_personal_data: bool
    """Most of its objects have nobody on them."""
    splits: int
    open_runs: list[Run]
    silent_clusters: list[str]

    @cached_property
    def health(self) -> health.Health:
        return health.judge(self)

    @property
    def walk(self) -> Run | None:
        return next((run for run in self.open_runs if run.kind != Run.Kind.REFRESH), None)

    @property
    def sync_points(self) -> list[SyncPoint]:
        """A listed property that no walk has completed shows with no instant."""
        known = {point.property_id: point for point in self.connection.sync_points.all()}
        listed = self.connection.property_ids or known
        return [known.get(one) or SyncPoint(property_id=one) for one in listed]


def statuses(names: Sequence[str] = ()) -> list[ConnectionStatus]:
    """Spans connections: the named ones, or all that are served."""
    served = Connection.objects.served().select_related("subscription", "inbox", "tenant")
    chosen = served.filter(name__in=names) if names else served
    connections = list(chosen.prefetch_related("sync_points"))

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
    splits = count(HeldGuestId.objects.awaiting_person())
    open_runs = list(Run.objects.filter(connection__in=connections).open())
    silent = [cluster for cluster, beat_at in last_beats().items() if is_silent(beat_at)]
    return [
        ConnectionStatus(
            connection,
            *pending.get(connection.name, (0, None)),
            awaiting_retry=retries.get(connection.name, 0),
            without_people=nobody.get(connection.name, 0),
            lacks_personal_data=connection.name in mostly_nobody,
            splits=splits.get(connection.name, 0),
            open_runs=[run for run in open_runs if run.connection_id == connection.name],
            silent_clusters=silent,
        )
        for connection in connections
    ]
