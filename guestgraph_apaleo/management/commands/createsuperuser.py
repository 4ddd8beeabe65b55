from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from connections import startup


class Command(createsuperuser.Command):
    help = "Make an account for the console that may do everything, such as add other users."
    requires_migrations_checks = False
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.migrate()
        super().handle(*args, **options)
