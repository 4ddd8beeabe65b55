"""The running instances of `serve`."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from connections.models.connection import SharedRow

GONE_AFTER = timedelta(seconds=20)


class InstanceQuerySet(models.QuerySet["Instance"]):
    def running(self) -> Self:
        return self.filter(seen_at__gt=timezone.now() - GONE_AFTER)

    def is_any_serving(self, name: str) -> bool:
        return any(name in instance.connection_names for instance in self.running())


class Instance(SharedRow):
    """One `serve`, and the connections file as it read it."""

    id = models.CharField(primary_key=True, max_length=16)
    host = models.TextField()
    seen_at = models.DateTimeField()
    fingerprint = models.CharField(max_length=16)
    connection_names = models.JSONField(default=list)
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
        return not self.reload_requested and not self.refusal

    @property
    def outcome(self) -> str:
        if self.reload_requested:
            return "It has not answered yet."
        return self.refusal or f"It runs the file {self.fingerprint}."
