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
    "versions_submitted": (
        "Versions stored whole.",
        lambda status: status.connection.versions_submitted,
    ),
    "records_submitted": ("Records stored.", lambda status: status.connection.records_submitted),
    "duplicates": (
        "Records that the engine had already.",
        lambda status: status.connection.duplicates,
    ),
    "flagged_for_review": (
        "Records with flawed data or no identifier.",
        lambda status: status.connection.flagged_for_review,
    ),
    "guests_created": (
        "Records that made a new guest.",
        lambda status: status.connection.guests_created,
    ),
    "guests_attached": (
        "Records that joined a guest.",
        lambda status: status.connection.guests_attached,
    ),
    "guests_merged": (
        "Records that merged several guests.",
        lambda status: status.connection.guests_merged,
    ),
    "contacts_withheld": (
        "Contacts kept from records.",
        lambda status: status.connection.contacts_withheld,
    ),
    "reviews_queued": (
        "Reviews that its records queued.",
        lambda status: status.connection.reviews_queued,
    ),
    "errors": (
        "Refusals, failed reads, unknown ids and pauses.",
        lambda status: status.connection.errors,
    ),
    "ignored_deliveries": (
        "Deliveries stored as ignored.",
        lambda status: status.connection.inbox.ignored,
    ),
}
GAUGES: Measures = {
    "health": ("0 is OK, 1 WARNING, 2 FAILING.", lambda status: STATES.index(status.health.state)),
    "paused": ("1 while it is paused.", lambda status: bool(status.connection.paused_at)),
    "subscription_active": (
        "1 if it is ACTIVE.",
        lambda status: status.connection.subscription.active,
    ),
    "pending_deliveries": ("Deliveries not yet processed.", lambda status: status.pending),
    "oldest_pending_age_seconds": (
        "0 if none is pending.",
        lambda status: age(status.oldest_pending_at),
    ),
    "objects_awaiting_retry": (
        "Refused or unreadable objects.",
        lambda status: status.awaiting_retry,
    ),
    "objects_without_people": (
        "Objects with nobody on them.",
        lambda status: status.without_people,
    ),
    "objects_clashed": (
        "Objects whose people changed under one version.",
        lambda status: status.clashed,
    ),
    "splits_awaiting_person": ("Held guest ids to be decided.", lambda status: status.splits),
    "full_sync_owed": (
        "1 while one is requested.",
        lambda status: bool(status.sync.full_sync_requested_at),
    ),
    "last_walk_timestamp_seconds": (
        "When a reconciliation or full sync last completed; 0 if never.",
        lambda status: max(
            epoch(status.sync.last_reconcile_at), epoch(status.sync.last_full_sync_at)
        ),
    ),
    "last_full_sync_timestamp_seconds": (
        "When a full sync last completed; 0 if never.",
        lambda status: epoch(status.sync.last_full_sync_at),
    ),
    "last_refresh_timestamp_seconds": (
        "When a refresh last finished; 0 if never.",
        lambda status: epoch(status.sync.last_refresh_at),
    ),
}


class StatusCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        current = statuses()
        yield from per_connection(CounterMetricFamily, COUNTERS, current)
        yield from per_connection(GaugeMetricFamily, GAUGES, current)
        yield heartbeats()
        yield subscriptions_left_behind()


def per_connection(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    measures: Measures,
    current: list[ConnectionStatus],
) -> Iterator[Metric]:
    for name, (meaning, measure) in measures.items():
        family = kind(PREFIX + name, meaning, labels=["connection"])
        for status in current:
            family.add_metric([status.connection.name], measure(status))
        yield family


def heartbeats() -> Metric:
    family = GaugeMetricFamily(
        PREFIX + "worker_heartbeat_timestamp_seconds",
        "The cluster's newest heartbeat on any instance; 0 if there is none.",
        labels=["cluster"],
    )
    for cluster, beat_at in last_beats().items():
        family.add_metric([cluster], epoch(beat_at))
    return family


def subscriptions_left_behind() -> Metric:
    family = GaugeMetricFamily(
        PREFIX + "subscriptions_left_behind",
        "Connections that have left the file with their subscription still at Apaleo.",
    )
    family.add_metric([], Connection.objects.left_subscribed().count())
    return family


def exposition() -> str:
    return generate_latest(StatusCollector()).decode()
