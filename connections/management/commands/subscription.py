from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections import activity, subscriptions
from connections.clients.errors import RemoteError, Stopped
from connections.commands import chosen


class Command(BaseCommand):
    help = "Remove a connection's webhook subscription from Apaleo, or restore it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["remove", "restore"])
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        connection = chosen(name)
        try:
            if action == "restore":
                subscriptions.restore(connection)
                outcome = "the subscription is active"
            elif endpoint := subscriptions.remove(connection)[1]:
                outcome = f"removed the subscription to {endpoint}"
            else:
                outcome = "there was no subscription, and none will be made until you restore it"
        except (RemoteError, Stopped) as error:
            raise CommandError(f"{name}: {error}") from None
        activity.record(name, activity.BY_COMMAND, f"{action}d the subscription")
        self.stdout.write(f"{name}: {outcome}.")
