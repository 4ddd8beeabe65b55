from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections import startup
from connections.commands import confirm
from connections.config import configs
from connections.models import Connection
from guestgraph_apaleo.tasks import purge


class Command(BaseCommand):
    help = "Delete the rows of a connection that has left the connections file."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        if name in configs():
            raise CommandError(f"{name} is still in the connections file. Take it out first.")
        startup.migrate()
        connection = Connection.objects.filter(name=name).first()
        if connection is None:
            raise CommandError(f"The database has no connection named {name}.")
        if connection.subscription.hook_ids:
            self.stdout.write(
                f"Apaleo may still hold its subscription. To remove that, put {name} back in the "
                f"file and run `subscription remove {name}` before you purge."
            )
        if not yes:
            effect = f"This deletes the held guest ids, deliveries and runs of {name} for good."
            confirm(self.stdout, name, effect)
        self.stdout.write(f"{name}: deleted {purge(connection):,} rows.")
