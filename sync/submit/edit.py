"""Changes many object rows in a fixed number of queries. The caller has locked the tenant."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from operator import attrgetter

from connections.batches import insert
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
    # By position, which is several times faster than by name.
    make: Callable[..., ApaleoObject] = ApaleoObject
    blank = facts(make())
    new = {
        key: make(None, connection.name, *key, *blank) for key in sorted(set(keys) - rows.keys())
    }
    yield rows | new
    if new:
        add(connection, new)
    # An upsert, because `bulk_update` is many times slower.
    ApaleoObject.objects.bulk_create(
        [row for key, row in rows.items() if facts(row) != before[key]],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=FIELDS,
    )


def add(connection: Connection, new: dict[Key, ApaleoObject]) -> None:
    last = ApaleoObject.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    values = [(connection.name, *key, *facts(row)) for key, row in new.items()]
    insert(ApaleoObject, " ".join([*IDENTIFYING[1:], *FIELDS]), values)
    # By id alone, which is the index that finds them at once.
    added = ApaleoObject.objects.filter(pk__gt=last)
    for pk, name, *key in added.values_list("pk", *IDENTIFYING[1:]):
        if name == connection.name:
            new[Key(*key)].pk = pk
