"""A connection's row: what the file last said of it, its counters and its last error."""

import logging
from datetime import timedelta
from typing import Any, Self

from django.db import models
from django.utils import timezone

from connections.clients.errors import Failure, RemoteError, Side
from connections.config import Config, configs, digest

log = logging.getLogger(__name__)

LEFT_SUBSCRIBED = (
    "It has left the file, and Apaleo may still hold its subscription. Run `subscription remove` "
    "with a file that has it, or remove it in Apaleo and run `purge --leave-subscription`."
)
# For so long after a start, a reload or a resume, overdue work is expected to catch up by itself.
CATCHES_UP_WITHIN = timedelta(minutes=2)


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
        departed = self.exclude(name__in=list(configs()))
        return departed.exclude(subscription__hook_ids=[], subscription__left_in_accounts=[])


class Connection(SharedRow, Counters):
    class AccountCheck(models.TextChoices):
        UNCHECKED = "UNCHECKED"
        CONFIRMED = "CONFIRMED"
        FORBIDDEN = "FORBIDDEN"
        MISMATCH = "MISMATCH"

    name = models.CharField(primary_key=True, max_length=200)
    tenant_label = models.TextField()
    property_ids = models.JSONField(default=list)
    webhook_secret_hash = models.CharField(max_length=64)
    # Of the entry that `serve` read last. That one is the current entry.
    entry_hash = models.CharField(max_length=64, default="")

    paused_at = models.DateTimeField(null=True)
    paused_by = models.TextField(default="")
    # Set while it is paused because its engine key is another's. An operator can confirm that key.
    questioned_key_hash = models.CharField(max_length=64, default="")
    woken_at = models.DateTimeField(null=True, help_text="Its last start, change or resume.")

    account_check = models.CharField(
        max_length=16, choices=AccountCheck, default=AccountCheck.UNCHECKED
    )
    # A digest of the client and account that passed the check. A client never changes its account.
    account_checked_for = models.CharField(max_length=64, default="")
    unknown_property_ids = models.JSONField(default=list)
    # Whether each property was taken at the last run; null if the client may not list them.
    properties_taken = models.JSONField(null=True, default=dict)
    property_countries = models.JSONField(default=dict)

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
    def has_current_entry(self) -> bool:
        """False in a process whose file says something else than the one that `serve` read last."""
        return self.entry_hash == self.config.entry_hash

    @property
    def account(self) -> str:
        if self.name in configs():
            return self.config.apaleo_account
        return self.subscription.account

    @property
    def left_out_property_ids(self) -> list[str]:
        """Properties in Test are left out, unless the file names the properties."""
        if self.property_ids or not self.properties_taken:
            return []
        return [name for name, is_taken in self.properties_taken.items() if not is_taken]

    @property
    def others_with_its_key(self) -> list[str]:
        """The other connections in the file that have this engine key, and so fill this tenant."""
        if self.name not in configs():
            return []
        key = self.config.engine_api_key
        names = [name for name, config in configs().items() if config.engine_api_key == key]
        return sorted(set(names) - {self.name})

    @property
    def is_catching_up(self) -> bool:
        return bool(self.woken_at and abs(timezone.now() - self.woken_at) < CATCHES_UP_WITHIN)

    def is_paused_now(self) -> bool:
        return Connection.objects.filter(name=self.name, paused_at__isnull=False).exists()

    def as_configured(self) -> dict[str, Any]:
        config = self.config
        return {
            "tenant_label": config.tenant_label,
            "entry_hash": config.entry_hash,
            "property_ids": list(config.apaleo_property_ids),
            "webhook_secret_hash": digest(config.webhook_secret),
        }

    def note_error(self, side: Side, reason: str) -> None:
        self.store(last_error_at=timezone.now(), last_error_where=side, last_error_reason=reason)

    def report(self, what: str, error: Exception) -> Failure:
        """Logs a failure and makes it the last error."""
        failure = Failure.of(error)
        trace = None if isinstance(error, RemoteError) else error
        log.error("%s: %s: %s", self, what, failure.reason, exc_info=trace)
        self.note_error(failure.side, failure.reason)
        return failure
