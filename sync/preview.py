"""Tells what a first full sync would send. It reads the whole account, and writes nowhere."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from connections.access import Clients
from connections.clients.engine import Rule
from sync.fetch import Fetched
from sync.mapping.contacts import Contact, Kind
from sync.mapping.ledger import Ledger, Party, Reason, Request
from sync.mapping.likeness import Digests
from sync.mapping.versions import Key, Version

EXAMPLES = 3


@dataclass
class Examples:
    count: int = 0
    objects: list[Key] = field(default_factory=list)

    def add(self, key: Key) -> None:
        self.count += 1
        if len(self.objects) < EXAMPLES and key not in self.objects:
            self.objects.append(key)


class Preview:
    def __init__(self, clients: Clients) -> None:
        self.clients, self.ledger = clients, Ledger()
        self.digests = Digests(clients.config.webhook_secret)
        self.threshold = clients.engine.matching().review_threshold
        self.rules = clients.engine.identifier_rules()
        self.seen: set[Key] = set()
        self.counts: Counter[str] = Counter()
        self.withheld: dict[tuple[Kind, Reason], Examples] = defaultdict(Examples)
        self.records_by_digest: Counter[str] = Counter()

    def add(self, read: Sequence[Fetched]) -> None:
        for version in (one.version for one in read):
            if version and version.people and version.key not in self.seen:
                self.seen.add(version.key)
                self.add_version(version)

    def add_version(self, version: Version) -> None:
        party = Party.of(version, self.digests)
        withheld = self.ledger.admit(party)
        self.counts[version.key.type] += 1
        for request in party.people:
            kept_back = withheld.get(request.slot, ())
            for withholding in kept_back:
                self.withheld[withholding.kind, withholding.reason].add(version.key)
            self.add_record(request, {withholding.digest for withholding in kept_back})

    def add_record(self, request: Request, withheld: set[str]) -> None:
        effects = {
            digest: effect(self.rules, contact)
            for digest, contact in request.contacts.items()
            if digest not in withheld and contact.identifies
        }
        identifiers = [digest for digest, rule in effects.items() if rule in ("", "PERFECT_MATCH")]
        self.records_by_digest.update(identifiers)
        self.counts["records"] += 1
        if not identifiers:
            self.counts["alias" if "MASKED_ALIAS" in effects.values() else "none"] += 1

    @property
    def advised_threshold(self) -> int:
        """Twice what the most frequent guest has now, since regulars keep coming."""
        most = max(self.records_by_digest.values(), default=0)
        return self.threshold if 2 * most <= self.threshold else ceil(2 * most / 10) * 10

    def report(self) -> dict[str, Any]:
        by_digest = self.records_by_digest.items()
        regulars = {self.ledger.keeper_of(d) for d, count in by_digest if count > self.threshold}
        return {
            "id": self.clients.connection.name,
            "reservations": self.counts["reservation"],
            "bookings": self.counts["booking"],
            "records": self.counts["records"],
            "propertiesLeftOut": self.clients.apaleo.left_out(),
            "withheld": [
                {
                    "kind": kind,
                    "reason": reason,
                    "count": found.count,
                    "examples": [key._asdict() for key in found.objects],
                }
                for (kind, reason), found in sorted(self.withheld.items())
            ],
            "recordsWithOnlyRelayAlias": self.counts["alias"],
            "recordsWithoutIdentifier": self.counts["none"],
            "reviewThreshold": self.threshold,
            "guestsPastThreshold": len(regulars),
            "mostRecordsOnOneIdentifier": max(self.records_by_digest.values(), default=0),
            "advisedThreshold": self.advised_threshold,
        }


def effect(rules: Sequence[Rule], contact: Contact) -> str:
    """That of the tenant's first rule for this contact; empty if there is none."""
    for rule in rules:
        if rule.match_kind == "EMAIL_DOMAIN":
            applies = contact.kind == Kind.EMAIL and contact.value.endswith(f"@{rule.value}")
        else:
            applies = (rule.identifier_type, rule.value) == (contact.kind, contact.in_engine)
        if applies:
            return rule.rule
    return ""
