"""Changes many object rows in a fixed number of queries. The caller has locked the tenant."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from operator import attrgetter

from connections.models import Connection
from sync.mapping.versions import Key
from sync.models import ApaleoObject

FIXED_FIELDS = ("id", "connection", "object_type", "object_id")
CHANGEABLE_FIELDS = [f.name for f in ApaleoObject._meta.fields if f.name not in FIXED_FIELDS]
values_of = attrgetter(*CHANGEABLE_FIELDS)


@contextmanager
def editing(connection: Connection, keys: Collection[Key]) -> Iterator[dict[Key, ApaleoObject]]:
    """Yields a locked row for each key, new where there is none, and then saves the changes."""
    stored = ApaleoObject.objects.named(connection, keys).locked().by_key()
    values_before = {key: values_of(row) for key, row in stored.items()}
    new = {}
    for key in sorted(set(keys) - stored.keys()):
        new[key] = ApaleoObject(
            connection_id=connection.name, object_type=key.type, object_id=key.id
        )

    yield stored | new

    ApaleoObject.objects.bulk_create(new.values())
    changed = [row for key, row in stored.items() if values_of(row) != values_before[key]]
    # An upsert, because `bulk_update` is many times slower.
    ApaleoObject.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["id"], update_fields=CHANGEABLE_FIELDS
    )
