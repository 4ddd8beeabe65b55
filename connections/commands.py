"""What the commands share: a prepared database, and a choice of connections by name."""

import logging
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from django import db
from django.core.management.base import BaseCommand, CommandError

from connections import file, startup
from connections.clients.errors import Failure, RemoteError
from connections.models import Connection

log = logging.getLogger(__name__)


def chosen(names: Sequence[str]) -> list[Connection]:
    """Prepare the database and give the named connections; all of them, if none is named."""
    if unknown := [name for name in names if name not in file.configs()]:
        raise CommandError(
            f"No connection is named {', '.join(unknown)}. "
            f"The file has: {', '.join(file.configs())}."
        )
    startup.prepare()
    return list(Connection.objects.filter(name__in=names or list(file.configs())))


class ConnectionsCommand(BaseCommand):
    """Takes each connection in turn. One that fails does not stop the rest."""

    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="NAME", help="default: every connection")

    def handle(self, *args: Any, names: list[str], **options: Any) -> None:
        failed = []
        for connection in chosen(names):
            try:
                succeeded = self.handle_connection(connection, **options)
            except (CommandError, db.Error, BrokenPipeError):
                raise
            except Exception as error:
                trace = None if isinstance(error, RemoteError) else error
                log.error("%s: %s", connection, Failure.of(error).reason, exc_info=trace)
                succeeded = False
            if not succeeded:
                failed.append(connection.name)
        if failed:
            raise CommandError(f"Not everything succeeded for: {', '.join(failed)}.")

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        raise NotImplementedError
