from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections import startup
from connections.activity import BY_COMMAND
from connections.models import Connection
from guestgraph_apaleo.reload import reload


class Command(BaseCommand):
    help = "Have every running instance read its connections file again."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.migrate()
        instances = reload(BY_COMMAND)
        for instance in instances:
            self.stdout.write(f"{instance}: {instance.outcome}")
        for connection in Connection.objects.exclude(questioned_key_hash=""):
            self.stdout.write(
                f"{connection}: it is paused, because it came with another connection's "
                f"engineApiKey. Check the key with `preflight {connection}` before you resume it."
            )

        if not instances:
            raise CommandError("No instance is running on this database.")
        if not all(instance.has_reloaded for instance in instances):
            raise CommandError("Not every instance has reloaded. Those go on as before.")
        if len({instance.fingerprint for instance in instances}) > 1:
            raise CommandError("The instances run different files. Copy it to each, and reload.")
