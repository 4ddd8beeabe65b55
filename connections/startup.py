"""Makes the database ready for use: its tables, and a row for each connection."""

from collections.abc import Sequence
from typing import Any

from django import db
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import transaction
from django.db.migrations.executor import MigrationExecutor

from connections import signals
from connections.models import Connection, Subscription


def migrate(only_if_new: bool = False) -> None:
    """A command that only looks leaves an older database alone, since it may be in use."""
    backend: Any = db.connection
    with backend.migrating():
        executor = MigrationExecutor(db.connection)
        newest_migrations = executor.loader.graph.leaf_nodes()
        if not executor.migration_plan(newest_migrations):
            return
        if only_if_new and executor.loader.applied_migrations:
            raise ImproperlyConfigured(
                "The database is that of an earlier version, and this command changes nothing. "
                "Stop the old service and start `serve`, which migrates it."
            )
        call_command("migrate", verbosity=0, skip_checks=True)


def enrol(names: Sequence[str]) -> None:
    """Makes this process's entries the current ones of these connections.

    Only `serve` does this, or a command for a connection that no running instance serves.
    """
    rows = Connection.objects.in_bulk(names)
    for name in names:
        if name not in rows or not rows[name].has_current_entry:
            store_entry(name)


@transaction.atomic
def store_entry(name: str) -> None:
    values = Connection(name=name).as_configured()
    connection, is_new = Connection.objects.get_or_create(name=name, defaults=values)
    if not is_new:
        # `update_or_create` would lock the row against each delivery that refers to it.
        connection.store(**values)
    Subscription.objects.get_or_create(connection=connection)
    signals.enrolled.send(Connection, connection=connection)
