from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.activity import BY_COMMAND
from connections.clients.errors import RemoteError, Stopped
from connections.commands import chosen, confirm
from sync.models import HeldGuestId
from sync.tenant.refill import refill


class Command(BaseCommand):
    help = "Drop a connection's state, and request a full sync into the tenant that the file names."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        connection = chosen(name)
        if not yes:
            config = connection.config
            held = HeldGuestId.objects.filter(connection=connection)
            confirm(
                self.stdout,
                name,
                f"This drops the {held.count():,} held guest ids of {name}, with all decisions on "
                f"splits. The whole account {config.apaleo_account} then goes to the tenant of its "
                f"engineApiKey at {config.engine_base_url}, which cannot be undone.",
            )
        try:
            refill(connection, BY_COMMAND)
        except (RemoteError, Stopped) as error:
            raise CommandError(f"{name}: {error}. Nothing was dropped.") from None
        self.stdout.write(
            f"{name}: the state is dropped, and a full sync is requested. "
            f"`serve` runs it, or `full_sync {name}` does."
        )
