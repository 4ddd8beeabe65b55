"""Decides when to tell that connections are FAILING or have recovered, and queues the message."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from guestgraph_apaleo.models import Trouble
from guestgraph_apaleo.monitoring import messages, outbox
from guestgraph_apaleo.monitoring.channels import Channel
from guestgraph_apaleo.monitoring.health import FAILING
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses

FAILING_FOR = timedelta(minutes=2)
# A retry or a reload can clear a reason for a moment, which is no recovery.
WELL_FOR = timedelta(seconds=30)
# Connections that change this soon after the first share its message.
TOGETHER = timedelta(minutes=1)
# After a longer time with no watcher, nobody knows what the health was meanwhile.
UNWATCHED = timedelta(seconds=90)
# For a connection that is not in this instance's file. Another instance may still have it.
FORGET_AFTER = timedelta(minutes=10)


def look(channels: Sequence[Channel]) -> None:
    """One round. Every instance makes its own, and the rows' locks let only one of them tell."""
    current, now = {one.connection.name: one for one in statuses()}, timezone.now()
    reasons = {n: one.health.reasons for n, one in current.items() if one.health.state == FAILING}
    new = sorted(reasons.keys() - set(Trouble.objects.values_list("name", flat=True)))
    Trouble.objects.bulk_create(
        [Trouble(name=name, failing_since=now, seen_at=now) for name in new], ignore_conflicts=True
    )
    if not Trouble.objects.exists():
        return
    with transaction.atomic():
        troubles = follow(current, now)
        untold = {t.name: t.failing_since for t in troubles if not (t.told or t.well_since)}
        if names := ripe(untold, FAILING_FOR, now):
            since = min(untold.values())
            outbox.queue(messages.failing({name: reasons[name] for name in names}, since), channels)
            Trouble.objects.filter(name__in=names).update(told=True)
        well = {t.name: t.well_since for t in troubles if t.told and t.well_since}
        if names := ripe(well, WELL_FOR, now):
            outbox.queue(messages.recovered(names, min(well.values())), channels)
            Trouble.objects.filter(name__in=names).delete()


def follow(current: Mapping[str, ConnectionStatus], now: datetime) -> list[Trouble]:
    """Locks the rows and brings them up to date. Gives those of `current` that go on."""
    going_on, changed, over = [], [], []
    for trouble in Trouble.objects.select_for_update().order_by("name"):
        before = trouble.failing_since, trouble.well_since
        if not (status := current.get(trouble.name)):
            if abs(now - trouble.seen_at) > FORGET_AFTER:
                over.append(trouble.name)
        elif goes_on(trouble, status, now):
            going_on.append(trouble)
            if before != (trouble.failing_since, trouble.well_since):
                changed.append(trouble)
        else:
            over.append(trouble.name)
    Trouble.objects.filter(name__in=over).delete()
    Trouble.objects.filter(name__in=[trouble.name for trouble in going_on]).update(seen_at=now)
    Trouble.objects.bulk_update(changed, ["failing_since", "well_since"], batch_size=200)
    return going_on


def goes_on(trouble: Trouble, status: ConnectionStatus, now: datetime) -> bool:
    """Moves its times. One that was told ends only with the message of its recovery."""
    if abs(now - trouble.seen_at) > UNWATCHED:
        trouble.failing_since, trouble.well_since = now, None
    if status.connection.paused_at:
        # A pause hides the cause and does not mend it.
        trouble.well_since = None
        return trouble.told
    trouble.well_since = None if status.health.state == FAILING else trouble.well_since or now
    return trouble.told or not trouble.well_since or now - trouble.well_since < WELL_FOR


def ripe(since: Mapping[str, datetime], lasting: timedelta, now: datetime) -> list[str]:
    """Those that have lasted long enough, once all that began along with the first have too."""
    first = min(since.values(), default=now)
    if any(at - first <= TOGETHER and now - at < lasting for at in since.values()):
        return []
    return [name for name, at in since.items() if now - at >= lasting]
