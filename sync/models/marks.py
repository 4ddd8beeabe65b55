"""Marks on the identifiers that are on their way to the engine."""

from collections.abc import Collection
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import Self

from django.db import models
from django.utils import timezone

from connections.config import Config, digest

# A worker whose lookups began before a request was answered must still see its marks.
KEPT_FOR = timedelta(minutes=10)


def tenant_of(config: Config) -> str:
    """Without the address, since one engine may have several names."""
    return digest(config.engine_api_key)


def mark_of(text: str, config: Config) -> str:
    """A short hash, keyed with the engine's key, which is not in the database."""
    keyed = f"{config.engine_api_key}\n{text}".encode(errors="replace")
    return blake2b(keyed, digest_size=5).hexdigest()


class MarksQuerySet(models.QuerySet["Marks"]):
    def open_after(self, config: Config, instant: datetime) -> Self:
        """Those of requests to this tenant that had not been answered by then."""
        return self.filter(tenant=tenant_of(config), open_until__gt=instant)

    def name_any(self, config: Config, guest_ids: Collection[str]) -> bool:
        wanted = {mark_of(guest_id, config) for guest_id in guest_ids}
        return any(mark in wanted for marks in self for mark, _ in marks.pairs)

    def open(self) -> Self:
        return self.filter(open_until__gt=timezone.now())

    def expired(self) -> Self:
        return self.filter(open_until__lt=timezone.now() - KEPT_FOR)


class Marks(models.Model):
    """Those of one submission. See `sync.submit.marks`."""

    claim = models.UUIDField(primary_key=True)
    tenant = models.CharField(max_length=64, help_text="A digest of the engine's key.")
    pairs = models.JSONField(default=list)
    open_until = models.DateTimeField()

    objects = MarksQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["tenant", "open_until"], name="marks_by_tenant")]

    def __str__(self) -> str:
        return f"Marks of the claim {self.claim}"
