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

BARS = 24
HEIGHT = 40
STEP = 7
# Above this many deliveries, counting them by the minute would be slow.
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
    now = timezone.now().replace(second=0, microsecond=0)
    hours = [now.replace(minute=0) - timedelta(hours=age) for age in reversed(range(BARS))]
    minutes = [now - timedelta(minutes=age) for age in reversed(range(BARS))]

    processed: dict[str, Counter[datetime]] = defaultdict(Counter)
    failed: dict[str, Counter[datetime]] = defaultdict(Counter)
    for row in HourlyCount.objects.filter(connection__in=names, hour__gte=hours[0]):
        processed[row.connection_id][row.hour] = row.processed
        failed[row.connection_id][row.hour] = row.failed

    hourly = {}
    with_few_recent = {}
    for name in names:
        chart = lay_out(hours, processed[name], failed[name], "h", "failed")
        hourly[name] = chart
        has_few = 0 < chart.processed + chart.failed <= FEW
        if has_few and min(processed[name]) >= minutes[0].replace(minute=0):
            with_few_recent[name] = chart

    return hourly | minute_charts(with_few_recent, minutes)


def minute_charts(hourly: dict[str, Chart], minutes: list[datetime]) -> dict[str, Chart]:
    """A chart by the minute for each hourly one that it can replace with nothing left out."""
    deliveries = Delivery.objects.filter(connection__in=list(hourly))
    finished = deliveries.filter(state=Delivery.State.PROCESSED, finished_at__gte=minutes[0])
    failing = Q(target__attempts__gt=0) | Q(connection__inbox__failures__gt=0)
    processed = by_minute(finished, "finished_at")
    stuck = by_minute(deliveries.pending().filter(failing), "received_at")

    replacements = {}
    for name, hourly_chart in hourly.items():
        chart = lay_out(minutes, processed[name], stuck[name], "min", "stuck")
        is_whole = chart.processed >= hourly_chart.processed and chart.failed == stuck[name].total()
        if chart.bars and is_whole:
            replacements[name] = chart
    return replacements


def by_minute(rows: QuerySet[Delivery], field: str) -> dict[str, Counter[datetime]]:
    counts: dict[str, Counter[datetime]] = defaultdict(Counter)
    minutes = rows.annotate(minute=TruncMinute(field, tzinfo=UTC))
    for name, minute, count in minutes.values_list("connection", "minute").annotate(n=Count("*")):
        counts[name][minute] = count
    return counts


def lay_out(
    times: list[datetime], processed: Counts, failed: Counts, unit: str, failure: str
) -> Chart:
    tallest = max(processed.get(at, 0) + failed.get(at, 0) for at in times)
    scale = (HEIGHT - 2) / max(1, tallest)

    bars = []
    total_processed = 0
    total_failed = 0
    for index, at in enumerate(times):
        good = processed.get(at, 0)
        bad = failed.get(at, 0)
        if not good and not bad:
            continue

        label = f"From {timezone.localtime(at):%H:%M}: {good:,} processed, {bad:,} {failure}"
        # Heights round up, so that one failure beside a thousand deliveries still shows.
        bars.append(Bar(index * STEP, ceil(good * scale), ceil(bad * scale), label))
        total_processed += good
        total_failed += bad
    return Chart(bars, total_processed, total_failed, unit, failure)
