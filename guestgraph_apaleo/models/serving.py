"""The running instances, and the heartbeat of each of their clusters."""

from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import Max
from django.utils import timezone

from connections.jobs import Cluster
from connections.models import SharedRow

SILENT_AFTER = timedelta(seconds=60)


class Heartbeat(models.Model):
    queue = models.CharField(primary_key=True, max_length=100)
    cluster = models.CharField(max_length=16, choices=Cluster)
    beat_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue


class InstanceQuerySet(models.QuerySet["Instance"]):
    def running(self) -> Self:
        return self.filter(seen_at__gt=timezone.now() - timedelta(seconds=20))


class Instance(SharedRow):
    """One `serve`, and the connections file as it read it."""

    id = models.CharField(primary_key=True, max_length=16)
    host = models.TextField()
    seen_at = models.DateTimeField()
    fingerprint = models.CharField(max_length=16)
    read_at = models.DateTimeField()
    reload_requested = models.BooleanField(default=False)
    refusal = models.TextField(default="", help_text="Why its last reload changed nothing.")

    objects = InstanceQuerySet.as_manager()

    class Meta:
        ordering = ["host", "id"]

    def __str__(self) -> str:
        return f"{self.host} ({self.id})"

    @property
    def has_reloaded(self) -> bool:
        return not (self.reload_requested or self.refusal)

    @property
    def outcome(self) -> str:
        if self.reload_requested:
            return "It has not answered yet."
        return self.refusal or f"It runs the file {self.fingerprint}."


def last_beats() -> dict[str, datetime | None]:
    """The newest heartbeat of each cluster, on any instance."""
    beats = dict(Heartbeat.objects.values_list("cluster").annotate(Max("beat_at")))
    return {cluster: beats.get(cluster) for cluster in Cluster.values}


def is_silent(beat_at: datetime | None) -> bool:
    return beat_at is None or timezone.now() - beat_at > SILENT_AFTER
