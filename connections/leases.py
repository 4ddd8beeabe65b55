"""A lease lets one process at a time work on a row, and lapses soon after that process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread
from typing import Any
from uuid import uuid4

from django import db
from django.db import models
from django.db.models import Q
from django.utils import timezone

from connections.clients.errors import LeaseLost

TERM = timedelta(seconds=15)
# A renewal opens a database connection, so most tasks should be over before the first.
RENEW_EVERY = 6.0


def unleased() -> Q:
    return Q(lease_until=None) | Q(lease_until__lt=timezone.now())


class Lease:
    def __init__(self, rows: models.QuerySet[Any]) -> None:
        self.token = uuid4()
        self.row = rows.filter(lease_token=self.token)
        self.ended = Event()

    def update(self, **values: Any) -> None:
        """Raises if the work was cancelled or taken over, so that a late holder writes nothing."""
        values.setdefault("lease_until", timezone.now() + TERM)
        if not self.row.update(**values):
            raise LeaseLost

    def keep(self) -> None:
        """Renews from a thread, since the holder may sit in one call for longer than the term."""
        while not self.ended.wait(RENEW_EVERY):
            with suppress(LeaseLost, db.Error):
                self.update()
            db.connection.close()


@contextmanager
def lease(row: models.QuerySet[Any]) -> Iterator[Lease | None]:
    """Takes the one row of this queryset for the block. Yields None if another process has it."""
    taken = Lease(row)
    if_free = row.filter(unleased())
    if not if_free.update(lease_token=taken.token, lease_until=timezone.now() + TERM):
        yield None
        return

    Thread(target=taken.keep, daemon=True).start()
    try:
        yield taken
    finally:
        taken.ended.set()
        with suppress(db.Error):
            taken.row.update(lease_token=None, lease_until=None)
