from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.access import Clients
from connections.activity import BY_COMMAND
from connections.clients.errors import RemoteError, Stopped
from connections.clients.retry import BRIEFLY
from connections.commands import chosen, confirm
from sync.erasure.erase import erase
from sync.erasure.find import find


class Command(BaseCommand):
    help = "List a guest's records, release their held ids, and never send them again."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("guest_id", metavar="GUEST_ID")
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, name: str, guest_id: str, yes: bool, **options: Any) -> None:
        [connection] = chosen([name])
        clients = Clients.unchecked(connection, BRIEFLY)
        try:
            guest = find(clients, guest_id)
            self.stdout.write(f"{name}: the guest {guest.guest_id} has these source records:")
            for one in guest.records:
                self.stdout.write(f"  {one.source_record_id}  {one.key}  {one.slot}")
            if not yes:
                effect = f"{name} will never send this person from these objects again."
                confirm(self.stdout, name, effect)
            released = erase(clients, guest, BY_COMMAND)
        except (RemoteError, Stopped) as error:
            raise CommandError(f"{name}: {error}. Nothing was erased.") from None
        self.stdout.write(
            f"{name}: erased, and {released:,} held ids released. Now have the engine's "
            "administrator delete the records above."
        )
