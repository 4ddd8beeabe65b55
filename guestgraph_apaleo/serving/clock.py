"""Undoes what a clock that ran fast has left on the rows, which would put work off."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from connections.leases import TERM
from connections.models import Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.models import Heartbeat, Instance
from sync.models import ApaleoObject, Marks, Run, SyncState, TenantState
from sync.submit.marks import MARKS_TERM

log = logging.getLogger(__name__)

# No lease, claim or pause after a fault is this long.
SOON = timedelta(seconds=50)
LONGEST_BACKOFF = timedelta(hours=1, minutes=1)


def rewind() -> None:
    """Each time that lies further ahead than a right clock could have set it becomes now."""
    objects, states = ApaleoObject.objects.unsettled(), SyncState.objects.all()
    waiting: list[Any] = [Inbox.objects.all(), Run.objects.open()]
    throttled = {"wait_kind": Run.Wait.THROTTLED}
    limits: list[tuple[Any, str, timedelta]] = [
        *((jobs, "lease_until queued_at", SOON) for jobs in waiting),
        *((jobs.exclude(**throttled), "waits_until", SOON) for jobs in waiting),
        *((jobs, "waits_until", LONGEST_BACKOFF) for jobs in waiting),
        (Run.objects.open(), "began_at", SOON),
        (Subscription.objects.all(), "lease_until queued_at due_at", SOON),
        (objects, "read_after announced_at", SOON),
        (objects.filter(attempts=0), "due_at", SOON),
        (objects, "due_at", LONGEST_BACKOFF),
        (states, "full_sync_requested_at refresh_scheduled_at last_ended_at", SOON),
        (states, "next_run_at", settings.RECONCILE_INTERVAL + SOON),
        (TenantState.objects.all(), "bound_at secret_since", SOON),
        (Marks.objects.all(), "open_until", MARKS_TERM + SOON),
        (Instance.objects.all(), "seen_at", SOON),
        (Heartbeat.objects.all(), "beat_at", SOON),
        (OrmQ.objects.all(), "lock", LONGEST_BACKOFF),
        (Schedule.objects.all(), "next_run", LONGEST_BACKOFF),
    ]
    now, moved = timezone.now(), 0
    for rows, fields, ahead in limits:
        for field in fields.split():
            # Its holder may be alive, and needs the time to renew it.
            right = now + TERM if field == "lease_until" else now
            moved += rows.filter(**{f"{field}__gt": now + ahead}).update(**{field: right})
    if moved:
        # A full sync passes over what was seen since it began. No index helps, so only now.
        ApaleoObject.objects.filter(seen_at__gt=now + SOON).update(seen_at=now - SOON)
        log.warning("a clock has gone back, so %d times in the future were brought to now", moved)
