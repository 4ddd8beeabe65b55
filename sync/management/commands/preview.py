import json
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.template.defaultfilters import pluralize

from connections import startup
from connections.access import Clients
from connections.activity import BY_COMMAND
from connections.clients.retry import PATIENTLY
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.management.progress import progress
from sync.models import WithheldContact
from sync.tenant import verify
from sync.tenant.preview import Cause, Preview
from sync.tenant.threshold import forecast, raise_when_asked

REASONS = {
    "SHARED": "withheld because someone else has them",
    "PLACEHOLDER": "withheld because the name is a placeholder such as TBA",
    "FILLER": "withheld because they are fillers such as noemail@ or 000000",
    "RELAY": "withheld because they are an online agency's aliases",
    "INVALID": "withheld because they cannot be read",
    "IGNORED": "withheld because the tenant ignores them",
}
CAUSES = {
    "PLACEHOLDER": "with a placeholder name",
    "FILLER": "with only filler contacts",
    "RELAY": "with only an online agency's alias",
    "NO_CONTACT": "with a name alone",
}


class Command(ConnectionsCommand):
    help = (
        "Read the whole Apaleo account, and show what a first full sync would send, which "
        "contacts it would withhold, and how many guests that makes. It sends nobody."
    )
    only_looks = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.add_argument(
            "--set-threshold",
            action="store_true",
            help="raise the engine's reviewThreshold now, also where the connector would not",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.reports: list[dict[str, Any]] = []
        try:
            super().handle(*args, **options)
        finally:
            if options["json"] and self.reports:
                self.stdout.write(json.dumps({"connections": self.reports}, indent=2))

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        startup.migrate(only_if_new=True)
        clients = Clients.unchecked(connection, PATIENTLY)
        clients.check_account()
        # This also tells each property's country, in which a national phone number is read.
        clients.apaleo.properties()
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
            report["thresholdSet"] = raise_when_asked(clients, preview.most_records, BY_COMMAND)
        self.reports.append(report)
        if not options["json"]:
            self.stdout.write("\n".join(lines(preview, report)))
        return True


def lines(preview: Preview, report: dict[str, Any]) -> Iterator[str]:
    records = report["records"]
    yield (
        f"{report['id']}: a first full sync sends {records:,} records, one for each person on "
        f"{report['reservations']:,} reservations and {report['bookings']:,} bookings. "
        f"They make {report['guests']:,} guest{pluralize(report['guests'])}."
    )
    if left_out := report["propertiesLeftOut"]:
        yield f"  Properties left out while they are in Test: {', '.join(left_out)}"
    for member, what in (
        ("recordsWithOnlyRelayAlias", "only an online agency's email alias"),
        ("recordsWithoutIdentifier", "no email, phone or id document of their own"),
    ):
        share = report[member] / max(records, 1)
        yield f"  {report[member]:>9,}  ({share:.1%}) have {what}"

    if report["withheld"]:
        yield "So that no strangers become one guest, the engine will not match on these:"
    for entry in report["withheld"]:
        what = f"{WithheldContact.KINDS[entry['kind']]}s {REASONS[entry['reason']]}"
        yield counted(entry, what)

    if duplicates := preview.likely_duplicates:
        total = sum(examples.count for examples in duplicates.values())
        yield (
            f"{total:,} of the guests are probably duplicates. To avoid that, enter their own "
            "email or phone in Apaleo before the sync. The largest groups:"
        )
        for cause in preview.costliest_causes():
            yield counted(duplicates[cause].as_report(), describe(preview, cause))

    if report["contactsInTenant"]:
        yield (
            f"The engine already knows {report['contactsInTenant']:,} of these contacts. Where the "
            "names agree, those people join the guests that it has. If you expected an empty "
            f"tenant, check that the engineApiKey of {report['id']} is this hotel's."
        )
    if report["autoMergeThreshold"] < 1:
        yield (
            f"The tenant's autoMergeThreshold is lowered to {report['autoMergeThreshold']}, so the "
            "engine merges people with similar names by itself, whatever is withheld. Ask the "
            f"engine's administrator to set it to 1 before you sync {report['id']}."
        )

    threshold, advised = report["reviewThreshold"], report["advisedThreshold"]
    regulars, most = report["guestsPastThreshold"], report["mostRecordsOnOneIdentifier"]
    passing = f"{regulars:,} regular guest{pluralize(regulars)} would pass that"
    if not regulars:
        passing = "No guest passes that yet"
    yield (
        f"The engine stops matching on an email or phone after {threshold:,} records (its "
        f"reviewThreshold). {passing}; the most frequent has {most:,} record{pluralize(most)}."
    )
    if report["thresholdSet"] not in (None, threshold):
        yield f"The tenant's reviewThreshold is now {report['thresholdSet']:,}."
        return

    yield f"{forecast(preview.clients.connection, threshold, report['hasOtherSource'])}."
    if advised > threshold and not report["raisesThreshold"]:
        yield (
            "Past it, each further stay becomes one more guest than is counted above, which "
            f"someone has to review. To raise it to {advised:,}, run "
            f"`preview {report['id']} --set-threshold`."
        )


def counted(entry: dict[str, Any], what: str) -> str:
    examples = ", ".join(example["id"] for example in entry["examples"])
    return f"  {entry['count']:>9,}  {what}, e.g. on {examples}"


def describe(preview: Preview, cause: Cause) -> str:
    """A shared contact is named by where it is first used, since its value may not be shown."""
    reason, contact = cause
    if contact is None:
        return CAUSES[reason]

    kind = WithheldContact.KINDS[contact.kind]
    entry = preview.first_users.get(contact)
    if entry is None:
        return f"with someone else's {kind}"
    return f"with the {kind} of the {entry.slot} on {entry.key.id}"
