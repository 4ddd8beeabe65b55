"""Stored deliveries, the inbox that they wait in, and their count by the hour."""

from datetime import UTC, datetime
from typing import Any, Self

from django.db import models, transaction
from django.db.models import F, OuterRef, Q
from django.dispatch import receiver
from django.utils import timezone

from connections.jobs import Cluster, JobQuerySet, WaitingJob, done_waiting
from connections.models import Connection
from connections.signals import enrolled
from sync.mapping.versions import Key
from sync.models import ApaleoObject, SyncState, TenantState
from sync.models.objects import ObjectQuerySet, any_of
from sync.signals import deliveries_wanted, objects_retried, objects_settled
from sync.submit.edit import editing

HANDED_OVER_AT_ONCE = 900
DISMISSED = "DISMISSED"
IS_DISMISSED = Q(target__dismissed_by__gt="")


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def unfinished(self) -> Self:
        """Also the dismissed ones, whose stored state is PENDING too."""
        return self.filter(state=Delivery.State.PENDING)

    def pending(self) -> Self:
        return self.unfinished().exclude(IS_DISMISSED)

    def with_status(self, status: str) -> Self:
        if status == DISMISSED:
            return self.unfinished().filter(IS_DISMISSED)
        if status == Delivery.State.PENDING:
            return self.pending()
        return self.filter(state=status)

    def about(self, *keys: Key) -> Self:
        return self.filter(any_of(keys))

    def shown(self) -> Self:
        """With all that a delivery's properties read."""
        return self.select_related("target", "connection__inbox")

    def new(self) -> Self:
        """Those that have not been handed over to their object yet."""
        return self.unfinished().filter(target=None)

    def hand_over(self, connection: Connection) -> None:
        """Asks for a read of each new delivery's object, which from then on owns what happens."""
        new = self.filter(connection=connection).new()
        while new.exists():
            with transaction.atomic():
                TenantState.lock(connection)
                request_reads(connection, list(new[:HANDED_OVER_AT_ONCE]))

    def targets(self) -> ObjectQuerySet:
        """Their objects, on which Retry, Dismiss and Take back act."""
        for connection in Connection.objects.filter(name__in=self.new().values("connection")):
            self.hand_over(connection)
        return ApaleoObject.objects.filter(pk__in=self.unfinished().values("target"))


def request_reads(connection: Connection, deliveries: list["Delivery"]) -> None:
    keys = {delivery.key for delivery in deliveries}
    with editing(connection, keys) as rows:
        for delivery in sorted(deliveries, key=lambda delivery: delivery.received_at):
            rows[delivery.key].request_read()
            rows[delivery.key].announced_at = delivery.received_at

    own_object = ApaleoObject.objects.filter(
        connection=connection, object_type=OuterRef("object_type"), object_id=OuterRef("object_id")
    )
    pks = [delivery.pk for delivery in deliveries]
    Delivery.objects.filter(pk__in=pks).update(target=own_object.values("pk"))


class Delivery(models.Model):
    """It only says "read this again". Attempts, reason and dismissal are its object's."""

    class State(models.TextChoices):
        PENDING = "PENDING"
        PROCESSED = "PROCESSED"
        IGNORED = "IGNORED"

    STATUSES = [*State.values, DISMISSED]

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    event_id = models.TextField()
    event_type = models.TextField()
    object_type = models.CharField(max_length=16, default="")
    object_id = models.TextField(default="")
    property_id = models.TextField(default="")
    received_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    # The object's row, from the hand-over until a read settles the object.
    target = models.ForeignKey(
        ApaleoObject,
        models.DO_NOTHING,
        null=True,
        db_index=False,
        db_constraint=False,
        related_name="+",
    )
    ignored_because = models.TextField(default="")
    finished_at = models.DateTimeField(null=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(fields=["connection", "event_id"], name="delivery_once")
        ]
        indexes = [
            models.Index(fields=["connection", "object_id"], name="delivery_by_object"),
            models.Index(fields=["connection", "id"], name="delivery_by_connection"),
            models.Index(fields=["state", "connection", "target"], name="delivery_by_target"),
            models.Index(
                fields=["finished_at"],
                condition=Q(finished_at__isnull=False),
                name="delivery_finished",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.event_type} {self.object_id}".strip()

    @property
    def key(self) -> Key:
        return Key(self.object_type, self.object_id)

    @property
    def dismissed_by(self) -> str:
        return self.target.dismissed_by if self.target else ""

    @property
    def dismissal_reason(self) -> str:
        return self.target.dismissal_reason if self.target else ""

    @property
    def status(self) -> str:
        return DISMISSED if self.dismissed_by else self.state

    @property
    def attempts(self) -> int:
        return self.target.attempts if self.target else 0

    @property
    def reason(self) -> str:
        own_reason = self.target.reason if self.target else self.ignored_because
        if not own_reason and self.status == self.State.PENDING:
            return self.connection.inbox.wait_reason
        return own_reason

    @property
    def next_attempt_at(self) -> datetime | None:
        if self.status != self.State.PENDING:
            return None
        due_at = self.target.due_at if self.target else self.received_at
        waits_until = self.connection.inbox.waits_until
        if due_at and waits_until:
            return max(due_at, waits_until)
        return due_at or waits_until


class InboxQuerySet(JobQuerySet):
    def due(self) -> Self:
        has_new_deliveries = Q(connection__in=Delivery.objects.new().values("connection"))
        has_due_objects = Q(connection__in=ApaleoObject.objects.due().values("connection"))
        # Even with nothing due, a task has to clear the reason of its last wait.
        has_waited = ~Q(wait_kind="")
        return self.filter(done_waiting(), has_new_deliveries | has_due_objects | has_waited)


class Inbox(WaitingJob):
    """The job of reading a connection's due objects. In an outage they wait here as one."""

    task = "deliveries.tasks.drain_inbox"

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True)
    # Counted as they come, so that the status need not count rows.
    ignored = models.BigIntegerField(default=0)

    objects = InboxQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Inbox of {self.connection_id}"

    @property
    def queue(self) -> str:
        return Cluster.RETRY if self.is_slow else Cluster.DELIVERIES


class HourlyCount(models.Model):
    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    hour = models.DateTimeField()
    processed = models.IntegerField(default=0)
    failed = models.IntegerField(default=0, help_text="Attempts, so a delivery may count often.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "hour"], name="tally_once")]

    def __str__(self) -> str:
        return f"Deliveries of {self.connection_id} from {self.hour}"

    @classmethod
    def add(cls, connection: Connection, field: str, number: int) -> None:
        if not number:
            return
        hour = timezone.now().astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        row = cls.objects.filter(connection=connection, hour=hour)
        increase = {field: F(field) + number}
        if not row.update(**increase):
            cls.objects.get_or_create(connection=connection, hour=hour)
            row.update(**increase)


@receiver(enrolled)
def add_inbox(connection: Connection, **signal: Any) -> None:
    Inbox.objects.get_or_create(connection=connection)


@receiver(objects_settled)
def finish_deliveries(connection: Connection, pks: list[int], **signal: Any) -> None:
    """In the transaction that settles the objects, so that the two never differ."""
    waiting = Delivery.objects.filter(connection=connection, target__in=pks).unfinished()
    done = waiting.update(state=Delivery.State.PROCESSED, target=None, finished_at=timezone.now())
    HourlyCount.add(connection, "processed", done)
    SyncState.note_delivery(connection)


@receiver(objects_retried)
def end_the_wait(connections: Any, **signal: Any) -> None:
    Inbox.objects.filter(connection__in=connections).update(waits_until=None)


@receiver(deliveries_wanted)
def hand_over(connection: Connection, **signal: Any) -> None:
    Delivery.objects.hand_over(connection)
