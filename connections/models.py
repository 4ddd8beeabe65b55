"""A connection's row, and the state of its subscription."""

import logging
from typing import Any, Self

from django.db import models
from django.utils import timezone

from connections import file
from connections.clients.errors import Failure, RemoteError, Side
from connections.config import Config
from connections.leases import Leased

log = logging.getLogger(__name__)


class Counters(models.Model):
    versions_submitted = models.BigIntegerField(default=0)
    records_submitted = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    flagged_for_review = models.BigIntegerField(default=0)
    guests_created = models.BigIntegerField(default=0)
    guests_attached = models.BigIntegerField(default=0)
    guests_merged = models.BigIntegerField(default=0)
    contacts_withheld = models.BigIntegerField(default=0)
    reviews_queued = models.BigIntegerField(default=0)
    errors = models.BigIntegerField(default=0)

    class Meta:
        abstract = True


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def served(self) -> Self:
        """Those in the file. The others keep their rows and are left alone."""
        return self.filter(name__in=list(file.configs()))


class Connection(Counters):
    class AccountCheck(models.TextChoices):
        UNCHECKED = "UNCHECKED"
        CONFIRMED = "CONFIRMED"
        FORBIDDEN = "FORBIDDEN"
        MISMATCH = "MISMATCH"

    name = models.CharField(primary_key=True, max_length=200)
    tenant_label = models.TextField()
    account = models.TextField()
    property_ids = models.JSONField(default=list)
    webhook_secret_hash = models.CharField(max_length=64)

    account_check = models.CharField(
        max_length=16, choices=AccountCheck, default=AccountCheck.UNCHECKED
    )
    unknown_property_ids = models.JSONField(default=list)
    # Whether each property was taken at the last walk; null if the client may not list them.
    properties_taken = models.JSONField(null=True, default=dict)
    # What the last walk worked with. Any command writes the fields above, from a file that a
    # running instance may not have read.
    synced_property_ids = models.JSONField(default=list)

    full_sync_owed_at = models.DateTimeField(null=True)
    full_sync_owed_reason = models.TextField(default="")
    # After one that failed or was cancelled, the next waits for a reconciliation's turn.
    full_sync_held_back = models.BooleanField(default=False)
    last_walk_ended_at = models.DateTimeField(null=True)
    # Why the last walk did not complete; empty if it did.
    last_walk_error = models.TextField(default="")
    refresh_scheduled_at = models.DateTimeField(default=timezone.now)
    last_full_sync_at = models.DateTimeField(null=True)
    last_reconcile_at = models.DateTimeField(null=True)
    last_refresh_at = models.DateTimeField(null=True)
    # Why the last refresh did not succeed; empty if it did.
    last_refresh_error = models.TextField(default="")
    last_activity_at = models.DateTimeField(null=True)
    # Reconciliations in a row that submitted a change which no delivery had announced.
    unannounced_streak = models.IntegerField(default=0)

    last_error_at = models.DateTimeField(null=True)
    last_error_where = models.CharField(max_length=16, default="")
    last_error_reason = models.TextField(default="")

    objects = ConnectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def config(self) -> Config:
        return file.configs()[self.name]

    @property
    def left_out_property_ids(self) -> list[str]:
        taken = {} if self.property_ids else self.properties_taken or {}
        return [one for one, is_taken in taken.items() if not is_taken]

    def store(self, **values: Any) -> None:
        """Write these fields alone: other processes write the rest of the row."""
        Connection.objects.filter(name=self.name).update(**values)
        for field, value in values.items():
            setattr(self, field, value)

    def owe_full_sync(self, reason: str) -> None:
        self.store(full_sync_owed_at=timezone.now(), full_sync_owed_reason=reason)
        log.info("%s: a full sync is owed: %s", self, reason)

    def note_error(self, side: Side, reason: str) -> None:
        self.store(last_error_at=timezone.now(), last_error_where=side, last_error_reason=reason)

    def report(self, what: str, error: Exception) -> Failure:
        """Log a failure and make it the last error."""
        failure = Failure.of(error)
        trace = None if isinstance(error, RemoteError) else error
        log.error("%s: %s: %s", self, what, failure.reason, exc_info=trace)
        self.note_error(*failure)
        return failure


class Subscription(Leased):
    class State(models.TextChoices):
        ACTIVE = "ACTIVE"
        MISSING = "MISSING"
        REMOVED = "REMOVED"
        UNKNOWN = "UNKNOWN"

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True)
    state = models.CharField(max_length=16, choices=State, default=State.UNKNOWN)
    reason = models.TextField(default="")
    # Apaleo's ids, by which the subscription is found again after its endpoint has changed.
    hook_ids = models.JSONField(default=list)
    event_types = models.JSONField(default=list)
    checked_at = models.DateTimeField(null=True)
    # Set when it should be confirmed: at start, by a reconciliation, and after a failure.
    due_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"Subscription of {self.connection_id}"

    @property
    def active(self) -> bool:
        return self.state == self.State.ACTIVE

    @property
    def hook_id(self) -> str:
        return str(self.hook_ids[0]) if self.hook_ids and self.state != self.State.MISSING else ""
