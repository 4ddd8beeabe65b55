from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections import startup
from connections.activity import BY_COMMAND
from connections.config import configs
from connections.config.entries import path_segment
from connections.models import Connection
from connections.pause import pause


class Command(BaseCommand):
    help = "Stop a connection's calls to Apaleo and the engine. Changes are kept for later."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="also one that is not in the file yet")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        try:
            path_segment(name)
        except ValueError as rule:
            raise CommandError(f"A connection's name must be {rule}.") from None

        startup.migrate()
        was_paused = Connection(name=name).is_paused_now()
        message = f"{name}: it was paused already." if was_paused else f"{name}: paused."
        if name not in configs():
            message += " It is not in the file; once added, it starts paused."
        pause(name, BY_COMMAND)
        self.stdout.write(message)
