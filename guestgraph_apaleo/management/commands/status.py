import json
from argparse import ArgumentParser
from datetime import datetime, timedelta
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
from guestgraph_apaleo.monitoring.health import FAILING
from guestgraph_apaleo.monitoring.status import ConnectionStatus, statuses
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
            table.add_row(*cells(status))

        console = Console(width=300)
        with console.capture() as shown:
            console.print(table)
        self.stdout.write(shown.get())

        for status in current:
            for note in notes(status):
                self.stdout.write(f"{status.connection}: {note}")
        for connection in Connection.objects.left_subscribed():
            self.stdout.write(f"{connection}: {LEFT_SUBSCRIBED}")


def ago(at: datetime) -> str:
    if not older(at, timedelta(minutes=1)):
        return "just now"
    return f"{timesince(at, depth=1)} ago"


def cells(status: ConnectionStatus) -> list[Text]:
    connection = status.connection
    active_at = status.sync.last_activity_at
    return [
        Text(connection.name),
        Text(status.health.state, COLOURS[status.health.state]),
        Text(connection.subscription.state),
        Text(f"{status.pending:,}"),
        Text(f"{status.awaiting_retry:,}"),
        Text(f"{status.splits:,}"),
        Text(ago(active_at) if active_at else "never"),
    ]


def notes(status: ConnectionStatus) -> list[str]:
    lines = list(status.health.reasons)
    for run in status.open_runs:
        progress = describe(run.done, run.total, run.speed)
        line = f"A {run.get_kind_display()} is in progress. Read so far: {progress}."
        if run.waits_for:
            line += f" {run.waits_for}."
        lines.append(line)
    return lines
