import os
import secrets
import shutil
from argparse import ArgumentParser
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.activity import BY_COMMAND
from connections.commands import stored
from sync.guest_ids.export import FORMATS, Export


class Command(BaseCommand):
    help = "Write every guest id, and tell the cursor from which the feed goes on."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--format", choices=list(FORMATS), default="csv")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, name: str, output: Path | None, **options: Any) -> None:
        export = Export(stored(name), options["format"], BY_COMMAND)
        cursor_note = f"{name}: follow the changes from the cursor {export.cursor}"
        if output is None:
            for text in export:
                self.stdout.write(text, ending="")
            self.stderr.write(cursor_note, style_func=str)
            return

        try:
            if output.exists() and not output.is_file():
                # A pipe or a device must stay what it is.
                with output.open("w", encoding="utf-8", newline="") as file:
                    file.writelines(export)
            else:
                replace_whole(Path(os.path.realpath(output)), export)
        except OSError as fault:
            raise CommandError(f'Cannot write "{output}": {fault.strerror}.') from None
        self.stdout.write(cursor_note)


def replace_whole(target: Path, pieces: Iterable[str]) -> None:
    """Writes under another name until the file is whole, so that nobody reads half of it."""
    draft = target.with_name(f"{target.name}.{secrets.token_hex(4)}.part")
    is_new = not os.path.lexists(target)
    draft.touch(mode=0o666 if is_new else 0o600, exist_ok=False)
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file)

        if not is_new:
            # The group first: any of its members may set it, but only root may set the owner.
            status = target.stat()
            with suppress(PermissionError):
                os.chown(draft, -1, status.st_gid)
                os.chown(draft, status.st_uid, -1)
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
