"""Stored deliveries, the inbox that they wait in, and their tally by the hour."""

from typing import Any, Self

from django.db import models, transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils import timezone

from connections.leases import Leased
from connections.models import Connection
from connections.startup import connection_added
from sync.mapping.versions import Key
from sync.models.objects import Dismissable, any_of


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def pending(self) -> Self:
        return self.filter(state=Delivery.State.PENDING)

    def due(self) -> Self:
        return self.pending().filter(next_attempt_at__lte=timezone.now())

    def about(self, *keys: Key) -> Self:
        return self.filter(any_of(keys))

    @transaction.atomic
    def retry_now(self) -> int:
        """Also ends the pause of their connections, which would hold them back."""
        Inbox.objects.filter(connection__in=self.pending().values("connection")).update(
            paused_until=None
        )
        return self.pending().update(next_attempt_at=timezone.now())

    def dismiss(self, by: str, reason: str) -> int:
        return self.pending().update(
            state=Delivery.State.DISMISSED,
            next_attempt_at=None,
            dismissed_by=by,
            dismissal_reason=reason,
        )

    def take_back(self) -> int:
        return self.filter(state=Delivery.State.DISMISSED).update(
            state=Delivery.State.PENDING,
            next_attempt_at=timezone.now(),
            dismissed_by="",
            dismissal_reason="",
        )


class Delivery(Dismissable):
    class State(models.TextChoices):
        PENDING = "PENDING"
        PROCESSED = "PROCESSED"
        IGNORED = "IGNORED"
        DISMISSED = "DISMISSED"

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    event_id = models.TextField()
    event_type = models.TextField()
    object_type = models.CharField(max_length=16, default="")
    object_id = models.TextField(default="")
    property_id = models.TextField(default="")
    received_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    reason = models.TextField(default="")
    attempts = models.IntegerField(default=0)
    next_attempt_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    # Marks the deliveries that were waiting when their object's read began.
    claim = models.UUIDField(null=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(fields=["connection", "event_id"], name="delivery_once")
        ]
        indexes = [
            models.Index(fields=["connection", "object_id"], name="delivery_by_object"),
            models.Index(fields=["connection", "id"], name="delivery_by_connection"),
            models.Index(
                fields=["state", "connection", "next_attempt_at"], name="delivery_by_state"
            ),
            models.Index(
                fields=["finished_at"],
                condition=Q(finished_at__isnull=False),
                name="delivery_finished",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.event_type} {self.object_id}".strip()


class Inbox(Leased):
    """One process at a time drains a connection, and in an outage its deliveries wait as one."""

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True)
    failures = models.IntegerField(default=0)
    paused_until = models.DateTimeField(null=True)
    pause_reason = models.TextField(default="")
    # Counted as they come, so that the status need not count rows.
    ignored = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Inbox of {self.connection_id}"


class Tally(models.Model):
    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    hour = models.DateTimeField()
    processed = models.IntegerField(default=0)
    failed = models.IntegerField(default=0, help_text="Attempts, so a delivery may count often.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "hour"], name="tally_once")]

    def __str__(self) -> str:
        return f"Deliveries of {self.connection_id} from {self.hour}"


@receiver(connection_added)
def add_inbox(connection: Connection, **signal: Any) -> None:
    Inbox.objects.create(connection=connection)
