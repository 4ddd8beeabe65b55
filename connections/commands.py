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
from connections.clients.errors import EntryDiffers, Failure, RemoteError, Stopped
from connections.config import configs
from connections.models import Connection, Instance

log = logging.getLogger(__name__)


def names_in_file(names: Sequence[str]) -> list[str]:
    """The given names, or every connection's if there are none."""
    unknown = [name for name in names if name not in configs()]
    if unknown:
        raise CommandError(
            f"No connection is named {', '.join(unknown)}. The file has: {', '.join(configs())}."
        )
    return sorted(set(names or configs()))


def enrolled(name: str) -> Connection:
    """While an instance serves the connection, that decides its entry, and not the command."""
    if not Instance.objects.is_any_serving(name):
        startup.enrol([name])
    connection = Connection.objects.get(name=name)
    if not connection.has_current_entry:
        raise EntryDiffers
    return connection


def chosen(name: str) -> Connection:
    """For a command that acts on one connection of the file."""
    names_in_file([name])
    startup.migrate()
    try:
        return enrolled(name)
    except EntryDiffers as error:
        raise CommandError(f"{name}: {error}.") from None


def stored(name: str) -> Connection:
    """For a command that needs only the rows, also those of a connection that has left the file."""
    startup.migrate()
    connection = Connection.objects.filter(name=name).first()
    if connection is None:
        raise CommandError(f"The database has no connection named {name}.")
    return connection


def confirm(out: OutputWrapper, name: str, effect: str) -> None:
    out.write(f"{effect} Type {name} to go on:")
    out.flush()
    if sys.stdin.readline().strip() != name:
        raise CommandError("That is not its name. Nothing was changed.")


class ConnectionsCommand(BaseCommand):
    """Takes each connection in turn. One that fails does not stop the rest."""

    requires_system_checks = []
    only_looks = False
    """Such a command may be given a draft of the file, so it gets unsaved connections."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="NAME", help="default: every connection")

    def handle(self, *args: Any, names: list[str], **options: Any) -> None:
        names = names_in_file(names)
        if not self.only_looks:
            startup.migrate()

        failed = []
        for name in names:
            try:
                connection = Connection(name=name) if self.only_looks else enrolled(name)
                if self.handle_connection(connection, **options):
                    continue
            except (CommandError, ImproperlyConfigured, db.Error, BrokenPipeError):
                raise
            except (RemoteError, Stopped) as error:
                log.error("%s: %s", name, error)
            except Exception as error:
                log.exception("%s: %s", name, Failure.of(error).reason)
            failed.append(name)
        if failed:
            raise CommandError(f"Not everything succeeded for: {', '.join(failed)}.")

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        """Returns whether it succeeded."""
        raise NotImplementedError
