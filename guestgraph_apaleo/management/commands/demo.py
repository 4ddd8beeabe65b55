from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from guestgraph_apaleo.sandbox.demo import Demo


class Command(BaseCommand):
    help = "Try the connector on two made-up hotel groups. It needs no account and keeps nothing."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port",
            type=int,
            default=8081,
            help="the console's port; a free one is taken if it is busy",
        )
        parser.add_argument(
            "--sync-only",
            action="store_true",
            help="sync, show the result and stop, with no console",
        )

    def handle(self, *args: Any, port: int, sync_only: bool, **options: Any) -> None:
        with Demo(port) as demo:
            demo.sync_twice()
            if not sync_only:
                demo.go_live()
