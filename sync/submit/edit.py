"""Changes many object rows under lock, in a fixed number of queries."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import TypeVar

from django import db
from django.db import transaction

from connections.models import Connection
from sync.mapping.versions import Key
from sync.models import ApaleoObject

T = TypeVar("T")
Change = Callable[[Mapping[Key, ApaleoObject]], T]

IDENTIFYING = ("id", "connection", "object_type", "object_id")
FIELDS = [field.name for field in ApaleoObject._meta.fields if field.name not in IDENTIFYING]
facts = attrgetter(*FIELDS)


def edit(connection: Connection, keys: Collection[Key], change: Change[T]) -> T:
    """Give `change` a row for each key, new where there is none, and store what it changed.

    A new row cannot be locked. If another process adds it first, `change` starts over on that row.
    """
    for _ in range(5):
        with suppress(db.IntegrityError):
            return edit_once(connection, keys, change)
    return edit_once(connection, keys, change)


@transaction.atomic
def edit_once(connection: Connection, keys: Collection[Key], change: Change[T]) -> T:
    rows = {row.key: row for row in ApaleoObject.objects.named(connection, keys).locked()}
    before = {key: facts(row) for key, row in rows.items()}
    new = {
        key: ApaleoObject(connection_id=connection.name, object_type=key.type, object_id=key.id)
        for key in sorted(set(keys) - rows.keys())
    }
    result = change(rows | new)
    ApaleoObject.objects.bulk_create(new.values())
    # An upsert, because `bulk_update` is many times slower.
    ApaleoObject.objects.bulk_create(
        [row for key, row in rows.items() if facts(row) != before[key]],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=FIELDS,
    )
    return result
