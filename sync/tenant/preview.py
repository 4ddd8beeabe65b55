"""Tells what a first full sync would send. It reads the whole account, and writes nowhere."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from connections.access import Clients
from sync.fetch import Fetched
from sync.mapping.records import Kind
from sync.mapping.versions import Key
from sync.people.contacts import Identifier
from sync.people.directory import HIGHEST_THRESHOLD, Directory
from sync.people.entries import Entry
from sync.people.guests import Guest
from sync.people.plan import PlannedRecord, Reason
from sync.people.planner import Planner
from sync.tenant.threshold import threshold_for, why_kept

EXAMPLES = 3
COSTLIEST = 10

Cause = tuple[str, Identifier | None]
"""Why a record has no contact of its own, with the contact if that is someone else's."""


@dataclass
class Examples:
    count: int = 0
    objects: list[Key] = field(default_factory=list)

    def add(self, key: Key) -> None:
        self.count += 1
        if len(self.objects) < EXAMPLES and key not in self.objects:
            self.objects.append(key)

    def as_report(self) -> dict[str, Any]:
        return {"count": self.count, "examples": [key._asdict() for key in self.objects]}


class Preview:
    """Plans the records as a sync does, for a tenant that starts empty."""

    def __init__(self, clients: Clients) -> None:
        self.clients = clients
        self.matching = clients.engine.matching()
        self.has_met_other_source = False
        self.directory = Directory(None)
        self.directory.identifier_rules = clients.engine.identifier_rules()
        self.planner = Planner(self.directory)

        self.seen: set[Key] = set()
        self.counts: Counter[str] = Counter()
        self.withheld: dict[tuple[Kind, Reason], Examples] = defaultdict(Examples)
        self.records: list[PlannedRecord] = []
        self.first_users: dict[Identifier, Entry] = {}
        self.in_tenant: dict[Identifier, int] = {}
        """For each contact that the tenant has already, the records of its guests."""

    def add(self, reads: Sequence[Fetched]) -> None:
        versions = []
        for fetched in reads:
            if fetched.version and fetched.version.people and fetched.key not in self.seen:
                self.seen.add(fetched.key)
                self.counts[fetched.key.type] += 1
                versions.append(fetched.version)

        plans = self.planner.plan_all(versions)
        new_contacts: set[Identifier] = set()
        for plan in plans.values():
            for record in plan.values():
                contacts = self.joining_contacts(record)
                for contact in contacts:
                    if contact not in self.first_users:
                        new_contacts.add(contact)
                self.add_record(record, contacts)
        self.look_up(new_contacts)

    def add_record(self, record: PlannedRecord, contacts: list[Identifier]) -> None:
        self.records.append(record)
        for withholding in record.withheld:
            # A masked alias is sent, and has a line of its own in the report.
            if not (withholding.is_sent and withholding.reason == Reason.RELAY):
                self.withheld[withholding.kind, withholding.reason].add(record.entry.key)

        for identifier in record.identifiers:
            self.first_users.setdefault(identifier, record.entry)
        if not contacts:
            has_alias = any(contact.is_relay_alias for contact in record.entry.details.contacts)
            self.counts["alias" if has_alias else "none"] += 1

    def joining_contacts(self, record: PlannedRecord) -> list[Identifier]:
        return [one for one in record.identifiers if one.kind in tuple(Kind)]

    def look_up(self, contacts: set[Identifier]) -> None:
        # A directory for each page, so that the tenant's guests are not all kept in memory.
        page = Directory(self.clients.engine)
        page.has_met_other_source = self.has_met_other_source
        page.look_up(contacts)
        self.has_met_other_source = page.has_met_other_source
        if page.failures:
            raise next(iter(page.failures.values()))
        for contact in contacts:
            if guests := page.holders(contact):
                self.in_tenant[contact] = sum(guest.record_count for guest in guests)

    @property
    def record_counts(self) -> list[int]:
        return [guest.record_count for guest in {record.guest.current for record in self.records}]

    @property
    def most_records(self) -> int:
        return max([0, *self.record_counts, *self.in_tenant.values()])

    @property
    def advised_threshold(self) -> int:
        return max(self.matching.review_threshold, threshold_for(self.most_records))

    @cached_property
    def likely_duplicates(self) -> dict[Cause, Examples]:
        """Placeholders, and guests with no contact of their own whose name another guest has."""
        first_records: dict[Guest, PlannedRecord] = {}
        with_contact = set()
        for record in self.records:
            first_records.setdefault(record.guest.current, record)
            if self.joining_contacts(record):
                with_contact.add(record.guest.current)

        names = {first_records[guest].entry.details.plain_name for guest in with_contact}
        causes: dict[Cause, Examples] = defaultdict(Examples)
        for guest, record in first_records.items():
            details = record.entry.details
            if guest not in with_contact and (not details.is_named or details.plain_name in names):
                causes[cause_of(record)].add(record.entry.key)
            names.add(details.plain_name)
        return causes

    def costliest_causes(self) -> list[Cause]:
        duplicates = self.likely_duplicates
        return sorted(duplicates, key=lambda cause: -duplicates[cause].count)[:COSTLIEST]

    def report(self) -> dict[str, Any]:
        withheld = []
        for (kind, reason), examples in sorted(self.withheld.items()):
            withheld.append({"kind": kind, "reason": reason} | examples.as_report())

        duplicates = self.likely_duplicates
        costliest = []
        for cause in self.costliest_causes():
            reason_name, contact = cause
            entry = {"cause": reason_name, "kind": contact.kind if contact else None}
            costliest.append(entry | duplicates[cause].as_report())

        threshold = self.matching.review_threshold
        connection = self.clients.connection
        return {
            "id": connection.name,
            "reservations": self.counts["reservation"],
            "bookings": self.counts["booking"],
            "records": len(self.records),
            "guests": len({record.guest.current for record in self.records}),
            "likelyDuplicates": sum(examples.count for examples in duplicates.values()),
            "costliestEntries": costliest,
            "propertiesLeftOut": self.clients.apaleo.left_out(),
            "withheld": withheld,
            "recordsWithOnlyRelayAlias": self.counts["alias"],
            "recordsWithoutIdentifier": self.counts["none"],
            "contactsInTenant": len(self.in_tenant),
            "autoMergeThreshold": self.matching.auto_merge_threshold,
            "reviewThreshold": threshold,
            "raisesThreshold": threshold < HIGHEST_THRESHOLD and not why_kept(connection),
            "hasOtherSource": self.has_met_other_source,
            "guestsPastThreshold": sum(count > threshold for count in self.record_counts),
            "mostRecordsOnOneIdentifier": self.most_records,
            "advisedThreshold": self.advised_threshold,
        }


def cause_of(record: PlannedRecord) -> Cause:
    details = record.entry.details
    if not details.is_named:
        return Reason.PLACEHOLDER, None
    reasons = {withholding.kind: withholding.reason for withholding in record.withheld}
    for contact in details.contacts:
        if reasons.get(contact.kind) == Reason.SHARED:
            return Reason.SHARED, contact.identifier
    if any(contact.is_relay_alias for contact in details.contacts):
        return Reason.RELAY, None
    if Reason.FILLER in reasons.values():
        return Reason.FILLER, None
    return "NO_CONTACT", None
