import json
from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.timesince import timesince
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from connections import startup
from connections.config import configs
from connections.models import LEFT_SUBSCRIBED, Connection
from guestgraph_apaleo.api import serializers
from guestgraph_apaleo.monitoring.status import FAILING, ConnectionStatus, statuses
from sync.management.progress import describe
from sync.models.state import older

COLOURS = {"OK": "green", "WARNING": "yellow", "FAILING": "red"}
HEADINGS = [
    "Connection",
    "Health",
    "Webhook",
    "Changes waiting",
    "To retry",
    "Splits to decide",
    "Last activity",
]


class Command(BaseCommand):
    help = "Show how each connection is doing, with the cause and the next step for any problem."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--json", action="store_true", help="print the JSON that the API's /status gives"
        )
        parser.add_argument(
            "--check",
            action="store_true",
            help="for monitoring: exit with 1 if any connection is FAILING",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        # A fault in the connections file is reported before the database is touched.
        configs()
        startup.migrate(only_if_new=True)

        current = statuses()
        if options["json"]:
            body = serializers.Status(serializers.fleet(current)).data
            self.stdout.write(json.dumps(body, indent=2))
        else:
            self.show(current)

        failing = [status.connection.name for status in current if status.health.state == FAILING]
        if options["check"] and failing:
            raise CommandError(f"FAILING: {', '.join(failing)}. The output gives the causes.")

    def show(self, current: list[ConnectionStatus]) -> None:
        table = Table(*HEADINGS, box=box.SIMPLE_HEAD, show_edge=False)
        for status in current:
            active = "never"
            if active_at := status.sync.last_activity_at:
                is_recent = not older(active_at, timedelta(minutes=1))
                active = "just now" if is_recent else f"{timesince(active_at, depth=1)} ago"
            table.add_row(
                Text(status.connection.name),
                Text(status.health.state, COLOURS[status.health.state]),
                status.connection.subscription.state,
                f"{status.pending:,}",
                f"{status.awaiting_retry:,}",
                f"{status.splits:,}",
                active,
            )

        console = Console(width=300, highlight=False)
        with console.capture() as shown:
            console.print(table)
        self.stdout.write(shown.get())

        for status in current:
            for reason in status.health.reasons:
                self.stdout.write(f"{status.connection}: {reason}")
            for run in status.open_runs:
                progress = describe(run.done, run.total, run.speed)
                line = f"A {run.get_kind_display()} is in progress. Read so far: {progress}."
                if run.waits_for:
                    line += f" {run.waits_for}."
                self.stdout.write(f"{status.connection}: {line}")
        for connection in Connection.objects.left_subscribed():
            self.stdout.write(f"{connection}: {LEFT_SUBSCRIBED}")
