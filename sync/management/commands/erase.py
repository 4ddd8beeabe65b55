import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.template.defaultfilters import pluralize

from connections.access import Clients
from connections.activity import BY_COMMAND
from connections.clients.errors import RemoteError, Stopped
from connections.clients.retry import BRIEFLY
from connections.commands import chosen, confirm
from connections.models import Connection
from sync.erasure import list_file, script
from sync.erasure.erase import erase, find_erasable
from sync.erasure.find import Found, GuestRecords
from sync.erasure.list_file import BadList, Row, Whose
from sync.erasure.put_back import guests_on, put_back
from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.models.objects import any_of


class Command(BaseCommand):
    help = "List a guest's records and never send them again, or put kept lists back."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("guest_id", nargs="?", metavar="GUEST_ID")
        parser.add_argument(
            "--save-list",
            type=Path,
            metavar="FILE",
            help="save the guest's list as a new CSV file, and the engine's SQL script beside it",
        )
        parser.add_argument(
            "--put-back",
            type=Path,
            nargs="+",
            action="extend",
            metavar="FILE",
            help="after a restore: erase the people on these kept lists again",
        )
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, name: str, guest_id: str, yes: bool, **options: Any) -> None:
        kept_lists = options["put_back"]
        save_as = options["save_list"]
        if bool(guest_id) == bool(kept_lists):
            raise CommandError("Give either a guest id, or --put-back with the kept lists.")
        if save_as and not save_as.name:
            raise CommandError("--save-list needs the name of a file.")
        if kept_lists and save_as:
            raise CommandError("--save-list needs a guest id, and does not go with --put-back.")

        clients = Clients.unchecked(chosen(name), BRIEFLY)
        if kept_lists:
            self.put_lists_back(clients, kept_lists, yes)
            return
        try:
            self.erase_guest(clients, guest_id, save_as, yes)
        except (RemoteError, Stopped) as error:
            raise CommandError(f"{name}: {error}.") from None

    def erase_guest(self, clients: Clients, guest_id: str, path: Path | None, yes: bool) -> None:
        connection = clients.connection
        name = connection.name
        guest = find_erasable(clients, guest_id)
        self.show(connection, f"the guest {guest.guest_id} has these records", guest.records)
        heading = "these records are other people's, but hold one of the guest's contacts"
        self.show(connection, heading, guest.others)
        if not yes:
            effect = f"{name} will never again send this person from these stays."
            confirm(self.stdout, name, effect)

        # Saved first, so that a file that cannot be written stops the erasure.
        if path:
            create_files(path, script_beside(path))
            save_list(connection, guest, path)
        try:
            erased, released = erase(clients, guest.guest_id, BY_COMMAND)
        except (RemoteError, Stopped):
            # Left among the kept lists, it would erase the person at the next restore.
            if path:
                path.unlink()
                script_beside(path).unlink()
            raise

        listed_ids = {record.source_record_id for record in guest.records}
        sent_meanwhile = [one for one in erased.records if one.source_record_id not in listed_ids]
        self.show(connection, "these records of the guest were sent meanwhile", sent_meanwhile)
        heading = "these were waiting to be sent, and now go without the guest"
        self.show(connection, heading, erased.unsent)

        self.stdout.write(f"{name}: the guest is erased, and {as_released(released)}.")
        if path:
            save_list(connection, erased, path)
            self.stdout.write(f'The list is in "{path}". Keep it: you need it after a restore.')
            self.stdout.write(f'Have the engine\'s administrator run "{script_beside(path)}".')
            return
        self.stdout.write("Have the engine's administrator run this script:\n\n")
        self.stdout.write(script.as_text(erased.records, erased.others))
        self.stdout.write(
            "\nTo have it as a file, use the console, or run this again with --save-list FILE. "
            "Either also gives the guest's list. Keep that: you need it after a restore."
        )

    def put_lists_back(self, clients: Clients, paths: list[Path], yes: bool) -> None:
        name = clients.connection.name
        guests_by_path = {}
        for path in paths:
            try:
                guests_by_path[path] = guests_on(list_file.read(path), clients.connection)
            except BadList as fault:
                raise CommandError(f'Cannot use "{path}": {fault}. Nothing was changed.') from None

        if not any(guests_by_path.values()):
            raise CommandError(
                f"{name}: no OWN row of these lists has {name} in the column `connection`. "
                "Nothing was changed."
            )
        if not yes:
            effect = f"{name} will never again send the people on these lists from those stays."
            confirm(self.stdout, name, effect)

        for path, guests in guests_by_path.items():
            if not guests:
                self.stdout.write(f'{name}: "{path}" has no record of this connection.')
            try:
                for records in guests:
                    self.put_guest_back(clients, path, records)
            except (RemoteError, Stopped) as error:
                raise CommandError(
                    f'{name}: {error}. "{path}" and the lists after it are not back yet. '
                    "Keep the connection paused, and run this again."
                ) from None
        self.stdout.write(f"{name}: the lists are back.")

    def put_guest_back(self, clients: Clients, path: Path, records: list[Found]) -> None:
        connection = clients.connection
        outcome = put_back(clients, records, BY_COMMAND)
        released = as_released(outcome.released)
        self.stdout.write(f'{connection}: the guest in "{path}" is erased, and {released}.')

        if outcome.unrecognised:
            self.stdout.write(
                f"{connection}: these have changed since the list was made, so only people "
                "who were sent from them before will be sent:"
            )
        for key in outcome.unrecognised:
            self.stdout.write(f"  {key}")

        if outcome.in_engine:
            self.stdout.write(f"{connection}: have the engine's administrator delete these:")
            for record in outcome.in_engine:
                self.stdout.write(as_line(record))
            self.stdout.write(f"This script does that:\n\n{script.as_text(outcome.in_engine)}")

    def show(self, connection: Connection, heading: str, records: list[Found]) -> None:
        if records:
            self.stdout.write(f"{connection}: {heading}:")
        sender_by_key = senders(connection, records)
        for record in records:
            line = as_line(record)
            if record.source_record_id and sender_by_key.get(record.key) != connection.name:
                line += "  (sent by another connection; erase the guest there too)"
            self.stdout.write(line)


def as_line(record: Found) -> str:
    return f"  {record.source_record_id}  {record.key}  {record.slot}"


def as_released(count: int) -> str:
    return f"taken off {count:,} place{pluralize(count)} on reservations and bookings"


def senders(connection: Connection, records: list[Found]) -> dict[Key, str]:
    """The name of the connection that sent each object. This one goes before the others."""
    sender_by_key = {}
    keys = {record.key for record in records}
    for row in ApaleoObject.objects.filter(any_of(keys)).ever_sent():
        if row.key not in sender_by_key or row.connection_id == connection.name:
            sender_by_key[row.key] = row.connection_id
    return sender_by_key


def script_beside(list_path: Path) -> Path:
    return list_path.with_suffix(".sql")


def create_files(*paths: Path) -> None:
    """All of them or none. A file that exists is never replaced."""
    for count, path in enumerate(paths):
        try:
            path.touch(exist_ok=False)
        except OSError as fault:
            for created in paths[:count]:
                created.unlink()
            raise cannot_write(path, fault) from None


def save_list(connection: Connection, guest: GuestRecords, path: Path) -> None:
    sender_by_key = senders(connection, guest.records + guest.others)
    rows = [Row(Whose.OWN, record, connection.name) for record in guest.unsent]
    for whose, records in ((Whose.OWN, guest.records), (Whose.ANOTHER_PERSON, guest.others)):
        for record in sorted(records, key=lambda record: record.version, reverse=True):
            rows.append(Row(whose, record, sender_by_key.get(record.key, "")))

    try:
        path.write_text(list_file.as_text(rows), encoding="utf-8", newline="")
        script_beside(path).write_text(script.as_text(guest.records, guest.others))
    except OSError as fault:
        raise cannot_write(path, fault) from None


def cannot_write(path: Path, fault: OSError) -> CommandError:
    return CommandError(
        f'Cannot write "{path}": {fault.strerror}. Name a new file in a folder that the user '
        f"{os.getuid()} may write to, and run this again."
    )
