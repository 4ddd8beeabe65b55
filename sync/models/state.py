"""When a connection's runs last ended, and which is next."""

import logging
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef
from django.dispatch import receiver
from django.utils import timezone

from connections import signals
from connections.clients.errors import Cause, Failure
from connections.clients.retry import backoff
from connections.config import configs
from connections.models import Connection, SharedRow, Subscription
from sync.models.held import HeldGuestId
from sync.models.runs import Run

log = logging.getLogger(__name__)

# After this many reconciliations in a row that found undelivered changes, health warns.
UNANNOUNCED_STREAK = 3
NEVER_SYNCED = "the connection has never completed one"
PROPERTIES_CHANGED = "the property list changed"
GAP = "nothing was processed for longer than RESYNC_AFTER_GAP"


def older(at: datetime | None, age: timedelta) -> bool:
    return at is not None and timezone.now() - at > age


class SyncStateQuerySet(models.QuerySet["SyncState"]):
    def due(self) -> Self:
        """Those whose next full sync or reconciliation can start."""
        name = OuterRef("connection")
        open_syncs = Run.objects.filter(connection=name).open().syncs()
        # A subscription that is about to be made would request the full sync a second time.
        subscribing = Subscription.objects.filter(connection=name, due_at__isnull=False, attempts=0)

        due = self.filter(next_run_at__lte=timezone.now())
        due = due.filter(~Exists(open_syncs), ~Exists(subscribing))
        if not settings.SYNC_ON_BOOT:
            due = due.exclude(last_ended_at=None)
        return due


class SyncState(SharedRow):
    connection = models.OneToOneField(
        Connection, models.CASCADE, primary_key=True, related_name="sync_state"
    )
    synced_property_ids = models.JSONField(default=list)
    full_sync_requested_at = models.DateTimeField(null=True)
    full_sync_reason = models.TextField(default="")

    # These five are of full syncs and reconciliations, which take turns.
    next_run_at = models.DateTimeField(default=timezone.now)
    last_ended_at = models.DateTimeField(null=True)
    last_failure = models.TextField(default="")
    last_failure_cause = models.CharField(max_length=16, default="")
    failures = models.IntegerField(default=0)

    last_full_sync_at = models.DateTimeField(null=True)
    last_reconcile_at = models.DateTimeField(null=True)
    last_activity_at = models.DateTimeField(null=True)
    # Reconciliations in a row that submitted a change which no delivery had announced.
    unannounced_streak = models.IntegerField(default=0)
    # The last change that RETENTION has taken from the feed.
    changes_pruned_through = models.BigIntegerField(default=0)

    refresh_scheduled_at = models.DateTimeField(default=timezone.now)
    last_refresh_at = models.DateTimeField(null=True)
    last_refresh_error = models.TextField(default="")
    last_refresh_cause = models.CharField(max_length=16, default="")

    objects = SyncStateQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Sync state of {self.connection_id}"

    @classmethod
    def lock(cls, name: str) -> Self:
        return cls.objects.select_for_update(no_key=True).get(connection=name)

    @property
    def has_records(self) -> bool:
        """Whether its present tenant has answered for anyone."""
        return HeldGuestId.objects.filter(connection=self.connection).exists()

    @property
    def starts_by_itself(self) -> bool:
        """Whether the schedule starts its runs, as `SyncStateQuerySet.due` does."""
        return bool(settings.SYNC_ON_BOOT or self.last_ended_at)

    @property
    def full_sync_interval(self) -> timedelta:
        """Without booking events, only a full sync finds a booker's edit."""
        interval: timedelta = settings.FULL_SYNC_INTERVAL
        if self.connection.subscription.lacks_booking_events:
            return interval / 7
        return interval

    def request_full_sync(self, reason: str) -> None:
        now = timezone.now()
        self.store(full_sync_requested_at=now, full_sync_reason=reason, next_run_at=now)
        log.info("%s: a full sync is requested: %s", self.connection_id, reason)

    def next_run(self) -> tuple[Run.Kind, str]:
        """Its kind, and why it runs."""
        self.note_age()
        if self.full_sync_requested_at and not self.last_full_sync_at:
            return Run.Kind.FULL, NEVER_SYNCED
        if self.full_sync_requested_at:
            return Run.Kind.FULL, self.full_sync_reason
        if older(self.last_ended_at, settings.RECONCILE_INTERVAL):
            return Run.Kind.RECONCILE, "RECONCILE_INTERVAL has passed"
        if self.failures:
            return Run.Kind.RECONCILE, "the last run failed"
        return Run.Kind.RECONCILE, "the configuration is new"

    def note_age(self) -> None:
        """Requests a full sync if one is overdue. Call it before a run moves `last_activity_at`."""
        if self.full_sync_requested_at:
            return
        if older(self.last_activity_at, settings.RESYNC_AFTER_GAP):
            self.request_full_sync(GAP)
        elif older(self.last_full_sync_at, self.full_sync_interval):
            self.request_full_sync("the last one is older than FULL_SYNC_INTERVAL")

    def note_properties(self) -> bool:
        """Requests a full sync if the file's property list has changed, and returns whether."""
        listed = self.connection.config.apaleo_property_ids
        if set(listed) == set(self.synced_property_ids):
            return False
        self.request_full_sync(PROPERTIES_CHANGED)
        self.store(synced_property_ids=list(listed))
        return True

    @classmethod
    def note_delivery(cls, connection: Connection) -> None:
        """A delivery after a long gap must not hide that gap, which calls for a full sync."""
        now = timezone.now()
        row = cls.objects.filter(connection=connection)
        without_gap = row.exclude(last_activity_at__lt=now - settings.RESYNC_AFTER_GAP)
        without_gap.update(last_activity_at=now)

    def note_completed(self, run: Run) -> None:
        now = timezone.now()
        if run.kind == Run.Kind.RECONCILE:
            streak = self.unannounced_streak + 1 if run.unannounced else 0
            self.store(last_reconcile_at=now, unannounced_streak=streak)
            # Without deliveries, bookers' edits are missed too. By default this is every six hours.
            if streak % 24 == UNANNOUNCED_STREAK:
                self.request_full_sync("reconciliations keep finding what no delivery announced")
        else:
            self.store(last_full_sync_at=now)
            # A request that came during the run may concern a part that it had passed, so it stays.
            requested_at = self.full_sync_requested_at
            if requested_at and run.began_at and requested_at <= run.began_at:
                self.store(full_sync_requested_at=None, full_sync_reason="")

        if self.last_refresh_cause == Cause.CREDENTIALS:
            self.store(last_refresh_cause=Cause.MENDED)
        self.store(last_activity_at=now, last_ended_at=now, last_failure="", failures=0)
        self.store(next_run_at=self.regular_turn())

    def note_failed(self, run: Run, failure: Failure) -> None:
        if run.kind == Run.Kind.FULL and not self.full_sync_requested_at:
            self.request_full_sync("the last one failed")

        now = timezone.now()
        interval = settings.RECONCILE_INTERVAL.total_seconds()
        self.store(
            last_ended_at=now,
            last_failure=failure.reason,
            last_failure_cause=failure.cause,
            failures=self.failures + 1,
            next_run_at=now + backoff(self.failures + 1, first=30, longest=interval),
        )

    def note_cancelled(self, run: Run) -> None:
        """A cancelled full sync is not started again at once, even if one is requested."""
        now = timezone.now()
        self.store(last_ended_at=now)
        if run.kind == Run.Kind.FULL or not self.full_sync_requested_at:
            self.store(next_run_at=now + settings.RECONCILE_INTERVAL)

    def regular_turn(self) -> datetime:
        """When the next full sync or reconciliation is due, if nothing has failed."""
        if self.full_sync_requested_at or not (self.last_ended_at and self.last_full_sync_at):
            return timezone.now()
        return min(
            self.last_ended_at + settings.RECONCILE_INTERVAL,
            self.last_full_sync_at + self.full_sync_interval,
            (self.last_activity_at or self.last_ended_at) + settings.RESYNC_AFTER_GAP,
        )


@receiver(signals.enrolled)
def follow_the_file(connection: Connection, **signal: Any) -> None:
    defaults = {"synced_property_ids": connection.property_ids}
    state, is_new = SyncState.objects.get_or_create(connection=connection, defaults=defaults)
    if is_new:
        state.request_full_sync(NEVER_SYNCED)
    if connection.name in configs():
        state.note_properties()


@receiver(signals.events_missed)
def catch_up(connection: Connection, reason: str, **signal: Any) -> None:
    connection.sync_state.request_full_sync(reason)
