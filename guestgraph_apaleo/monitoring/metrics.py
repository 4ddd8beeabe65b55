"""Prometheus metrics. They are read from the database, so every process gives the same."""

from collections.abc import Callable, Iterator
from datetime import datetime

from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from connections.models import Connection
from guestgraph_apaleo.models import last_beats
from guestgraph_apaleo.monitoring.health import STATES
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses

PREFIX = "guestgraph_apaleo_"
Measures = dict[str, tuple[str, Callable[[ConnectionStatus], float]]]


def epoch(at: datetime | None) -> float:
    return at.timestamp() if at else 0


def age(at: datetime | None) -> float:
    return (timezone.now() - at).total_seconds() if at else 0


COUNTERS: Measures = {
    "versions_submitted": ("Versions stored whole.", lambda s: s.connection.versions_submitted),
    "records_submitted": ("Records stored.", lambda s: s.connection.records_submitted),
    "duplicates": ("Records that the engine had already.", lambda s: s.connection.duplicates),
    "flagged_for_review": (
        "Records with flawed data or no identifier.",
        lambda s: s.connection.flagged_for_review,
    ),
    "guests_created": ("Records that made a new guest.", lambda s: s.connection.guests_created),
    "guests_attached": ("Records that joined a guest.", lambda s: s.connection.guests_attached),
    "guests_merged": ("Records that merged several guests.", lambda s: s.connection.guests_merged),
    "contacts_withheld": ("Contacts kept from records.", lambda s: s.connection.contacts_withheld),
    "reviews_queued": ("Reviews that its records queued.", lambda s: s.connection.reviews_queued),
    "errors": ("Refusals, failed reads, unknown ids and pauses.", lambda s: s.connection.errors),
    "ignored_deliveries": ("Deliveries stored as ignored.", lambda s: s.connection.inbox.ignored),
}
GAUGES: Measures = {
    "health": ("0 is OK, 1 WARNING, 2 FAILING.", lambda s: STATES.index(s.health.state)),
    "paused": ("1 while it is paused.", lambda s: bool(s.connection.paused_at)),
    "subscription_active": ("1 if it is ACTIVE.", lambda s: s.connection.subscription.active),
    "pending_deliveries": ("Deliveries not yet processed.", lambda s: s.pending),
    "oldest_pending_age_seconds": ("0 if none is pending.", lambda s: age(s.oldest_pending_at)),
    "objects_awaiting_retry": ("Refused or unreadable objects.", lambda s: s.awaiting_retry),
    "objects_without_people": ("Objects with nobody on them.", lambda s: s.without_people),
    "objects_clashed": ("Objects whose people changed under one version.", lambda s: s.clashed),
    "splits_awaiting_person": ("Held guest ids to be decided.", lambda s: s.splits),
    "full_sync_owed": ("1 while one is requested.", lambda s: bool(s.sync.full_sync_requested_at)),
    "last_walk_timestamp_seconds": (
        "When a reconciliation or full sync last completed; 0 if never.",
        lambda s: max(epoch(s.sync.last_reconcile_at), epoch(s.sync.last_full_sync_at)),
    ),
    "last_full_sync_timestamp_seconds": (
        "When a full sync last completed; 0 if never.",
        lambda s: epoch(s.sync.last_full_sync_at),
    ),
    "last_refresh_timestamp_seconds": (
        "When a refresh last finished; 0 if never.",
        lambda s: epoch(s.sync.last_refresh_at),
    ),
}


class StatusCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        current = statuses()
        for kind, measures in ((CounterMetricFamily, COUNTERS), (GaugeMetricFamily, GAUGES)):
            for name, (meaning, measure) in measures.items():
                family = kind(PREFIX + name, meaning, labels=["connection"])
                for status in current:
                    family.add_metric([status.connection.name], measure(status))
                yield family
        beats = GaugeMetricFamily(
            PREFIX + "worker_heartbeat_timestamp_seconds",
            "The cluster's newest heartbeat on any instance; 0 if there is none.",
            labels=["cluster"],
        )
        for cluster, beat_at in last_beats().items():
            beats.add_metric([cluster], epoch(beat_at))
        yield beats
        left = GaugeMetricFamily(
            PREFIX + "subscriptions_left_behind",
            "Connections that have left the file with their subscription still at Apaleo.",
        )
        left.add_metric([], Connection.objects.left_subscribed().count())
        yield left


def exposition() -> str:
    return generate_latest(StatusCollector()).decode()
