"""The guest id that the engine answered for each slot."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from connections.models import Connection
from sync.mapping.versions import Slot
from sync.models.objects import ApaleoObject

AWAITING_PERSON = ~Q(status="ACTIVE")


class HeldQuerySet(models.QuerySet["HeldGuestId"]):
    def awaiting_person(self) -> Self:
        return self.filter(AWAITING_PERSON)


class HeldGuestId(models.Model):
    """A submission replaces its object's rows, so a write by primary key never undoes one."""

    class Status(models.TextChoices):
        ACTIVE = "ACTIVE"
        SPLIT = "SPLIT"
        RETIRED = "RETIRED"

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    object = models.ForeignKey(ApaleoObject, models.DO_NOTHING, related_name="held")
    role = models.CharField(max_length=32)
    position = models.IntegerField(null=True)
    guest_id = models.TextField()
    source_record_id = models.TextField()
    is_placeholder = models.BooleanField(default=False)

    status = models.CharField(max_length=16, choices=Status, default=Status.ACTIVE)
    current_guest_ids = models.JSONField(null=True)
    # The guest's `updatedAt` when the record was last seen to be theirs.
    guest_updated_at = models.TextField(default="")
    decided_by = models.TextField(default="")
    decided_at = models.DateTimeField(null=True)
    # Who owned the record when an operator chose; empty if that is not known.
    owner_at_decision = models.TextField(default="")

    objects = HeldQuerySet.as_manager()

    class Meta:
        verbose_name = "held guest id"
        indexes = [
            models.Index(fields=["connection", "object"], name="held_by_object"),
            models.Index(fields=["connection", "guest_id"], name="held_by_guest"),
            models.Index(fields=["connection", "id"], condition=AWAITING_PERSON, name="held_split"),
        ]

    def __str__(self) -> str:
        return f"{self.slot} holds {self.guest_id}"

    @property
    def slot(self) -> Slot:
        return Slot(self.role, self.position)

    @property
    def candidates(self) -> list[str]:
        return list(self.current_guest_ids or [])


class MergeQuerySet(models.QuerySet["Merge"]):
    def survivor_of(self, guest_id: str) -> str:
        """The id itself, if it was never merged away."""
        seen = set()
        while guest_id not in seen:
            seen.add(guest_id)
            merge = self.filter(absorbed=guest_id).first()
            guest_id = merge.survivor if merge else guest_id
        return guest_id

    def absorbed_by(self, guest_id: str) -> set[str]:
        """Every id that was merged into this one, directly or through others."""
        absorbed_ids: set[str] = set()
        survivors = {guest_id}
        while survivors:
            merges = self.filter(survivor__in=survivors)
            survivors = set(merges.values_list("absorbed", flat=True)) - absorbed_ids
            absorbed_ids |= survivors
        return absorbed_ids


class Merge(models.Model):
    """A guest id that was merged away. Other systems and late answers may still name it."""

    connection = models.ForeignKey(Connection, models.CASCADE, db_index=False, related_name="+")
    absorbed = models.TextField()
    survivor = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    objects = MergeQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["connection", "absorbed"], name="merged_once")
        ]
        indexes = [
            models.Index(fields=["connection", "at"], name="merge_by_time"),
            models.Index(fields=["connection", "survivor"], name="merge_by_survivor"),
        ]

    def __str__(self) -> str:
        return f"{self.absorbed} into {self.survivor}"
