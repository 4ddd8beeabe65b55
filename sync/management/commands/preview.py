import json
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from connections.access import Clients
from connections.clients.retry import PATIENTLY
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync import verify
from sync.management.progress import progress
from sync.models import WithheldContact
from sync.preview import Preview

REASONS = {
    "SHARED": "as another person's",
    "PLACEHOLDER": "from placeholder names",
    "FILLER": "as filler",
}


class Command(ConnectionsCommand):
    help = "Read the whole account, and tell what a first full sync would send and withhold."
    only_looks = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print one JSON document")
        parser.add_argument(
            "--set-threshold",
            action="store_true",
            help="raise the tenant's reviewThreshold as advised; it is never lowered",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.reports: list[dict[str, Any]] = []
        try:
            super().handle(*args, **options)
        finally:
            if options["json"] and self.reports:
                self.stdout.write(json.dumps({"connections": self.reports}, indent=2))

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        clients = Clients.unchecked(connection, PATIENTLY)
        clients.check_account()
        preview, began, done = Preview(clients), time.monotonic(), 0
        total = sum(verify.counts(clients.apaleo).values())
        with progress(f"{connection}: preview") as show:
            for read in verify.everything(clients.apaleo):
                preview.add(read)
                done += len(read)
                show(done, total, done / (time.monotonic() - began))
        report = preview.report() | {"thresholdSet": None}
        if options["set_threshold"]:
            report["thresholdSet"] = clients.engine.raise_review_threshold(
                preview.advised_threshold
            )
        self.reports.append(report)
        if not options["json"]:
            self.stdout.write("\n".join(lines(report)))
        return True


def lines(report: dict[str, Any]) -> Iterator[str]:
    records = report["records"]
    yield (
        f"{report['id']}: a first full sync sends {records:,} records, from "
        f"{report['reservations']:,} reservations and {report['bookings']:,} bookings."
    )
    if left_out := report["propertiesLeftOut"]:
        yield f"  Left out while in Test: {', '.join(left_out)}"
    for member, what in (
        ("recordsWithOnlyRelayAlias", "only a relay alias"),
        ("recordsWithoutIdentifier", "no identifier"),
    ):
        share = report[member] / max(records, 1)
        yield f"  {report[member]:>9,}  ({share:.1%}) have {what}, so each is a new guest"
    for entry in report["withheld"]:
        what = f"{WithheldContact.KINDS[entry['kind']]}s withheld {REASONS[entry['reason']]}"
        examples = ", ".join(example["id"] for example in entry["examples"])
        yield f"  {entry['count']:>9,}  {what}, such as on {examples}"
    threshold, advised = report["reviewThreshold"], report["advisedThreshold"]
    yield (
        f"  {report['guestsPastThreshold']:>9,}  regular guests would pass the reviewThreshold of "
        f"{threshold}; the most frequent has {report['mostRecordsOnOneIdentifier']:,} records"
    )
    if report["thresholdSet"] not in (None, threshold):
        yield f"The tenant's reviewThreshold is now {report['thresholdSet']}."
    elif advised > threshold:
        yield (
            "Past the threshold, each record is a new guest and queues reviews. Set it to "
            f"{advised} before you sync, with `preview {report['id']} --set-threshold`."
        )
    else:
        yield "The threshold is high enough."
