"""Deliveries as bars: by the hour over the last day, or by the minute while there are few."""

from collections import Counter, defaultdict
from collections.abc import Sequence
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
Counts = Counter[datetime]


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

    shown = {}
    with_few_recent = []
    for name in names:
        chart = lay_out(hours, processed[name], failed[name], "h", "failed")
        shown[name] = chart
        has_few = 0 < chart.processed + chart.failed <= FEW
        if has_few and min(processed[name]) >= minutes[0].replace(minute=0):
            with_few_recent.append(name)

    # A chart by the minute replaces the hourly one where it leaves nothing out.
    deliveries = Delivery.objects.filter(connection__in=with_few_recent)
    finished = deliveries.filter(state=Delivery.State.PROCESSED, finished_at__gte=minutes[0])
    failing = Q(target__attempts__gt=0) | Q(connection__inbox__failures__gt=0)
    processed = by_minute(finished, "finished_at")
    stuck = by_minute(deliveries.pending().filter(failing), "received_at")
    for name in with_few_recent:
        chart = lay_out(minutes, processed[name], stuck[name], "min", "stuck")
        is_whole = chart.processed >= shown[name].processed and chart.failed == stuck[name].total()
        if chart.bars and is_whole:
            shown[name] = chart
    return shown


def by_minute(rows: QuerySet[Delivery], field: str) -> dict[str, Counter[datetime]]:
    counts: dict[str, Counter[datetime]] = defaultdict(Counter)
    minutes = rows.annotate(minute=TruncMinute(field, tzinfo=UTC))
    for name, minute, count in minutes.values_list("connection", "minute").annotate(n=Count("*")):
        counts[name][minute] = count
    return counts


def lay_out(
    times: list[datetime], processed: Counts, failed: Counts, unit: str, failure: str
) -> Chart:
    tallest = max(processed[at] + failed[at] for at in times)
    scale = (HEIGHT - 2) / max(1, tallest)

    bars = []
    for index, at in enumerate(times):
        good = processed[at]
        bad = failed[at]
        if not good and not bad:
            continue

        label = f"From {timezone.localtime(at):%H:%M}: {good:,} processed, {bad:,} {failure}"
        # Heights round up, so that one failure beside a thousand deliveries still shows.
        bars.append(Bar(index * STEP, ceil(good * scale), ceil(bad * scale), label))

    total_processed = sum(processed[at] for at in times)
    return Chart(bars, total_processed, sum(failed[at] for at in times), unit, failure)
