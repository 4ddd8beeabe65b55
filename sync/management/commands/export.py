from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections.activity import BY_COMMAND
from connections.commands import stored
from sync.guest_ids.export import FORMATS, Export


class Command(BaseCommand):
    help = "Write every held guest id, and tell the cursor from which the feed goes on."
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
        # Under another name until it is whole, so that no reader takes half an export.
        draft = output.with_name(f"{output.name}.part")
        try:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(export)
            draft.replace(output)
        except OSError as fault:
            raise CommandError(f'Cannot write "{output}": {fault.strerror}.') from None
        finally:
            draft.unlink(missing_ok=True)
        self.stdout.write(cursor_note)
