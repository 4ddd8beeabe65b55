"""Changes many rows in steps so short that the webhook never waits long for the database."""

import math
import time
from collections.abc import Iterator
from typing import Any, TypeVar

from django import db
from django.db.models import QuerySet

ROWS_PER_BATCH = 900

Rows = TypeVar("Rows", bound=QuerySet[Any])


def in_batches(rows: Rows) -> Iterator[Rows]:
    """The caller must change each batch so that it is no longer among the rows."""
    primary_keys = rows.order_by().values_list("pk", flat=True)
    while batch := list(primary_keys[:ROWS_PER_BATCH]):
        began = time.monotonic()
        yield rows.filter(pk__in=batch)

        # SQLite has one lock, and a waiting writer tries for it only every 0.1 s. Give it a turn.
        if db.connection.vendor == "sqlite":
            took = time.monotonic() - began
            time.sleep(min(2 * took, 0.15))


def delete_in_batches(rows: QuerySet[Any], until: float = math.inf) -> int:
    """Stops after the batch in which the monotonic clock passes `until`."""
    deleted = 0
    for batch in in_batches(rows):
        count, _ = batch.delete()
        deleted += count
        if time.monotonic() > until:
            break
    return deleted
