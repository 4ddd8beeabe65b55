"""Runs, and the sync points that walks leave behind."""

from datetime import timedelta
from typing import Self
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from connections.leases import Leased
from connections.models import Connection, Counters

OPEN = Q(finished_at__isnull=True)
WALK = ~Q(kind="REFRESH")


class RunQuerySet(models.QuerySet["Run"]):
    def open(self) -> Self:
        return self.filter(OPEN)

    def walks(self) -> Self:
        return self.filter(WALK)

    def rivals_of(self, kind: str) -> Self:
        """Open runs that cannot run beside one of this kind."""
        return self.open().filter(~WALK if kind == Run.Kind.REFRESH else WALK)


class Run(Leased, Counters):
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

    # A finished run keeps its cursor only if an outage cut it off; the next one goes on from it.
    cursor = models.JSONField(null=True)
    property_ids = models.JSONField(default=list)
    began_at = models.DateTimeField(null=True)
    began_at_apaleo = models.DateTimeField(null=True)

    reservations_seen = models.BigIntegerField(default=0)
    bookings_seen = models.BigIntegerField(default=0)
    unannounced = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    rate = models.FloatField(null=True, help_text="Per second, since a process last took the run.")
    progressed_at = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["connection"], condition=OPEN & WALK, name="one_walk"),
            models.UniqueConstraint(
                fields=["connection"], condition=OPEN & ~WALK, name="one_refresh"
            ),
        ]
        indexes = [
            models.Index(fields=["connection", "started_at"], name="run_by_start"),
            models.Index(fields=["connection", "kind"], condition=OPEN, name="run_open"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.connection_id}"

    @property
    def row(self) -> RunQuerySet:
        return Run.objects.filter(connection=self.connection_id, id=self.id)

    @property
    def time_left(self) -> timedelta | None:
        if self.finished_at or not self.rate or self.total is None:
            return None
        return timedelta(seconds=round(max(self.total - self.done, 0) / self.rate))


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
