"""What the connector remembers of each reservation and booking. It holds no person value."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, Self

from django.db import models
from django.db.models import Case, Q, Value, When
from django.utils import timezone

from connections.clients.retry import backoff
from connections.models import Connection
from sync.mapping.versions import BOOKING, RESERVATION, Key, Version
from sync.models.stays import WithStay
from sync.signals import objects_retried

OBJECT_TYPES = [(RESERVATION, RESERVATION), (BOOKING, BOOKING)]
NOT_DISMISSED = {"dismissed_by": "", "dismissal_reason": "", "dismissed_through": None}
# The values of an object that needs no further read.
SETTLED: dict[str, Any] = {
    "read_after": None,
    "announced_at": None,
    "due_at": None,
    "attempts": 0,
    "reason": "",
    **NOT_DISMISSED,
}


def any_of(keys: Iterable[Key]) -> Q:
    """Matches the rows whose `object_type` and `object_id` are one of these keys."""
    all_ids = []
    ids_by_type = defaultdict(list)
    for key in keys:
        all_ids.append(key.id)
        ids_by_type[key.type].append(key.id)
    if len(ids_by_type) < 2:
        return Q(object_id__in=all_ids, object_type__in=list(ids_by_type))

    of_right_type = Q()
    for object_type, ids in ids_by_type.items():
        of_right_type |= Q(object_type=object_type, object_id__in=ids)
    # The ids also stand outside the OR, where the database can use its index on them.
    return Q(object_id__in=all_ids) & of_right_type


UNSETTLED = Q(read_after__isnull=False)
DISMISSED = ~Q(dismissed_by="")


class ObjectQuerySet(models.QuerySet["ApaleoObject"]):
    def named(self, connection: Connection, keys: Iterable[Key]) -> Self:
        return self.filter(any_of(keys), connection=connection)

    def of_bookings(self, connection: Connection, booking_ids: Collection[str]) -> Self:
        """The bookings themselves, and their reservations."""
        on_booking = Q(booking_id__in=booking_ids) | Q(object_id__in=booking_ids)
        return self.filter(on_booking, connection=connection)

    def locked(self) -> Self:
        """Always in one order, so that two transactions never wait for each other."""
        return self.select_for_update(no_key=True).order_by("object_id", "object_type")

    def as_keys(self) -> list[Key]:
        return [Key(*key) for key in self.values_list("object_type", "object_id")]

    def by_key(self) -> dict[Key, "ApaleoObject"]:
        return {row.key: row for row in self}

    def ever_sent(self) -> Self:
        """Also those whose request got no answer."""
        return self.exclude(claimed_version="")

    def unsettled(self) -> Self:
        return self.filter(UNSETTLED)

    def due(self) -> Self:
        return self.unsettled().filter(due_at__lte=timezone.now())

    def waiting(self) -> Self:
        return self.unsettled().exclude(DISMISSED)

    def dismissed(self) -> Self:
        return self.unsettled().filter(DISMISSED)

    def awaiting_retry(self) -> Self:
        return self.waiting().filter(attempts__gt=0)

    def without_people(self) -> Self:
        return self.filter(state=ApaleoObject.State.NOBODY)

    def request_read(self) -> int:
        return self.update(read_after=timezone.now(), due_at=timezone.now())

    def retry_now(self) -> int:
        objects_retried.send(ApaleoObject, connections=self.waiting().values("connection"))
        return self.waiting().update(due_at=timezone.now())

    def dismiss(self, by: str, reason: str) -> int:
        """Stop retrying this version. The next version is submitted as usual."""
        version_is_known = Q(state=ApaleoObject.State.REFUSED, claim__isnull=False)
        through = Case(When(~version_is_known, then=Value(timezone.now())))
        return self.waiting().update(
            due_at=None, dismissed_by=by, dismissal_reason=reason, dismissed_through=through
        )

    def take_back(self) -> int:
        return self.dismissed().update(due_at=timezone.now(), **NOT_DISMISSED)


class ApaleoObject(WithStay):
    class State(models.TextChoices):
        UNREAD = "UNREAD", "Not read yet"
        DEFERRED = "DEFERRED", "Waiting a moment, because it was just edited or shares a contact"
        SENDING = "SENDING", "Being sent; the engine has not answered yet"
        SUBMITTED = "SUBMITTED", "Sent"
        ADOPTED = "ADOPTED", "The engine had these people already"
        UNCHANGED = "UNCHANGED", "Its last edit changed no person"
        REDATED = "REDATED", "Its dates moved, and will be sent with its next edit"
        CLASHED = "CLASHED", "The engine has other people on it; edit it in Apaleo"
        NOBODY = "NOBODY", "Nobody is on it"
        ERASED = "ERASED", "Because of an erasure, nobody on it is sent"
        REFUSED = "REFUSED", "The engine refused it"
        UNREADABLE = "UNREADABLE", "Apaleo failed to give it"
        GONE = "GONE", "Apaleo does not have it"
        ELSEWHERE = "ELSEWHERE", "It is at none of this connection's properties"

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object_type = models.CharField(max_length=16, choices=OBJECT_TYPES)
    object_id = models.TextField()

    state = models.CharField(max_length=16, choices=State, default=State.UNREAD)
    reason = models.TextField(default="")
    seen_at = models.DateTimeField(null=True)
    newest_modified = models.DateTimeField(null=True)

    # A version that was too fresh to send, and when it had first been read.
    fresh_version = models.TextField(default="")
    fresh_at = models.DateTimeField(null=True)

    # The open claim, if there is one. Only its holder may record.
    claim = models.UUIDField(null=True)
    claimed_version = models.TextField(default="")
    claimed_hash = models.CharField(max_length=32, default="")
    # The claimed hash without a booking's dates.
    claimed_people = models.CharField(max_length=32, default="")
    # Empty unless the engine is known to hold these people.
    hash = models.CharField(max_length=32, default="")
    submitted_version = models.TextField(default="")
    submitted_at = models.DateTimeField(null=True)

    # Set while it has to be read again. Only a read that began at this time or later settles it.
    read_after = models.DateTimeField(null=True)
    # When the newest delivery that waits for that read arrived.
    announced_at = models.DateTimeField(null=True)
    # When a worker should next take it. Empty while it is settled or dismissed.
    due_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)
    dismissed_by = models.TextField(default="")
    dismissal_reason = models.TextField(default="")
    # Edits up to this time are dismissed. Empty if only the claimed version is.
    dismissed_through = models.DateTimeField(null=True)

    objects = ObjectQuerySet.as_manager()

    class Meta:
        verbose_name = "object"
        constraints = [
            models.UniqueConstraint(
                fields=["connection", "object_id", "object_type"], name="object_once"
            )
        ]
        indexes = [
            models.Index(fields=["booking_id", "connection"], name="object_by_booking"),
            models.Index(
                fields=["connection", "due_at"], condition=UNSETTLED, name="object_unsettled"
            ),
            models.Index(
                fields=["connection", "state"], condition=Q(state="NOBODY"), name="object_nobody"
            ),
            models.Index(
                fields=["connection", "state"], condition=Q(state="CLASHED"), name="object_clashed"
            ),
        ]

    def __str__(self) -> str:
        return str(self.key)

    @property
    def key(self) -> Key:
        return Key(self.object_type, self.object_id)

    @property
    def is_new(self) -> bool:
        """Whether no read of it has ever come to an end."""
        unsettled_states = ("UNREAD", "DEFERRED", "UNREADABLE", "REFUSED")
        return self.submitted_at is None and self.state in unsettled_states

    def keep_unsettled(self, read_began: datetime) -> None:
        """From now on, only this read or a later one settles it."""
        if not self.needs_read_after(read_began):
            self.read_after = read_began

    def request_read(self) -> None:
        self.read_after = self.due_at = timezone.now()
        # The failures were those of the dismissed version, and must not delay the next.
        if self.dismissed_by:
            self.attempts = 0

    def needs_read_after(self, read_began: datetime) -> bool:
        return self.read_after is not None and self.read_after > read_began

    def settle(self, state: State) -> None:
        self.state = state
        for name, value in SETTLED.items():
            setattr(self, name, value)

    def end_dismissal(self) -> None:
        for name, value in NOT_DISMISSED.items():
            setattr(self, name, value)

    def is_dismissed_in(self, version: Version, edited_by: datetime | None) -> bool:
        """`edited_by` is the latest time, by our clock, at which the version can have been made."""
        if not self.dismissed_by:
            return False
        if version.is_dated(self.claimed_version):
            return True
        return bool(self.dismissed_through and edited_by and edited_by <= self.dismissed_through)

    def fail(self, state: State, reason: str, read_began: datetime) -> None:
        self.state = state
        self.reason = reason
        self.attempts += 1
        if self.needs_read_after(read_began):
            self.due_at = timezone.now()
            return

        self.read_after = read_began
        # A dismissed object is due only when it may have a new version, which must not be missed.
        if self.due_at or not self.dismissed_by:
            self.due_at = timezone.now() + backoff(self.attempts)
