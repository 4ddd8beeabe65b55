from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.access import Clients
from connections.activity import BY_COMMAND
from connections.clients.errors import RemoteError, Stopped
from connections.clients.retry import BRIEFLY
from connections.commands import chosen, confirm
from connections.models import Connection
from sync.erasure.erase import erase, find_erasable
from sync.erasure.find import Found
from sync.models import ApaleoObject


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
            guest = find_erasable(clients, guest_id)
            self.stdout.write(f"{name}: the guest {guest.guest_id} has these source records:")
            self.show(connection, guest.records)
            if guest.others:
                self.stdout.write(
                    f"{name}: these are other people's, but hold one of the guest's contacts:"
                )
                self.show(connection, guest.others)
            if not yes:
                effect = f"{name} will never send this person from these objects again."
                confirm(self.stdout, name, effect)

            erased, released = erase(clients, guest.guest_id, BY_COMMAND)
            listed = {found.source_record_id for found in guest.records}
            if sent_meanwhile := [r for r in erased.records if r.source_record_id not in listed]:
                self.stdout.write(f"{name}: and these of the guest's, which were sent meanwhile:")
                self.show(connection, sent_meanwhile)
        except (RemoteError, Stopped) as error:
            raise CommandError(f"{name}: {error}.") from None
        self.stdout.write(
            f"{name}: erased, and {released:,} held ids released. Now have the engine's "
            "administrator delete the guest's records."
        )

    def show(self, connection: Connection, records: list[Found]) -> None:
        own = ApaleoObject.objects.named(connection, {one.key for one in records}).as_keys()
        for one in records:
            whose = "" if one.key in own else "  (another connection's; erase it there too)"
            self.stdout.write(f"  {one.source_record_id}  {one.key}  {one.slot}{whose}")
