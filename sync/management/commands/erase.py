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
        connection = chosen(name)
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
            listed_ids = {record.source_record_id for record in guest.records}
            sent_meanwhile = []
            for record in erased.records:
                if record.source_record_id not in listed_ids:
                    sent_meanwhile.append(record)
            if sent_meanwhile:
                self.stdout.write(f"{name}: and these of the guest's, which were sent meanwhile:")
                self.show(connection, sent_meanwhile)
        except (RemoteError, Stopped) as error:
            raise CommandError(f"{name}: {error}.") from None
        self.stdout.write(
            f"{name}: erased, and {released:,} held ids released. Now have the engine's "
            "administrator delete the guest's records."
        )

    def show(self, connection: Connection, records: list[Found]) -> None:
        keys = {record.key for record in records}
        own_keys = ApaleoObject.objects.named(connection, keys).as_keys()
        for record in records:
            line = f"  {record.source_record_id}  {record.key}  {record.slot}"
            if record.key not in own_keys:
                line += "  (another connection's; erase it there too)"
            self.stdout.write(line)
