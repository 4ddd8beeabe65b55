from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.commands import confirm, stored
from connections.config import configs, loaded
from connections.models import Connection, Instance
from guestgraph_apaleo.tasks import purge


class Command(BaseCommand):
    help = (
        "Delete what the connector has stored about a connection that is no longer in the "
        "connections file. What was sent stays in the engine."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the connection")
        parser.add_argument("--yes", action="store_true", help="do not ask for confirmation")
        parser.add_argument(
            "--leave-subscription",
            action="store_true",
            help="go ahead although Apaleo may still have its webhook subscription",
        )

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        if name in configs():
            raise CommandError(
                f"{name} is still in the connections file. Take it out, and run `reload` first."
            )

        connection = stored(name)
        if Instance.objects.running().exclude(fingerprint=loaded().fingerprint).exists():
            raise CommandError(
                f"A running connector has read another connections file, which may still have "
                f"{name}. Give every machine this file, and run `reload` first."
            )

        is_subscribed = Connection.objects.left_subscribed().filter(name=name).exists()
        if is_subscribed and not options["leave_subscription"]:
            raise CommandError(
                f"Apaleo may still hold the subscription of {name}. Put {name} back in the file "
                f"and run `subscription remove {name}`. If that cannot be done, or it was removed "
                "in Apaleo, add --leave-subscription."
            )

        if not yes:
            effect = (
                f"This deletes for good what the connector has stored about {name}: its guest ids, "
                "its list of erased people, and its history of changes and syncs. "
                "What was sent stays in the engine."
            )
            confirm(self.stdout, name, effect)

        deleted = purge(connection)
        self.stdout.write(f"{name}: deleted from the connector's database ({deleted:,} rows).")
