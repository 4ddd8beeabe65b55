import time
from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.core.management.base import CommandError

from connections import startup
from connections.access import Clients
from connections.clients.retry import PATIENTLY
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.fetch import Fetched
from sync.management.progress import progress
from sync.tenant import verify
from sync.tenant.check import make_ready

CLASH = (
    ". The engine takes new people only with a newer modification time, so edit it in Apaleo; "
    "any edit will do"
)


class Command(ConnectionsCommand):
    help = (
        "Compare the people on each reservation and booking in Apaleo with those in the engine, "
        "and check their stored guest ids. Without --repair it changes nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--sample",
            type=int,
            metavar="N",
            help="compare only N reservations and bookings, chosen at random",
        )
        parser.add_argument(
            "--repair",
            action="store_true",
            help="mend those that differ, sending them again if need be",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.only_looks = not options["repair"]
        super().handle(*args, **options)

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        sample_size = options["sample"]
        should_repair = options["repair"]
        if sample_size is not None and sample_size < 1:
            raise CommandError("--sample must be at least 1.")

        if should_repair:
            clients = Clients.open(connection, PATIENTLY)
            make_ready(clients)
        else:
            startup.migrate(only_if_new=True)
            clients = Clients.unchecked(connection, PATIENTLY)
            clients.check_account()
        clients.engine.ping()

        if sample_size:
            total = sample_size
            pages = verify.sample(clients.apaleo, sample_size)
        else:
            total = sum(verify.counts(clients.apaleo).values())
            pages = verify.everything(clients.apaleo)

        counts: Counter[str] = Counter()
        began = time.monotonic()
        with progress(f"{connection}: verify") as show:
            for reads in pages:
                counts.update(self.verify_page(clients, reads, should_repair))
                show(counts["read"], total, counts["read"] / (time.monotonic() - began))

        is_clean = counts["repaired"] == counts["differ"]
        if should_repair and is_clean and not sample_size:
            connection.tenant.store(lacks_objects=False)

        summary = f"compared {counts['compared']:,} reservations and bookings"
        summary += f"; {counts['differ']:,} differ"
        if should_repair:
            summary += f"; {counts['repaired']:,} repaired"
        elif not is_clean:
            summary += f". To mend them, run `verify {connection} --repair`"
        self.stdout.write(f"{connection}: {summary}.")
        if skipped := counts["read"] - counts["compared"]:
            self.stdout.write(
                f"{connection}: skipped {skipped:,} with nobody to send, at another property, "
                "or edited just now."
            )
        return is_clean

    def verify_page(
        self, clients: Clients, reads: list[Fetched], should_repair: bool
    ) -> Counter[str]:
        compared, findings = verify.differing(clients, reads)
        counts = Counter(read=len(reads), compared=compared, differ=len(findings))
        for finding in findings:
            slots = "; ".join(f"{slot}: {how}" for slot, how in finding.differences.items())
            advice = CLASH if finding.comparison.clashes else ""
            self.stdout.write(f"{clients.connection}: {finding.fetched.key}, {slots}{advice}")
        if not findings or not should_repair:
            return counts

        verify.repair(clients, findings)
        _, remaining = verify.differing(clients, [finding.fetched for finding in findings])
        for finding in remaining:
            self.stdout.write(
                f"{clients.connection}: {finding.fetched.key} could not be repaired. "
                "Search for its id in the console, whose page says why."
            )
        counts["repaired"] = len(findings) - len(remaining)
        return counts
