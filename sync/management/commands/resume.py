from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from connections.activity import BY_COMMAND
from connections.commands import stored
from connections.pause import resume


class Command(BaseCommand):
    help = "Let a paused connection work again. A new one then syncs, which cannot be undone."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        connection = stored(name)
        if not connection.paused_at:
            self.stdout.write(f"{name}: it was not paused.")
            return

        has_shared_key = bool(connection.questioned_key_hash)
        resume(connection, BY_COMMAND)
        self.stdout.write(f"{name}: resumed.")
        if has_shared_key:
            self.stdout.write(
                "It has the same engineApiKey as another connection, and fills that tenant."
            )
        if has_shared_key or not connection.sync_state.has_records:
            self.stdout.write(
                "What its first full sync sends to the engine cannot be undone; "
                f"`pause {name}` stops it."
            )
