"""The heartbeat of each cluster of each instance."""

from datetime import datetime, timedelta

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

    def beat(self) -> None:
        self.beat_at = timezone.now()
        self.save()


def last_beats() -> dict[str, datetime | None]:
    """The newest heartbeat of each cluster, on any instance."""
    beats = dict(Heartbeat.objects.values_list("cluster").annotate(Max("beat_at")))
    return {cluster: beats.get(cluster) for cluster in Cluster.values}


def is_silent(beat_at: datetime | None) -> bool:
    return beat_at is None or timezone.now() - beat_at > SILENT_AFTER
