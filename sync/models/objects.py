"""What the connector remembers of each reservation and booking. It holds no person value."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import chain
from operator import or_
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from connections.models import Connection
from sync.mapping.versions import BOOKING, RESERVATION, Key

OBJECT_TYPES = [(RESERVATION, RESERVATION), (BOOKING, BOOKING)]


def any_of(keys: Iterable[Key]) -> Q:
    """Matches the rows whose `object_type` and `object_id` are one of these keys."""
    ids = defaultdict(list)
    for key in keys:
        ids[key.type].append(key.id)
    # The ids stand outside the OR, where the database can use its index on them.
    named = Q(object_id__in=list(chain(*ids.values())))
    if len(ids) < 2:
        return named & Q(object_type__in=list(ids))
    return named & reduce(or_, (Q(object_type=t, object_id__in=some) for t, some in ids.items()))


class Dismissable(models.Model):
    dismissed_by = models.TextField(default="")
    dismissal_reason = models.TextField(default="")

    class Meta:
        abstract = True


class ObjectQuerySet(models.QuerySet["ApaleoObject"]):
    def named(self, connection: Connection, keys: Iterable[Key]) -> Self:
        return self.filter(any_of(keys), connection=connection)

    def locked(self) -> Self:
        """Always in one order, so that two transactions never wait for each other."""
        return self.select_for_update(no_key=True).order_by("object_id", "object_type")

    def as_keys(self) -> list[Key]:
        return [Key(*key) for key in self.values_list("object_type", "object_id")]

    def due(self) -> Self:
        return self.filter(due_at__lte=timezone.now())

    def awaiting_retry(self) -> Self:
        return self.filter(attempts__gt=0, dismissed_by="")

    def without_people(self) -> Self:
        return self.filter(state=ApaleoObject.State.NOBODY)

    def retry_now(self) -> int:
        """Also takes a dismissal back."""
        return self.filter(attempts__gt=0).update(
            due_at=timezone.now(), dismissed_by="", dismissal_reason=""
        )

    def dismiss(self, by: str, reason: str) -> int:
        """Stop retrying this version. The next version is submitted as usual."""
        return self.awaiting_retry().update(due_at=None, dismissed_by=by, dismissal_reason=reason)


class ApaleoObject(Dismissable):
    class State(models.TextChoices):
        UNREAD = "UNREAD", "Not read yet"
        DEFERRED = "DEFERRED", "Just edited; it is read again in a moment"
        SENDING = "SENDING", "Being sent; the engine has not answered yet"
        SUBMITTED = "SUBMITTED", "Submitted"
        ADOPTED = "ADOPTED", "The engine already held these people"
        UNCHANGED = "UNCHANGED", "Its newest version changed no person"
        CLASHED = "CLASHED", "Changed without a new version; the next version carries it"
        NOBODY = "NOBODY", "Nobody is on it"
        REFUSED = "REFUSED", "The engine refused it"
        UNREADABLE = "UNREADABLE", "Apaleo failed to give it"
        GONE = "GONE", "Apaleo does not have it"
        ELSEWHERE = "ELSEWHERE", "It is at none of this connection's properties"

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object_type = models.CharField(max_length=16, choices=OBJECT_TYPES)
    object_id = models.TextField()
    booking_id = models.TextField(default="")

    state = models.CharField(max_length=16, choices=State, default=State.UNREAD)
    reason = models.TextField(default="")
    seen_at = models.DateTimeField(null=True)
    newest_modified = models.DateTimeField(null=True)

    # The open claim, if there is one. Only its holder may record.
    claim = models.UUIDField(null=True)
    claimed_version = models.TextField(default="")
    claimed_hash = models.CharField(max_length=32, default="")
    # Empty unless the engine is known to hold these people.
    hash = models.CharField(max_length=32, default="")
    submitted_version = models.TextField(default="")
    submitted_at = models.DateTimeField(null=True)

    # A read is owed from `due_at`, and only one that began at `owed_at` or later settles it.
    due_at = models.DateTimeField(null=True)
    owed_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(default=0)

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
                fields=["connection", "due_at"],
                condition=Q(due_at__isnull=False),
                name="object_due",
            ),
            models.Index(
                fields=["connection", "attempts"],
                condition=Q(attempts__gt=0),
                name="object_failing",
            ),
            models.Index(
                fields=["connection", "state"], condition=Q(state="NOBODY"), name="object_nobody"
            ),
        ]

    def __str__(self) -> str:
        return str(self.key)

    @property
    def key(self) -> Key:
        return Key(self.object_type, self.object_id)
