"""Undoes what a clock that ran fast has left on the rows, which would put work off."""

import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from connections.leases import TERM
from connections.models import Instance, Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.models import Heartbeat
from sync.models import ApaleoObject, Marks, Run, SyncState
from sync.submit.marks import MARKS_TERM

log = logging.getLogger(__name__)

# No lease, claim or pause after a fault is this long.
SOON = timedelta(seconds=50)
LONGEST_BACKOFF = timedelta(hours=1, minutes=1)


def limits() -> Iterator[tuple[Any, list[str], timedelta]]:
    """Rows, some of their fields, and how far ahead a right clock could have set those."""
    for jobs in (Inbox.objects.all(), Run.objects.open()):
        yield jobs, ["lease_until", "queued_at"], SOON
        yield jobs.exclude(wait_kind=Run.Wait.THROTTLED), ["waits_until"], SOON
        yield jobs, ["waits_until"], LONGEST_BACKOFF
    yield Run.objects.open(), ["began_at"], SOON
    yield Subscription.objects.all(), ["lease_until", "queued_at", "due_at"], SOON

    objects = ApaleoObject.objects.unsettled()
    yield objects, ["read_after", "announced_at"], SOON
    yield objects.filter(attempts=0), ["due_at"], SOON
    yield objects, ["due_at"], LONGEST_BACKOFF

    states = SyncState.objects.all()
    yield states, ["full_sync_requested_at", "refresh_scheduled_at", "last_ended_at"], SOON
    yield states, ["next_run_at"], settings.RECONCILE_INTERVAL + SOON

    yield Marks.objects.all(), ["open_until"], MARKS_TERM + SOON
    yield Instance.objects.all(), ["seen_at"], SOON
    yield Heartbeat.objects.all(), ["beat_at"], SOON
    yield OrmQ.objects.all(), ["lock"], LONGEST_BACKOFF
    yield Schedule.objects.all(), ["next_run"], LONGEST_BACKOFF


def rewind() -> None:
    """Each time that lies further ahead than its limit becomes now."""
    now = timezone.now()
    moved = 0
    for rows, fields, limit in limits():
        for field in fields:
            # A lease's holder may be alive, and needs the time to renew it.
            corrected = now + TERM if field == "lease_until" else now
            too_far_ahead = rows.filter(**{f"{field}__gt": now + limit})
            moved += too_far_ahead.update(**{field: corrected})

    if moved:
        # A full sync trusts `seen_at`. It has no index, so it is checked only when there is cause.
        ApaleoObject.objects.filter(seen_at__gt=now + SOON).update(seen_at=now - SOON)
        log.warning("a clock has gone back, so %d times in the future were brought to now", moved)
