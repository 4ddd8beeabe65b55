from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.template.defaultfilters import pluralize

from connections.activity import BY_COMMAND
from connections.clients.errors import RemoteError, Stopped
from connections.commands import chosen, confirm
from connections.keys import other_users
from sync.models import HeldGuestId
from sync.tenant.refill import refill


class Command(BaseCommand):
    help = (
        "Forget what a connection has sent, and send its whole Apaleo account to the tenant of "
        "its engineApiKey. Use it when that tenant is new or was emptied. It cannot be undone."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the connection")
        parser.add_argument("--yes", action="store_true", help="do not ask for confirmation")

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        connection = chosen(name)
        if not yes:
            config = connection.config
            held = HeldGuestId.objects.filter(connection=connection).count()
            effect = (
                f"This deletes the {held:,} stored guest id{pluralize(held)} of {name}, and your "
                f"decisions on splits. Everyone in the Apaleo account {config.apaleo_account} is "
                f"then sent to the tenant of its engineApiKey at {config.engine_base_url}. That "
                "cannot be undone."
            )
            if others := ", ".join(other_users(connection)):
                effect += (
                    f" The same engineApiKey is used by {others}, so their guests and those of "
                    f"{name} go into one tenant. If that is not meant, correct the key first."
                )
            confirm(self.stdout, name, effect)

        try:
            refill(connection, BY_COMMAND)
        except (RemoteError, Stopped) as error:
            raise CommandError(
                f"{name}: {error}. Nothing was changed. Mend that, and run `refill {name}` again."
            ) from None
        if connection.questioned_key_hash:
            self.stdout.write(
                f"{name}: it is paused, because another connection has used its engineApiKey. "
                f"If that is meant, `resume {name}` starts the refill's sync."
            )
            return
        self.stdout.write(
            f"{name}: the connection starts afresh, and will send what the tenant lacks. "
            f"A running `serve` starts on that now; without one, run `full_sync {name}`."
        )
