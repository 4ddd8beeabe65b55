"""Makes the database ready for use: its tables, and a row for each connection."""

from collections.abc import Sequence
from typing import Any

from django import db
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


def migrate(only_if_new: bool = False) -> None:
    """A command that only looks leaves an older database alone, since it may be in use."""
    backend: Any = db.connection
    with backend.migrating():
        executor = MigrationExecutor(db.connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if only_if_new and executor.loader.applied_migrations:
            raise ImproperlyConfigured(
                "The database is that of an earlier version, and this command changes nothing. "
                "Stop the old service and start `serve`, which migrates it."
            )
        call_command("migrate", verbosity=0, skip_checks=True)


def enrol(names: Sequence[str]) -> None:
    """Write what the file says of these connections, where their rows differ."""
    rows = Connection.objects.in_bulk(names)
    for name in names:
        row, given = rows.get(name), Connection(name=name).as_configured()
        if row and all(getattr(row, field) == value for field, value in given.items()):
            continue
        with transaction.atomic():
            connection, added = Connection.objects.get_or_create(name=name, defaults=given)
            if not added:
                # `update_or_create` would lock the row against each delivery that refers to it.
                connection.store(**given)
            Subscription.objects.get_or_create(connection=connection)
            signals.enrolled.send(Connection, connection=connection)
