"""Marks on the identifiers that are on their way to the engine."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

# A worker whose lookups began before a request was answered must still see its marks.
KEPT_FOR = timedelta(minutes=10)


class MarksQuerySet(models.QuerySet["Marks"]):
    def open(self) -> Self:
        return self.filter(open_until__gt=timezone.now())

    def expired(self) -> Self:
        return self.filter(open_until__lt=timezone.now() - KEPT_FOR)


class Marks(models.Model):
    """Those of one submission. See `sync.submit.marks`."""

    claim = models.UUIDField(primary_key=True)
    tenant = models.CharField(max_length=64, help_text="A digest of the engine's address and key.")
    pairs = models.JSONField(default=list)
    open_until = models.DateTimeField()

    objects = MarksQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["tenant", "open_until"], name="marks_by_tenant")]

    def __str__(self) -> str:
        return f"Marks of the claim {self.claim}"
