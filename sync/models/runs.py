"""Runs, and the sync points that they leave behind."""

from datetime import timedelta
from typing import Self
from uuid import uuid4

from django.db import models
from django.db.models import Case, Q, When
from django.utils import timezone

from connections.jobs import Cluster, JobQuerySet, WaitingJob, done_waiting
from connections.models import Connection, Counters

OPEN = Q(finished_at__isnull=True)
# Full syncs and reconciliations, which both go through Apaleo's lists.
SYNC = ~Q(kind="REFRESH")
RANKS = {"RECONCILE": 0, "FULL": 1, "REFRESH": 2}
STALLED_AFTER = timedelta(seconds=30)


class RunQuerySet(JobQuerySet):
    def due(self) -> Self:
        reconciliations_first = Case(When(kind=Run.Kind.RECONCILE, then=0), default=1)
        return self.open().filter(done_waiting()).order_by(reconciliations_first)

    def open(self) -> Self:
        return self.filter(OPEN)

    def syncs(self) -> Self:
        return self.filter(SYNC)

    def rivals_of(self, kind: str) -> Self:
        """Open runs that cannot run beside one of this kind."""
        if kind == Run.Kind.REFRESH:
            return self.open().filter(~SYNC)
        return self.open().filter(SYNC)


class Run(WaitingJob, Counters):
    task = "sync.tasks.advance_run"

    class Kind(models.TextChoices):
        FULL = "FULL", "full sync"
        RECONCILE = "RECONCILE", "reconciliation"
        REFRESH = "REFRESH", "refresh"

    class Outcome(models.TextChoices):
        SUCCEEDED = "SUCCEEDED"
        FAILED = "FAILED"

    id = models.UUIDField(primary_key=True, default=uuid4)
    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    started_by = models.TextField()
    why = models.TextField(default="")
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=16, choices=Outcome, default="")
    last_error = models.TextField(default="")
    cancelled_by = models.TextField(default="")
    # It reached its end, and failed only on objects that are retried by themselves.
    has_left_retries = models.BooleanField(default=False)

    cursor = models.JSONField(null=True)
    property_ids = models.JSONField(default=list)
    # When its listing began, by our clock and by Apaleo's. `started_at` is when it was asked for.
    began_at = models.DateTimeField(null=True)
    began_at_apaleo = models.DateTimeField(null=True)

    reservations_seen = models.BigIntegerField(default=0)
    bookings_seen = models.BigIntegerField(default=0)
    unannounced = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    rate = models.FloatField(null=True, help_text="Per second, in its latest slice.")
    progressed_at = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["connection"], condition=OPEN & SYNC, name="one_walk"),
            models.UniqueConstraint(
                fields=["connection"], condition=OPEN & ~SYNC, name="one_refresh"
            ),
        ]
        indexes = [
            models.Index(fields=["connection", "started_at"], name="run_by_start"),
            models.Index(fields=["connection", "kind"], condition=OPEN, name="run_open"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.connection_id}"

    @property
    def queue(self) -> str:
        if self.is_slow:
            return Cluster.RETRY
        return f"{Cluster.SYNC}/{RANKS[self.kind]}"

    @property
    def waits_for(self) -> str:
        """Empty while it makes progress, and once it has ended."""
        if self.finished_at:
            return ""
        if self.connection.paused_at:
            return "The connection is paused"
        if self.failures:
            return self.wait_reason
        if not self.is_leased and self.waits_until:
            return "The latest edits are too fresh to send"
        if not self.is_leased:
            return "No worker has taken it"
        if timezone.now() - (self.progressed_at or self.started_at) > STALLED_AFTER:
            return "Apaleo or the engine is slow to answer"
        return ""

    @property
    def speed(self) -> float | None:
        return None if self.waits_for else self.rate

    @property
    def time_left(self) -> timedelta | None:
        if self.finished_at or not self.speed or self.total is None:
            return None
        return timedelta(seconds=round(max(self.total - self.done, 0) / self.speed))


class SyncPoint(models.Model):
    connection = models.ForeignKey(
        Connection, models.CASCADE, db_index=False, related_name="sync_points"
    )
    property_id = models.TextField()
    modified_through = models.DateTimeField()
    last_full_sync_at = models.DateTimeField(null=True)
    last_reconcile_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["property_id"]
        constraints = [
            models.UniqueConstraint(fields=["connection", "property_id"], name="point_once")
        ]

    def __str__(self) -> str:
        return f"{self.property_id} through {self.modified_through}"
