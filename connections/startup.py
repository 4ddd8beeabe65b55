"""Makes the database ready for use: its schema, its tables and a row for each connection."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import transaction
from django.db.migrations.executor import MigrationExecutor

from connections import signals
from connections.config import configs
from connections.models import Connection, Subscription


def prepare() -> None:
    names = list(configs())
    migrate()
    enrol(names)


def migrate() -> None:
    with one_at_a_time():
        executor = MigrationExecutor(db.connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Instances that start together queue here, so that only the first one migrates."""
    with db.connection.cursor() as cursor:
        if db.connection.vendor == "sqlite":
            with Path(f"{db.connection.settings_dict['NAME']}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                cursor.execute("pragma journal_mode = wal").fetchone()
                yield
            return
        schema = settings.DATABASE_SCHEMA
        cursor.execute("select has_schema_privilege(current_schema(), 'create'), current_user")
        writable, role = cursor.fetchone()
        if not writable:
            raise ImproperlyConfigured(
                f"The schema {schema} is missing, or is not owned by the role {role}. As a "
                f"superuser, run: create role {role} login password '...'; "
                f"create schema {schema} authorization {role};"
            )
        cursor.execute("select pg_advisory_lock(%s)", [crc32(schema.encode())])
        try:
            yield
        finally:
            cursor.execute("select pg_advisory_unlock(%s)", [crc32(schema.encode())])


def enrol(names: Sequence[str]) -> None:
    """Write what the file says of these connections, where their rows differ."""
    rows = Connection.objects.in_bulk(names)
    for name in names:
        row, given = rows.get(name), Connection(name=name).as_configured()
        if row and all(getattr(row, field) == value for field, value in given.items()):
            continue
        with transaction.atomic():
            connection, _ = Connection.objects.update_or_create(name=name, defaults=given)
            Subscription.objects.get_or_create(connection=connection)
            signals.enrolled.send(Connection, connection=connection)
