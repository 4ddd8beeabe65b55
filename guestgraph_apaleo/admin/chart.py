"""The last day's deliveries and failures by the hour, laid out as bars."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import ceil
from typing import NamedTuple

from django.utils import timezone

from deliveries.models import HourlyCount

HOURS, HEIGHT, STEP = 24, 40, 7


class Bar(NamedTuple):
    x: int
    processed_height: int
    failed_height: int
    label: str


class Chart(NamedTuple):
    bars: list[Bar]
    processed: int
    failed: int


def charts(names: Sequence[str]) -> dict[str, Chart]:
    """Spans connections, in one query."""
    now = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    hours = [now - timedelta(hours=age) for age in reversed(range(HOURS))]
    rows = HourlyCount.objects.filter(connection__in=names, hour__gte=hours[0])
    tallies = rows.values_list("connection", "hour", "processed", "failed")
    counts = {(name, hour): (processed, failed) for name, hour, processed, failed in tallies}
    labels = [f"{timezone.localtime(hour):%H:%M}" for hour in hours]
    return {name: lay_out([counts.get((name, h), (0, 0)) for h in hours], labels) for name in names}


def lay_out(counts: list[tuple[int, int]], labels: list[str]) -> Chart:
    # Heights round up, so that one failure beside a thousand deliveries still shows.
    scale = (HEIGHT - 2) / max(1, *map(sum, counts))
    bars = [
        Bar(
            index * STEP,
            ceil(processed * scale),
            ceil(failed * scale),
            f"From {label}: {processed:,} processed, {failed:,} failed",
        )
        for index, ((processed, failed), label) in enumerate(zip(counts, labels, strict=True))
    ]
    return Chart(bars, sum(count[0] for count in counts), sum(count[1] for count in counts))
