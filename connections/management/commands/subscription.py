from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections import activity, subscriptions
from connections.clients.errors import RemoteError, Stopped
from connections.commands import chosen


class Command(BaseCommand):
    help = (
        "Remove or restore the webhook subscription, by which Apaleo tells the connector of each "
        "change. A removal lasts until you restore it, or the web server next starts."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["remove", "restore"], help="what to do with it")
        parser.add_argument("name", metavar="NAME", help="the connection")

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        connection = chosen(name)
        try:
            if action == "restore":
                subscriptions.restore(connection)
                outcome = "the subscription is active, so Apaleo reports each change"
            elif endpoint := subscriptions.remove(connection)[1]:
                outcome = f"Apaleo no longer reports changes to {endpoint}"
            else:
                outcome = (
                    "there was no subscription. None is made until you restore it, "
                    "or the web server next starts"
                )
        except (RemoteError, Stopped) as error:
            raise CommandError(
                f"{name}: {error}. Mend that, and run `subscription {action} {name}` again."
            ) from None
        activity.record(name, activity.BY_COMMAND, f"{action}d the subscription")
        self.stdout.write(f"{name}: {outcome}.")
