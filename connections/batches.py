"""Many rows at once: quickly, and in steps so short that the webhook never waits long."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, cast
from uuid import UUID

from django import db
from django.core.exceptions import EmptyResultSet
from django.db.models import F, Field, Model, QuerySet
from django.db.models.lookups import In

BATCH = 900


def in_batches(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """The caller must change each batch so that it is no longer among the rows."""
    while pks := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
        with making_way():
            yield rows.filter(pk__in=pks)


@contextmanager
def making_way() -> Iterator[None]:
    """SQLite has one lock and no queue for it: a writer that waits only looks every 0.1 s."""
    began = time.monotonic()
    yield
    if db.connection.vendor == "sqlite":
        time.sleep(min(2 * (time.monotonic() - began), 0.15))


def insert(model: type[Model], names: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """In place of `bulk_create`, which took a third of a sync. Other fields take their default."""
    if not rows:
        return
    fields = cast("list[Field[Any, Any]]", [model._meta.get_field(name) for name in names.split()])
    rest = [f for f in model._meta.concrete_fields if f not in fields and not f.primary_key]
    defaults = tuple(field.get_db_prep_save(field.get_default(), db.connection) for field in rest)
    quote = db.connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields + rest)
    into = f"{quote(model._meta.db_table)} ({columns})"
    with db.connection.cursor() as cursor, db.connection.wrap_database_errors:
        if db.connection.vendor == "sqlite":
            places = ", ".join(["%s"] * len(fields + rest))
            stored = [(*map(as_in_sqlite, row), *defaults) for row in rows]
            cursor.executemany(f"insert into {into} values ({places})", stored)
            return
        with cursor.copy(f"copy {into} from stdin") as copy:
            for row in rows:
                copy.write_row(row + defaults)


def as_in_sqlite(value: Any) -> Any:
    if isinstance(value, datetime):
        return db.connection.ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, UUID) else value


class Among(In):
    """`__in` for hundreds of plain values, which PostgreSQL takes faster as one array."""

    def __init__(self, field: str, values: Iterable[Any]) -> None:
        super().__init__(F(field), list(values))

    def get_prep_lookup(self) -> Any:
        return self.rhs

    def get_source_expressions(self) -> list[Any]:
        return [self.lhs]

    def set_source_expressions(self, expressions: Sequence[Any]) -> None:
        [self.lhs] = expressions

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        if not self.rhs:
            raise EmptyResultSet
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = any(%s)", [*parameters, self.rhs]
