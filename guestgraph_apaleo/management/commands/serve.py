from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from guestgraph_apaleo.serving.supervisor import serve


class Command(BaseCommand):
    help = "Check the configuration, migrate, and run the web server and the workers."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--only", choices=["web", "workers"], help="run one half")
        # `cli` acts on this one, before the settings are read.
        parser.add_argument(
            "--local",
            action="store_true",
            help="fill in the required variables for this machine, with connections.local.yaml",
        )

    def handle(self, *args: Any, only: str | None, **options: Any) -> None:
        serve(web=only != "workers", workers=only != "web")
