import time
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from connections import startup
from connections.access import Clients
from connections.clients.retry import PATIENTLY
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.management.progress import progress
from sync.submit.ready import make_ready
from sync.tenant import verify

CLASH = " (the engine keeps its first records of a version, so edit it in Apaleo)"


class Command(ConnectionsCommand):
    help = "Compare Apaleo with the engine's rosters and the held guest ids."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--sample", type=int, metavar="N", help="only N objects, at random")
        parser.add_argument("--repair", action="store_true", help="submit those that differ")

    def handle(self, *args: Any, **options: Any) -> None:
        self.only_looks = not options["repair"]
        super().handle(*args, **options)

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        size = options["sample"]
        if size is not None and size < 1:
            raise CommandError("--sample must be at least 1.")
        if options["repair"]:
            clients = Clients.open(connection, PATIENTLY)
            make_ready(clients)
        else:
            startup.migrate(only_if_new=True)
            clients = Clients.unchecked(connection, PATIENTLY)
            clients.check_account()
        clients.engine.ping()
        total = size or sum(verify.counts(clients.apaleo).values())
        pages = verify.sample(clients.apaleo, size) if size else verify.everything(clients.apaleo)
        began, done, compared, differ, remain = time.monotonic(), 0, 0, 0, 0
        with progress(f"{connection}: verify") as show:
            for read in pages:
                number, findings = verify.differing(clients, read)
                done, compared, differ = done + len(read), compared + number, differ + len(findings)
                for finding in findings:
                    self.stdout.write(
                        f"{connection}: {finding}{CLASH * finding.comparison.clashes}"
                    )
                if findings and options["repair"]:
                    verify.repair(clients, findings)
                    findings = verify.differing(clients, [f.fetched for f in findings])[1]
                    for finding in findings:
                        self.stdout.write(f"{connection}: {finding.fetched.key}: not repaired")
                remain += len(findings)
                show(done, total, done / (time.monotonic() - began))
        if options["repair"] and not remain and not size:
            connection.tenant.store(lacks_objects=False)
        summary = f"{connection}: compared {compared:,} objects; {differ:,} differ"
        if options["repair"]:
            summary += f"; {differ - remain:,} repaired"
        elif differ:
            summary += ". Run it with --repair to mend what can be"
        self.stdout.write(f"{summary}.")
        return not remain
