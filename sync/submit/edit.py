"""Changes many object rows in a fixed number of queries. The caller has locked the tenant."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from operator import attrgetter

from connections.models import Connection
from sync.mapping.versions import Key
from sync.models import ApaleoObject

IDENTIFYING = ("id", "connection", "object_type", "object_id")
FIELDS = [field.name for field in ApaleoObject._meta.fields if field.name not in IDENTIFYING]
facts = attrgetter(*FIELDS)


@contextmanager
def editing(connection: Connection, keys: Collection[Key]) -> Iterator[dict[Key, ApaleoObject]]:
    """Gives a row for each key, new where there is none, and then stores what changed."""
    rows = {row.key: row for row in ApaleoObject.objects.named(connection, keys).locked()}
    before = {key: facts(row) for key, row in rows.items()}
    new = {
        key: ApaleoObject(connection_id=connection.name, object_type=key.type, object_id=key.id)
        for key in sorted(set(keys) - rows.keys())
    }
    yield rows | new
    ApaleoObject.objects.bulk_create(new.values())
    # An upsert, because `bulk_update` is many times slower.
    ApaleoObject.objects.bulk_create(
        [row for key, row in rows.items() if facts(row) != before[key]],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=FIELDS,
    )
