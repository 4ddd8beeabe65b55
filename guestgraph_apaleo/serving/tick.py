"""Enqueues what the rows say is due, and notices tasks that were lost. It spans connections."""

import logging
import time
from collections.abc import Callable
from ctypes import c_double
from datetime import timedelta

from django import db
from django.db.models import Min, Q
from django.utils import timezone
from django_q.models import OrmQ

from connections import config
from connections.jobs import stopping
from connections.models import Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.serving.broker import key_prefix
from guestgraph_apaleo.serving.clock import rewind
from sync.models import Run
from sync.runs.schedule import start_due_runs

log = logging.getLogger(__name__)

LOST_AFTER = timedelta(seconds=5)


def enqueue_inboxes() -> None:
    Inbox.objects.all().enqueue_due()


def enqueue_runs() -> None:
    Subscription.objects.all().enqueue_due()
    start_due_runs()
    Run.objects.all().enqueue_due()


def release_lost() -> None:
    """Lets jobs be enqueued again whose task has vanished.

    A queue is worked off in order. So a job has lost its task if it is marked as queued from before
    the oldest task that is still waiting.
    """
    now = timezone.now()
    # Instances with another Django key may all be gone.
    foreign_tasks = OrmQ.objects.exclude(key__startswith=key_prefix())
    foreign_tasks.filter(lock__lt=now - LOST_AFTER).delete()

    # A waiting task's `lock` is the time when it was queued.
    waiting_tasks = OrmQ.objects.filter(lock__lte=now)
    lost = Q(queued_at__lt=now - LOST_AFTER)
    for queue, oldest_queued_at in waiting_tasks.values_list("key").annotate(Min("lock")):
        lost &= ~Q(queued_in=queue, queued_at__gte=oldest_queued_at - LOST_AFTER)
    for jobs in (Inbox.objects.all(), Subscription.objects.all(), Run.objects.all().open()):
        jobs.filter(lost).update(queued_at=None)


# Each step, with the seconds between two of its turns.
EVERY: dict[Callable[[], None], float] = {
    rewind: 10,
    enqueue_inboxes: 0.25,
    enqueue_runs: 1,
    release_lost: 3,
}


def run(pulse: c_double) -> None:
    next_at = dict.fromkeys(EVERY, 0.0)
    quiet_until = 0.0
    while not stopping.value:
        for step, seconds in EVERY.items():
            pulse.value = now = time.monotonic()
            if now < next_at[step]:
                continue
            next_at[step] = now + seconds
            try:
                config.catch_up()
                db.close_old_connections()
                step()
            except Exception:
                if now > quiet_until:
                    quiet_until = now + 30
                    log.exception("cannot look for due work; is the database up?")
                db.connection.close()
        time.sleep(min(EVERY.values()))
