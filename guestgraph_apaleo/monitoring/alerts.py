"""Decides when to tell that connections are FAILING or have recovered, and queues the message."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from guestgraph_apaleo.models import Trouble
from guestgraph_apaleo.monitoring import messages, outbox
from guestgraph_apaleo.monitoring.channels import Channel
from guestgraph_apaleo.monitoring.status import FAILING, ConnectionStatus, statuses

FAILING_FOR = timedelta(minutes=2)
# A retry or a reload can clear a reason for a moment, which is no recovery.
WELL_FOR = timedelta(seconds=30)
# Connections that fail or recover within this time of the first share its message.
TOGETHER = timedelta(minutes=1)
# After a longer time with no watcher, nobody knows what the health was meanwhile.
UNWATCHED = timedelta(seconds=90)
# For a connection that is not in this instance's file. Another instance may still have it.
FORGET_AFTER = timedelta(minutes=10)


def look(channels: Sequence[Channel]) -> None:
    """One round. Every instance runs its own, and row locks let only one of them queue an alert."""
    current = {status.connection.name: status for status in statuses()}
    now = timezone.now()

    failing = {name for name, status in current.items() if status.health.state == FAILING}
    new_names = sorted(failing - set(Trouble.objects.values_list("name", flat=True)))
    new_troubles = [Trouble(name=name, failing_since=now, seen_at=now) for name in new_names]
    Trouble.objects.bulk_create(new_troubles, ignore_conflicts=True)
    if not Trouble.objects.exists():
        return

    with transaction.atomic():
        failing_since = {}
        well_since = {}
        for trouble in update_troubles(current, now):
            if trouble.told and trouble.well_since:
                well_since[trouble.name] = trouble.well_since
            elif not trouble.told and not trouble.well_since:
                failing_since[trouble.name] = trouble.failing_since

        if names := ready_to_report(failing_since, FAILING_FOR, now):
            reasons = {name: [one.text for one in current[name].health.findings] for name in names}
            outbox.queue(messages.failing(reasons, min(failing_since.values())), channels)
            Trouble.objects.filter(name__in=names).update(told=True)

        if names := ready_to_report(well_since, WELL_FOR, now):
            outbox.queue(messages.recovered(names, min(well_since.values())), channels)
            Trouble.objects.filter(name__in=names).delete()


def update_troubles(current: Mapping[str, ConnectionStatus], now: datetime) -> list[Trouble]:
    """Locks the rows and brings them up to date. Returns the open troubles of `current`."""
    still_open = []
    changed = []
    ended_names = []
    for trouble in Trouble.objects.select_for_update().order_by("name"):
        status = current.get(trouble.name)
        if not status:
            if abs(now - trouble.seen_at) > FORGET_AFTER:
                ended_names.append(trouble.name)
            continue

        times_before = (trouble.failing_since, trouble.well_since)
        if abs(now - trouble.seen_at) > UNWATCHED:
            trouble.failing_since = now
            trouble.well_since = None
        # A pause hides the cause and does not mend it.
        if status.connection.paused_at or status.health.state == FAILING:
            trouble.well_since = None
        elif not trouble.well_since:
            trouble.well_since = now

        # A trouble that was reported ends only when its recovery is reported too.
        is_over = trouble.well_since and now - trouble.well_since >= WELL_FOR
        if not trouble.told and (is_over or status.connection.paused_at):
            ended_names.append(trouble.name)
            continue

        still_open.append(trouble)
        if times_before != (trouble.failing_since, trouble.well_since):
            changed.append(trouble)

    Trouble.objects.filter(name__in=ended_names).delete()
    Trouble.objects.filter(name__in=[trouble.name for trouble in still_open]).update(seen_at=now)
    Trouble.objects.bulk_update(changed, ["failing_since", "well_since"], batch_size=200)
    return still_open


def ready_to_report(since: Mapping[str, datetime], lasting: timedelta, now: datetime) -> list[str]:
    """The names whose state has lasted long enough. Those that began together wait for the last."""
    first = min(since.values(), default=now)
    names = []
    for name, began_at in since.items():
        if now - began_at >= lasting:
            names.append(name)
        elif began_at - first <= TOGETHER:
            return []
    return names
