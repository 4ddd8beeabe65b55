from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from connections.activity import BY_COMMAND
from connections.commands import stored
from connections.pause import resume


class Command(BaseCommand):
    help = "Let a paused connection work again."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        connection = stored(name)
        outcome = "resumed" if connection.paused_at else "it was not paused"
        resume(connection, BY_COMMAND)
        self.stdout.write(f"{name}: {outcome}.")
