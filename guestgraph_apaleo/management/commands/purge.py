from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.commands import confirm, stored
from connections.config import configs, loaded
from connections.models import Connection, Instance
from guestgraph_apaleo.tasks import purge


class Command(BaseCommand):
    help = "Delete the rows of a connection that has left the connections file."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--yes", action="store_true", help="do not ask first")
        parser.add_argument(
            "--leave-subscription", action="store_true", help="although Apaleo may still hold it"
        )

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        if name in configs():
            raise CommandError(f"{name} is still in the connections file. Take it out first.")

        connection = stored(name)
        if Instance.objects.running().exclude(fingerprint=loaded().fingerprint).exists():
            raise CommandError(
                f"An instance runs another file, which may have {name}. Run `reload`."
            )

        is_subscribed = Connection.objects.left_subscribed().filter(name=name).exists()
        if is_subscribed and not options["leave_subscription"]:
            raise CommandError(
                f"Apaleo may still hold the subscription of {name}. Put {name} back in the file "
                f"and run `subscription remove {name}`. If that cannot be done, or it was removed "
                "in Apaleo, add --leave-subscription."
            )

        if not yes:
            effect = f"This deletes the held guest ids, deliveries and runs of {name} for good."
            confirm(self.stdout, name, effect)

        deleted = purge(connection)
        self.stdout.write(f"{name}: deleted {deleted:,} rows.")
