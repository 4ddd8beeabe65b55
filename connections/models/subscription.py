"""The state of a connection's webhook subscription, and the job of confirming it."""

from typing import Self

from django.db import models
from django.utils import timezone

from connections.jobs import Job, JobQuerySet
from connections.models.connection import Connection

# These change no person. Without them, a stay's status only comes later, with the next sync.
OPTIONAL_EVENTS = frozenset(
    [
        "reservation/canceled",
        "reservation/set-to-no-show",
        "reservation/checked-out",
        "booking/deleted",
    ]
)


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
    cause = models.CharField(max_length=16, default="", help_text="Of its last failed attempt.")
    # Apaleo's ids, by which the subscription is found again after its endpoint has changed.
    hook_ids = models.JSONField(default=list)
    # The account that has those hooks, and earlier accounts in which some were left behind.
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
    def is_about_to_be_checked(self) -> bool:
        return self.due_at is not None and not self.attempts

    @property
    def missing_needed_events(self) -> list[str]:
        return [event for event in self.missing_event_types if event not in OPTIONAL_EVENTS]

    @property
    def lacks_booking_events(self) -> bool:
        return any(event.startswith("booking/") for event in self.missing_needed_events)

    @property
    def hook_id(self) -> str:
        if not self.hook_ids or self.state == self.State.MISSING:
            return ""
        return str(self.hook_ids[0])
