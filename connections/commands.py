"""What the commands share: a prepared database, and a choice of connections by name."""

import logging
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any

from django import db
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError, OutputWrapper

from connections import startup
from connections.clients.errors import Failure, RemoteError, Stopped
from connections.config import configs
from connections.models import Connection

log = logging.getLogger(__name__)


def chosen(names: Sequence[str], only_looks: bool = False) -> list[Connection]:
    """Prepare the database and give the named connections; all of them, if none is named."""
    if unknown := [name for name in names if name not in configs()]:
        raise CommandError(
            f"No connection is named {', '.join(unknown)}. The file has: {', '.join(configs())}."
        )
    names = sorted(set(names or configs()))
    if only_looks:
        # The file may be a draft, which must not reach the rows of a running service.
        return [Connection(name=name) for name in names]
    startup.migrate()
    startup.enrol(names)
    return list(Connection.objects.filter(name__in=names))


def stored(name: str) -> Connection:
    """For a command that needs only the rows, also those of a connection that has left the file."""
    startup.migrate()
    if connection := Connection.objects.filter(name=name).first():
        return connection
    raise CommandError(f"The database has no connection named {name}.")


def confirm(out: OutputWrapper, name: str, effect: str) -> None:
    out.write(f"{effect} Type {name} to go on:")
    out.flush()
    if sys.stdin.readline().strip() != name:
        raise CommandError("That is not its name. Nothing was changed.")


class ConnectionsCommand(BaseCommand):
    """Takes each connection in turn. One that fails does not stop the rest."""

    requires_system_checks = []
    only_looks = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="NAME", help="default: every connection")

    def handle(self, *args: Any, names: list[str], **options: Any) -> None:
        failed = []
        for connection in chosen(names, self.only_looks):
            try:
                succeeded = self.handle_connection(connection, **options)
            except (CommandError, ImproperlyConfigured, db.Error, BrokenPipeError):
                raise
            except Exception as error:
                trace = None if isinstance(error, RemoteError | Stopped) else error
                log.error("%s: %s", connection, Failure.of(error).reason, exc_info=trace)
                succeeded = False
            if not succeeded:
                failed.append(connection.name)
        if failed:
            raise CommandError(f"Not everything succeeded for: {', '.join(failed)}.")

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        raise NotImplementedError
