"""Reads and submits the objects that are due, because of a delivery, a retry or a wait."""

import time
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import RemoteError, Stopped
from sync.fetch import fetch
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Run
from sync.submit.path import Submission

# How long others leave a due object to the process that took it.
TAKEN_FOR = timedelta(seconds=15)
# A 429 loses all the reads of a round, so rounds are small while Apaleo throttles.
MOST_WHEN_THROTTLED = 8
# Reads begin only in this part of a round's time, so that those which hang cannot use it all up.
SHARE_FOR_READS = 0.25


@transaction.atomic
def take_due(clients: Clients, most: int, due_by: datetime) -> list[Key]:
    """The most urgent comes first. They fall due again if the caller dies."""
    if clients.apaleo.pace.is_slow:
        most = MOST_WHEN_THROTTLED
    objects = ApaleoObject.objects.filter(connection=clients.connection)
    due = objects.unsettled().filter(due_at__lte=due_by)
    by_urgency = due.order_by("attempts", F("announced_at").asc(nulls_last=True), "due_at")
    rows = list(by_urgency[:most])
    # A retry may hang again, so it shares no round with an object that has not failed.
    rows = [row for row in rows if not row.attempts] or rows

    taken = due.filter(pk__in=[row.pk for row in rows]).locked().as_keys()
    due.named(clients.connection, taken).update(due_at=timezone.now() + TAKEN_FOR)
    return [row.key for row in rows if row.key in taken]


def submit_taken(clients: Clients, keys: Sequence[Key], run: Run | None = None) -> Submission:
    now = time.monotonic()
    time_left = max(clients.apaleo.retry.deadline - now, 1)
    submission = None
    try:
        reads = fetch(clients.apaleo, keys, begin_by=now + SHARE_FOR_READS * time_left)
        give_back(clients, set(keys) - {fetched.key for fetched in reads})
        submission = Submission(clients, reads, run)
        return submission.complete()
    except (RemoteError, Stopped):
        # These objects are not at fault, so they are due as soon as the connection works again.
        interrupted = set(keys)
        if submission:
            interrupted -= submission.failed.keys()
        give_back(clients, interrupted)
        raise


def give_back(clients: Clients, keys: Collection[Key]) -> None:
    """Makes objects due at once that were taken and not dealt with."""
    if keys:
        rows = ApaleoObject.objects.named(clients.connection, keys)
        rows.exclude(due_at=None).update(due_at=timezone.now())
