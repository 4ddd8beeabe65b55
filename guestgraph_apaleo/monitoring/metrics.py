"""Prometheus metrics. They are read from the database, so every process gives the same."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from connections.models import Connection
from guestgraph_apaleo.models import last_beats
from guestgraph_apaleo.monitoring.status import STATES, ConnectionStatus, statuses

PREFIX = "guestgraph_apaleo_"
# Each is a field of the connection's row.
COUNTERS = {
    "versions_submitted": "Versions stored whole.",
    "records_submitted": "Records stored.",
    "duplicates": "Records that the engine had already.",
    "flagged_for_review": "Records with flawed data or no identifier.",
    "guests_created": "Records that made a new guest.",
    "guests_attached": "Records that joined a guest.",
    "guests_merged": "Records that merged several guests.",
    "contacts_withheld": "Contacts kept from records.",
    "reviews_queued": "Reviews that its records queued.",
    "errors": "Refusals, failed reads, unknown ids and pauses.",
}


def counters(status: ConnectionStatus) -> Iterator[tuple[str, float, str]]:
    """Each one's name, value and meaning."""
    for name, meaning in COUNTERS.items():
        yield name, getattr(status.connection, name), meaning
    yield "ignored_deliveries", status.connection.inbox.ignored, "Deliveries stored as ignored."


def gauges(status: ConnectionStatus) -> Iterator[tuple[str, float, str]]:
    yield "health", STATES.index(status.health.state), "0 is OK, 1 WARNING, 2 FAILING."
    yield "paused", bool(status.connection.paused_at), "1 while it is paused."
    yield "subscription_active", status.connection.subscription.active, "1 if it is ACTIVE."

    now = timezone.now()
    waited = now - (status.oldest_pending_at or now)
    yield "pending_deliveries", status.pending, "Deliveries not yet processed."
    yield "oldest_pending_age_seconds", waited.total_seconds(), "0 if none is pending."

    yield "objects_awaiting_retry", status.awaiting_retry, "Refused or unreadable objects."
    yield "objects_without_people", status.without_people, "Objects with nobody on them."
    yield "objects_clashed", status.clashed, "Objects whose people changed under one version."
    yield "splits_awaiting_person", status.splits, "Held guest ids to be decided."

    full_sync = epoch(status.sync.last_full_sync_at)
    either = max(full_sync, epoch(status.sync.last_reconcile_at))
    refresh = epoch(status.sync.last_refresh_at)
    ended = "last completed; 0 if never."
    yield "full_sync_owed", bool(status.sync.full_sync_requested_at), "1 while one is requested."
    yield "last_walk_timestamp_seconds", either, f"When a reconciliation or full sync {ended}"
    yield "last_full_sync_timestamp_seconds", full_sync, f"When a full sync {ended}"
    yield "last_refresh_timestamp_seconds", refresh, "When a refresh last finished; 0 if never."


def epoch(at: datetime | None) -> float:
    return at.timestamp() if at else 0


class StatusCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        families: dict[str, CounterMetricFamily | GaugeMetricFamily] = {}
        for status in statuses():
            for kind, measure in ((CounterMetricFamily, counters), (GaugeMetricFamily, gauges)):
                for name, value, meaning in measure(status):
                    if name not in families:
                        families[name] = kind(PREFIX + name, meaning, labels=["connection"])
                    families[name].add_metric([status.connection.name], value)
        yield from families.values()

        heartbeats = GaugeMetricFamily(
            PREFIX + "worker_heartbeat_timestamp_seconds",
            "The cluster's newest heartbeat on any instance; 0 if there is none.",
            labels=["cluster"],
        )
        for cluster, beat_at in last_beats().items():
            heartbeats.add_metric([cluster], epoch(beat_at))
        yield heartbeats

        yield GaugeMetricFamily(
            PREFIX + "subscriptions_left_behind",
            "Connections that have left the file with their subscription still at Apaleo.",
            value=Connection.objects.left_subscribed().count(),
        )


def exposition() -> str:
    return generate_latest(StatusCollector()).decode()
