import json
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.template.defaultfilters import pluralize

from connections.access import Clients
from connections.clients.retry import PATIENTLY
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.management.progress import progress
from sync.models import WithheldContact
from sync.tenant import verify
from sync.tenant.preview import Preview

REASONS = {
    "SHARED": "as another person's",
    "PLACEHOLDER": "from placeholder names",
    "FILLER": "as filler",
    "RELAY": "as relay aliases",
}
CAUSES = {
    "SHARED": "with one {kind} that is another person's",
    "PLACEHOLDER": "with a placeholder name",
    "FILLER": "with only filler values",
    "RELAY": "with only a relay alias",
    "NO_CONTACT": "with a name alone",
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
        preview = Preview(clients)
        began = time.monotonic()
        done = 0
        total = sum(verify.counts(clients.apaleo).values())
        with progress(f"{connection}: preview") as show:
            for reads in verify.everything(clients.apaleo):
                preview.add(reads)
                done += len(reads)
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
        f"{report['reservations']:,} reservations and {report['bookings']:,} bookings. "
        f"They make {report['guests']:,} guest{pluralize(report['guests'])}."
    )
    if left_out := report["propertiesLeftOut"]:
        yield f"  Left out while in Test: {', '.join(left_out)}"
    for member, what in (
        ("recordsWithOnlyRelayAlias", "only a relay alias"),
        ("recordsWithoutIdentifier", "no contact of their own"),
    ):
        share = report[member] / max(records, 1)
        yield f"  {report[member]:>9,}  ({share:.1%}) have {what}"
    for entry in report["withheld"]:
        what = f"{WithheldContact.KINDS[entry['kind']]}s withheld {REASONS[entry['reason']]}"
        yield counted(entry, what)
    yield from duplicate_lines(report)
    yield from tenant_lines(report)
    yield from threshold_lines(report)


def counted(entry: dict[str, Any], what: str) -> str:
    examples = ", ".join(example["id"] for example in entry["examples"])
    return f"  {entry['count']:>9,}  {what}, such as on {examples}"


def duplicate_lines(report: dict[str, Any]) -> Iterator[str]:
    if not report["likelyDuplicates"]:
        return
    yield (
        f"{report['likelyDuplicates']:,} of the guests are likely duplicates. Entering their own "
        "email or phone in Apaleo before the sync joins them:"
    )
    for entry in report["costliestEntries"]:
        kind = WithheldContact.KINDS.get(entry["kind"])
        yield counted(entry, CAUSES[entry["cause"]].format(kind=kind))


def tenant_lines(report: dict[str, Any]) -> Iterator[str]:
    if report["contactsInTenant"]:
        yield (
            f"The tenant already has {report['contactsInTenant']:,} of these contacts. Those "
            "people join the guests that it has, where the names agree. If that comes as a "
            "surprise, check that engineApiKey is this hotel's."
        )
    if report["autoMergeThreshold"] < 1:
        yield (
            f"The tenant's autoMergeThreshold is lowered to {report['autoMergeThreshold']}, so the "
            "engine joins people with like names by itself, whatever is withheld. Have it set to "
            "1 before you sync."
        )


def threshold_lines(report: dict[str, Any]) -> Iterator[str]:
    threshold, advised = report["reviewThreshold"], report["advisedThreshold"]
    regulars = report["guestsPastThreshold"]
    yield (
        f"{regulars:,} regular guest{pluralize(regulars)} would pass the reviewThreshold of "
        f"{threshold}; the most frequent has {report['mostRecordsOnOneIdentifier']:,} records."
    )
    if report["thresholdSet"] not in (None, threshold):
        yield f"The tenant's reviewThreshold is now {report['thresholdSet']}."
    elif advised > threshold:
        yield (
            "Past the threshold, a regular's next stay is a new guest, and queues reviews. "
            f"Set it to {advised} before you sync, with `preview {report['id']} --set-threshold`."
        )
    else:
        yield "The threshold is high enough."
