"""A job is a row that django-q2 tasks work on, one bounded slice each.

The row says whether work is due, and its lease says who does it. So a task that is lost or comes
twice does no harm.
"""

import logging
import mmap
from collections.abc import Callable
from ctypes import c_double
from datetime import datetime, timedelta
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.tasks import async_task

from connections import config
from connections.clients.errors import Failure, OutOfTime, Side, Throttled, TimedOut
from connections.clients.retry import pause_after
from connections.config import configs
from connections.leases import Lease, unleased

log = logging.getLogger(__name__)

ENQUEUED_AT_ONCE = 100
# Less than this is a hiccup. A rate limit may well ask for a minute's wait.
FAILING_AFTER = timedelta(seconds=30)
THROTTLED_AT_MOST = timedelta(minutes=5)
NOT_WAITING = {
    "failures": 0,
    "failing_from": None,
    "waits_until": None,
    "wait_kind": "",
    "wait_reason": "",
    "wait_cause": "",
}


def shared_number() -> c_double:
    """A number in memory that is shared with every process that is forked later."""
    return c_double.from_buffer(mmap.mmap(-1, 8))


# `serve` sets this when it is told to stop.
stopping = shared_number()


def is_interrupted() -> bool:
    """Whether a task should end its slice now, because `serve` stops or has reloaded."""
    return bool(stopping.value) or config.snapshot.has_news()


class Cluster(models.TextChoices):
    DELIVERIES = "deliveries"
    RETRY = "retry", "Slow connections"
    SYNC = "sync", "Runs"


class JobQuerySet(models.QuerySet[Any]):
    def due(self) -> Self:
        raise NotImplementedError

    def enqueue_due(self) -> None:
        idle_jobs = self.due().filter(unleased(), queued_at=None, connection__paused_at=None)
        served_jobs = [job for job in idle_jobs if job.is_served]
        for job in served_jobs[:ENQUEUED_AT_ONCE]:
            job.enqueue()


class Job(models.Model):
    task: ClassVar[str]
    connection: Any
    connection_id: str

    lease_token = models.UUIDField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)
    queued_at = models.DateTimeField(null=True, editable=False)
    queued_in = models.CharField(max_length=100, default="", editable=False)

    class Meta:
        abstract = True

    def enqueue(self) -> None:
        broker = get_broker(self.queue)
        now = timezone.now()
        # Only the process that marks the row enqueues, so a job has one task queued at most.
        if self.row.filter(queued_at=None).update(queued_at=now, queued_in=broker.list_key):
            async_task(self.task, self.pk, now, broker=broker)

    @property
    def queue(self) -> str:
        """A cluster's name. What follows a slash ranks the task: lower is taken first."""
        return Cluster.SYNC

    @property
    def row(self) -> Any:
        """This job as a queryset, for conditional updates."""
        return type(self)._default_manager.filter(pk=self.pk)

    @property
    def is_served(self) -> bool:
        return self.connection_id in configs()

    @property
    def is_leased(self) -> bool:
        return bool(self.lease_until and self.lease_until > timezone.now())


class WaitingJob(Job):
    """In an outage no worker sleeps. The row says why the job waits, and until when."""

    class Wait(models.TextChoices):
        FAULT = "FAULT"
        THROTTLED = "THROTTLED"
        SLOW = "SLOW"

    failures = models.IntegerField(default=0, help_text="Since it last got ahead.")
    failing_from = models.DateTimeField(null=True, help_text="Unless it gets ahead by then.")
    waits_until = models.DateTimeField(null=True)
    wait_kind = models.CharField(max_length=16, choices=Wait, default="")
    wait_reason = models.TextField(default="")
    wait_cause = models.CharField(max_length=16, default="")

    class Meta:
        abstract = True

    @property
    def is_waiting(self) -> bool:
        return self.waits_until is not None and self.waits_until > timezone.now()

    @property
    def is_slow(self) -> bool:
        return self.wait_kind == self.Wait.SLOW

    @property
    def is_failing(self) -> bool:
        return bool(self.failures and self.failing_from and self.failing_from < timezone.now())

    def wait_after(self, error: Exception, lease: Lease, stuck_since: datetime) -> bool:
        """Returns whether the error is worth reporting. A 429 or a first missed deadline is not.

        A request that hangs takes long to fail, so such an outage counts from `stuck_since`.
        """
        failure = Failure.of(error)
        limit = THROTTLED_AT_MOST if isinstance(error, Throttled) else FAILING_AFTER
        failing_from = (stuck_since if isinstance(error, TimedOut) else timezone.now()) + limit
        why = {
            # It never moves back, so that one 429 in an outage does not look like its end.
            "failing_from": min(failing_from, self.failing_from or failing_from),
            "wait_reason": failure.reason,
            "wait_cause": failure.cause,
        }
        if isinstance(error, OutOfTime) and not self.is_slow:
            # Try again at once, in the cluster for slow connections, which allows more time.
            lease.update(wait_kind=self.Wait.SLOW, **why)
            return False

        pause = pause_after(error, self.failures + 1)
        if isinstance(error, Throttled):
            kind = self.Wait.THROTTLED
            seconds = pause.total_seconds()
            log.warning("%s: %s; trying again in %.0f s", self.connection_id, error, seconds)
            if error.side == Side.APALEO:
                self.connection.store(throttled_at=timezone.now())
        elif isinstance(error, TimedOut):
            kind = self.Wait.SLOW
        else:
            kind = self.Wait.FAULT

        waits_until = timezone.now() + pause
        lease.update(failures=self.failures + 1, waits_until=waits_until, wait_kind=kind, **why)
        return kind != self.Wait.THROTTLED


def done_waiting() -> Q:
    return Q(waits_until=None) | Q(waits_until__lte=timezone.now())


J = TypeVar("J", bound=Job)


def task(model: type[J]) -> Callable[[Callable[[J], bool]], Callable[[Any, datetime], None]]:
    """Makes a task of a function that takes a job, and returns whether it could work on it.

    If it could, and the job is still due, the task enqueues its successor.
    """

    def decorate(work: Callable[[J], bool]) -> Callable[[Any, datetime], None]:
        @wraps(work)
        def run(pk: Any, queued_at: datetime) -> None:
            row: Any = model._default_manager.filter(pk=pk)
            try:
                config.catch_up()
                row.filter(queued_at=queued_at).update(queued_at=None)
                job = row.first()
                if job is None or not job.is_served or stopping.value:
                    return
                if work(job):
                    row.enqueue_due()
            except Exception:
                # django-q2 would store and log the error's text, which can quote a row.
                log.exception("%s: a task broke off, and will be queued again", pk)

        return run

    return decorate
