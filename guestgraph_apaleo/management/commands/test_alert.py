from typing import Any

from django.core.management.base import BaseCommand, CommandError

from connections import startup
from connections.activity import BY_COMMAND
from guestgraph_apaleo.monitoring.channels import send_test


class Command(BaseCommand):
    help = "Send a test message to each channel in CONNECTOR_ALERT_URLS."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.migrate()
        outcomes = send_test(BY_COMMAND)
        for outcome in outcomes:
            result = "worked" if outcome.worked else f"failed: {outcome.failure}"
            self.stdout.write(f"Channel {outcome.position} ({outcome.scheme}): {result}")

        if not outcomes:
            raise CommandError("There is no channel. Set CONNECTOR_ALERT_URLS.")
        if not all(outcome.worked for outcome in outcomes):
            raise CommandError(
                "Not every channel took the message. Check each failed one's URL, and that this "
                "machine can reach it."
            )
