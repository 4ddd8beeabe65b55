"""Makes the database ready for use: its schema, its tables and a row for each connection."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import transaction
from django.db.migrations.executor import MigrationExecutor
from django.dispatch import Signal

from connections import file
from connections.config import Config, digest
from connections.models import Connection, Subscription

NEVER_SYNCED = "the connection has never completed one"
PROPERTIES_CHANGED = "the property list changed"
# Sent with a new `connection`, for the apps above that keep a row beside it.
connection_added = Signal()


def prepare() -> None:
    configs = file.configs()
    migrate()
    for name, config in configs.items():
        enrol(name, config)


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


@transaction.atomic
def enrol(name: str, config: Config) -> None:
    given = {
        "tenant_label": config.tenant_label,
        "account": config.apaleo_account,
        "property_ids": list(config.apaleo_property_ids),
        "webhook_secret_hash": digest(config.webhook_secret),
    }
    first = given | {"synced_property_ids": given["property_ids"]}
    connection, added = Connection.objects.get_or_create(name=name, defaults=first)
    if added:
        Subscription.objects.create(connection=connection)
        connection_added.send(Connection, connection=connection)
        connection.owe_full_sync(NEVER_SYNCED)
    elif set(connection.property_ids) != set(config.apaleo_property_ids):
        connection.owe_full_sync(PROPERTIES_CHANGED)
    connection.store(**given)
