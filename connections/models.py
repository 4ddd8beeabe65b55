"""A connection's row, and the state of its subscription."""

import logging
from typing import Any, Self

from django.db import models
from django.utils import timezone

from connections.clients.errors import Failure, RemoteError, Side
from connections.config import Config, configs, digest
from connections.jobs import Job, JobQuerySet

log = logging.getLogger(__name__)

LEFT_SUBSCRIBED = (
    "It has left the file, and Apaleo may still hold its subscription. Run `subscription remove` "
    "with a file that has it, or remove it in Apaleo and run `purge --leave-subscription`."
)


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


class SharedRow(models.Model):
    """Several processes write it, so none may save it whole."""

    class Meta:
        abstract = True

    def store(self, **values: Any) -> None:
        type(self)._default_manager.filter(pk=self.pk).update(**values)
        for field, value in values.items():
            setattr(self, field, value)


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def served(self) -> Self:
        """Those in the file. The others keep their rows and are left alone."""
        return self.filter(name__in=list(configs()))

    def left_subscribed(self) -> Self:
        """Those that have left the file while Apaleo may still post to them."""
        return self.exclude(name__in=list(configs())).exclude(
            subscription__hook_ids=[], subscription__left_in_accounts=[]
        )


class Connection(SharedRow, Counters):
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

    paused_at = models.DateTimeField(null=True)
    paused_by = models.TextField(default="")

    account_check = models.CharField(
        max_length=16, choices=AccountCheck, default=AccountCheck.UNCHECKED
    )
    # A digest of the client and account that passed the check. A client never changes its account.
    account_checked_for = models.CharField(max_length=64, default="")
    unknown_property_ids = models.JSONField(default=list)
    # Whether each property was taken at the last run; null if the client may not list them.
    properties_taken = models.JSONField(null=True, default=dict)

    # Apaleo's last 429, after which every process paces its requests.
    throttled_at = models.DateTimeField(null=True)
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
        return configs()[self.name]

    @property
    def left_out_property_ids(self) -> list[str]:
        taken = {} if self.property_ids else self.properties_taken or {}
        return [one for one, is_taken in taken.items() if not is_taken]

    def is_paused_now(self) -> bool:
        return Connection.objects.filter(name=self.name, paused_at__isnull=False).exists()

    def as_configured(self) -> dict[str, Any]:
        config = self.config
        return {
            "tenant_label": config.tenant_label,
            "account": config.apaleo_account,
            "property_ids": list(config.apaleo_property_ids),
            "webhook_secret_hash": digest(config.webhook_secret),
        }

    def note_error(self, side: Side, reason: str) -> None:
        self.store(last_error_at=timezone.now(), last_error_where=side, last_error_reason=reason)

    def report(self, what: str, error: Exception) -> Failure:
        """Log a failure and make it the last error."""
        failure = Failure.of(error)
        trace = None if isinstance(error, RemoteError) else error
        log.error("%s: %s: %s", self, what, failure.reason, exc_info=trace)
        self.note_error(*failure)
        return failure


class SubscriptionQuerySet(JobQuerySet):
    def due(self) -> Self:
        return self.filter(due_at__lte=timezone.now())


class Subscription(Job):
    task = "connections.tasks.confirm_subscription"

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
    # The account that has those, and earlier ones where the connection has left some behind.
    account = models.TextField(default="")
    left_in_accounts = models.JSONField(default=list)
    event_types = models.JSONField(default=list)
    # What Apaleo would not store, or was not allowed to subscribe to.
    missing_event_types = models.JSONField(default=list)
    checked_at = models.DateTimeField(null=True)
    # Set when it should be confirmed: at start, by a reconciliation, and after a failure.
    due_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)

    objects = SubscriptionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Subscription of {self.connection_id}"

    @property
    def active(self) -> bool:
        return self.state == self.State.ACTIVE

    @property
    def lacks_booking_events(self) -> bool:
        return any(event.startswith("booking/") for event in self.missing_event_types)

    @property
    def hook_id(self) -> str:
        return str(self.hook_ids[0]) if self.hook_ids and self.state != self.State.MISSING else ""
