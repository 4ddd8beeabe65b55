from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.activity import BY_COMMAND
from connections.clients.errors import KeyInDoubt
from connections.commands import chosen, stored
from connections.pause import resume


class Command(BaseCommand):
    help = "Let a paused connection work again. A new one then syncs, which cannot be undone."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "--share-tenant",
            action="store_true",
            help="confirm an engine key that another connection has used",
        )

    def handle(self, *args: Any, name: str, share_tenant: bool, **options: Any) -> None:
        connection = stored(name)
        if not connection.paused_at:
            self.stdout.write(f"{name}: it was not paused.")
            return

        # The operator means the key in their file, which the service may not have read yet.
        if connection.questioned_key_hash:
            connection = chosen(name)
        try:
            resume(connection, BY_COMMAND, share_tenant)
        except KeyInDoubt as error:
            raise CommandError(f"{name}: {error}. `preflight {name}` names the other.") from None

        self.stdout.write(f"{name}: resumed.")
        if not connection.sync_state.has_records:
            self.stdout.write(
                f"What it now sends to the engine cannot be undone; `pause {name}` stops it."
            )
