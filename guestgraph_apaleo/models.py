"""The rows that span connections: of the console, of the alerts, and of `serve`."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.db import models
from django.db.models import Max
from django.utils import timezone

from connections.jobs import Cluster
from connections.models import Connection

SILENT_AFTER = timedelta(seconds=60)


class Action(LogEntry):
    """What operators did. It carries the console's permissions, which Django keeps on a model."""

    class Meta:
        proxy = True
        default_permissions = ()
        permissions = [
            ("view_console", "Can look at the console"),
            ("operate", "Can use the console's actions"),
        ]


class ConnectionLimit(models.Model):
    """A user without a limit sees every connection. A limit outlives its last connection."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="limit"
    )
    connections = models.ManyToManyField(Connection, related_name="+")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Connections of {self.user}"

    @classmethod
    def names_for(cls, user: Any) -> list[str] | None:
        if user.is_superuser:
            return None

        names = list(cls.objects.filter(user=user.pk).values_list("connections", flat=True))
        if not names:
            return None
        # A limit that has no connections gives a single null.
        return [name for name in names if name]


class Trouble(models.Model):
    """One spell of a connection being FAILING. A restart or a second instance repeats no alert."""

    name = models.CharField(primary_key=True, max_length=200)
    failing_since = models.DateTimeField()
    well_since = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(help_text="When a watcher last judged the connection.")
    told = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class QueuedAlert(models.Model):
    """A message that one channel has yet to take."""

    # The channel's position and scheme. Its URL is a secret, and may be corrected meanwhile.
    channel = models.CharField(max_length=100)
    kind = models.CharField(max_length=16)
    title = models.TextField()
    body = models.TextField()
    queued_at = models.DateTimeField()
    due_at = models.DateTimeField()
    attempts = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.title


class Heartbeat(models.Model):
    """Of one cluster of one instance."""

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
