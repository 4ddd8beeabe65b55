"""Deliveries as bars: by the hour over the last day, or by the minute while there are few."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from math import ceil
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncMinute
from django.utils import timezone

from deliveries.models import Delivery, HourlyCount

BARS, HEIGHT, STEP = 24, 40, 7
FEW = 1000
Counts = Mapping[datetime, int]


class Bar(NamedTuple):
    x: int
    processed_height: int
    failed_height: int
    label: str


class Chart(NamedTuple):
    bars: list[Bar]
    processed: int
    failed: int
    unit: str
    failure: str
    """What red stands for. Failed attempts are counted only by the hour."""


def charts(names: Sequence[str]) -> dict[str, Chart]:
    """Spans connections, in a fixed number of queries."""
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    hours = [now.replace(minute=0) - timedelta(hours=age) for age in reversed(range(BARS))]
    minutes = [now - timedelta(minutes=age) for age in reversed(range(BARS))]
    processed: dict[str, Counter[datetime]] = defaultdict(Counter)
    failed: dict[str, Counter[datetime]] = defaultdict(Counter)
    for row in HourlyCount.objects.filter(connection__in=names, hour__gte=hours[0]):
        processed[row.connection_id][row.hour] = row.processed
        failed[row.connection_id][row.hour] = row.failed
    found = {name: lay_out(hours, processed[name], failed[name], "h", "failed") for name in names}

    few = [
        name
        for name, chart in found.items()
        if 0 < chart.processed + chart.failed <= FEW
        and min(processed[name]) >= minutes[0].replace(minute=0)
    ]
    recent = Delivery.objects.filter(connection__in=few)
    finished = recent.filter(state=Delivery.State.PROCESSED, finished_at__gte=minutes[0])
    failing = Q(target__attempts__gt=0) | Q(connection__inbox__failures__gt=0)
    done = by_minute(finished, "finished_at")
    stuck = by_minute(recent.pending().filter(failing), "received_at")
    for name in few:
        chart = lay_out(minutes, done[name], stuck[name], "min", "stuck")
        # Only if the shorter span leaves nothing out.
        is_whole = chart.processed >= found[name].processed and chart.failed == stuck[name].total()
        if chart.bars and is_whole:
            found[name] = chart
    return found


def by_minute(rows: QuerySet[Delivery], field: str) -> dict[str, Counter[datetime]]:
    counts: dict[str, Counter[datetime]] = defaultdict(Counter)
    minutes = rows.annotate(minute=TruncMinute(field, tzinfo=UTC))
    for name, minute, count in minutes.values_list("connection", "minute").annotate(n=Count("*")):
        counts[name][minute] = count
    return counts


def lay_out(
    times: list[datetime], processed: Counts, failed: Counts, unit: str, failure: str
) -> Chart:
    counts = [(processed.get(at, 0), failed.get(at, 0)) for at in times]
    # Heights round up, so that one failure beside a thousand deliveries still shows.
    scale = (HEIGHT - 2) / max(1, *map(sum, counts))
    bars = [
        Bar(
            index * STEP,
            ceil(good * scale),
            ceil(bad * scale),
            f"From {timezone.localtime(times[index]):%H:%M}: {good:,} processed, {bad:,} {failure}",
        )
        for index, (good, bad) in enumerate(counts)
        if good or bad
    ]
    return Chart(bars, sum(one[0] for one in counts), sum(one[1] for one in counts), unit, failure)
