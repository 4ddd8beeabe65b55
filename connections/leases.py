"""A lease lets one process at a time work on a row, and lapses soon after that process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Lock, Thread
from typing import Any
from uuid import uuid4

from django import db
from django.db import models
from django.db.models import Q
from django.utils import timezone

from connections.clients.errors import Stopped

TERM = timedelta(seconds=15)
RENEW_EVERY = 3.0
# Leases taken together renew together, and each renewal opens a database connection.
one_renewal_at_a_time = Lock()


class Leased(models.Model):
    lease_token = models.UUIDField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True


def unleased() -> Q:
    return Q(lease_until=None) | Q(lease_until__lt=timezone.now())


class Lease:
    def __init__(self, row: models.QuerySet[Any]) -> None:
        self.token = uuid4()
        self.row = row.filter(lease_token=self.token)
        self.ended = Event()

    def update(self, **values: Any) -> None:
        """The fence: a holder that was cancelled or overtaken writes nothing, and stops."""
        if not self.row.update(**{"lease_until": timezone.now() + TERM} | values):
            raise Stopped

    def keep(self) -> None:
        """Renew from a thread, since the holder may sit in one call for longer than the term."""
        while not self.ended.wait(RENEW_EVERY):
            with one_renewal_at_a_time:
                try:
                    self.update()
                except Stopped:
                    self.ended.set()
                except db.Error:
                    continue
                finally:
                    db.connection.close()


@contextmanager
def lease(row: models.QuerySet[Any]) -> Iterator[Lease | None]:
    """Hold the one row of this queryset for the block. Gives None if another process holds it."""
    held = Lease(row)
    if not row.filter(unleased()).update(lease_token=held.token, lease_until=timezone.now() + TERM):
        yield None
        return
    Thread(target=held.keep, daemon=True).start()
    try:
        yield held
    finally:
        held.ended.set()
        with suppress(db.Error):
            held.row.update(lease_token=None, lease_until=None)
