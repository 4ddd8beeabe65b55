"""The heartbeat of each django-q2 cluster, and the log of what was done in the console."""

from datetime import datetime, timedelta

from django.contrib.admin.models import LogEntry
from django.db import models
from django.db.models import Max
from django.utils import timezone

from connections.jobs import Cluster

SILENT_AFTER = timedelta(seconds=60)


class Heartbeat(models.Model):
    queue = models.CharField(primary_key=True, max_length=100)
    cluster = models.CharField(max_length=16, choices=Cluster)
    beat_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue


class Action(LogEntry):
    """Also carries the console's two permissions, since Django keeps each on some model."""

    class Meta:
        proxy = True
        default_permissions = ()
        permissions = [
            ("view_console", "Can look at the console"),
            ("operate", "Can use the console's actions"),
        ]


def last_beats() -> dict[str, datetime | None]:
    """The newest heartbeat of each cluster, on any instance."""
    beats = dict(Heartbeat.objects.values_list("cluster").annotate(Max("beat_at")))
    return {cluster: beats.get(cluster) for cluster in Cluster.values}


def is_silent(beat_at: datetime | None) -> bool:
    return beat_at is None or timezone.now() - beat_at > SILENT_AFTER
