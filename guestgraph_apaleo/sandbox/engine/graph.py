"""A tenant's records and guests, and how they join and part. The caller holds the lock."""

import time
from collections import Counter
from collections.abc import Collection, Iterable

from ..messages import Document
from .entities import FUZZY_MATCHER, Doubt, Event, Guest, Hop, NegativeRule, Record, Review, new_id
from .extraction import Extraction, Likeness, ObjectKey, folded_names
from .profile import Profile
from .rules import BUILT_IN, Identifier, effect_on

# The engine's score and its account of it, when the name and one other thing agree in full.
LIKENESS_SCORES = {
    "NAME_INITIALS_BIRTHDATE": (0.955, "name 1.0\u00d70.45, birthdate 1.0\u00d70.25"),
    "EMAIL_MASKED": (0.918, "name 1.0\u00d70.45, maskedAlias 1.0\u00d70.0"),
}


class Graph:
    def __init__(self) -> None:
        self.source_systems: set[str] = set()
        self.review_threshold = 10
        self.review_floor = 0.75
        # Kept and shown only: the stand-in never joins by likeness.
        self.auto_merge_threshold = 1.0
        self.rules = list(BUILT_IN)
        self.records: dict[str, Record] = {}
        self.by_source_key: dict[tuple[str, str], Record] = {}
        self.objects: dict[ObjectKey, list[Record]] = {}
        self.guests: dict[str, Guest] = {}
        self.retired: dict[str, Hop] = {}
        self.reviews: dict[str, Review] = {}
        self._owners: dict[Identifier, dict[str, None]] = {}
        self.negative_rules: list[NegativeRule] = []
        self._uses: Counter[Identifier] = Counter()
        self._lookalikes: dict[Likeness, list[Record]] = {}
        self._events: dict[str, list[Event]] = {}

    def add(self, body: Document, extraction: Extraction) -> tuple[Record, str, list[str]]:
        """The stored record, the outcome, and the ids of the reviews that it queued."""
        record = Record(new_id(), "", body, time.time(), extraction)
        self._uses.update(extraction.identifiers)
        status, doubted = self._resolve(record)
        for id, doubt in self._lookalikes_of(record).items():
            doubted.setdefault(id, doubt)

        review_ids = []
        for id, doubt in doubted.items():
            if id != record.guest_id:
                review = Review(record, id, doubt)
                self.reviews[review.id] = review
                review_ids.append(review.id)

        self.by_source_key[body["sourceSystem"], body["externalKey"]] = record
        if extraction.object:
            self.objects.setdefault(extraction.object, []).append(record)
        self.records.setdefault(body["externalKey"], record)
        return record, status, review_ids

    def roster(self, key: ObjectKey) -> list[Record]:
        records = self.objects.get(key, [])
        newest = max((record.found.version for record in records), default=None)
        return [record for record in records if record.found.version == newest]

    def owners(self, identifier: Identifier) -> list[Guest]:
        return [self.guests[id] for id in self._owners.get(identifier, ())]

    def delete(self, record_ids: Collection[str]) -> None:
        for record in list(self.by_source_key.values()):
            if record.id in record_ids:
                self._delete(record)
        for review in list(self.reviews.values()):
            candidate_ids, _ = self.follow(review.candidate_id)
            if review.record.id in record_ids or not candidate_ids:
                del self.reviews[review.id]
        rules = self.negative_rules
        self.negative_rules = [rule for rule in rules if rule.record_ids.isdisjoint(record_ids)]

    def keep_apart(self, record_id: str, other_ids: Iterable[str], origin: str) -> None:
        for other_id in other_ids:
            self.negative_rules.append(NegativeRule(frozenset({record_id, other_id}), origin))

    def merge(self, survivor_id: str, absorbed_id: str, kind: str = "MERGE") -> None:
        if survivor_id != absorbed_id:
            # A steward's later word lifts an earlier one.
            survivor, absorbed = self.guests[survivor_id], self.guests[absorbed_id]
            for rule in self._rules_between(survivor.records, absorbed.records):
                self.negative_rules.remove(rule)
            self._absorb(survivor, absorbed_id)
            self._note(Event(kind, survivor_id, absorbed_ids=[absorbed_id]))

    def unmerge(self, guest_id: str, record_ids: Collection[str], rematch: bool) -> list[Record]:
        owned = {record.id: record for record in self.guests[guest_id].records}
        detached = [owned.pop(id) for id in dict.fromkeys(record_ids)]

        guest = self.remove(guest_id)
        self._note(Event("UNMERGE", guest_id, [record.id for record in detached]))
        for record in detached:
            self.keep_apart(record.id, owned, "UNMERGE")
            if rematch:
                self._resolve(record)
            else:
                self._link(self._new_guest(), [record])
                self._note(Event("CREATE", record.guest_id, [record.id]))

        if owned:
            self.guests[guest_id] = guest
            guest.records = []
            guest.is_stale = True
            self._link(guest, owned.values())
        else:
            successors = list(dict.fromkeys(record.guest_id for record in detached))
            self.retired[guest_id] = Hop(guest_id, "SPLIT", successors)
        return detached

    def remove(self, guest_id: str) -> Guest:
        guest = self.guests.pop(guest_id)
        self._disown(guest)
        return guest

    def follow(self, guest_id: str) -> tuple[list[str], list[Hop]]:
        """The active guests at the ends of a retired id's chains, and the hops on the way."""
        reached = [guest_id]
        hops = []
        for id in reached:
            if hop := self.retired.get(id):
                hops.append(hop)
                for successor in hop.successors:
                    if successor not in reached:
                        reached.append(successor)
        return [id for id in reached if id in self.guests], hops

    def explain(self, guest_id: str) -> list[Event]:
        """Its events, and those of every guest that it absorbed, however indirectly."""
        reached = [guest_id]
        events = []
        for id in reached:
            for event in self._events.get(id, []):
                events.append(event)
                reached += event.absorbed_ids
        return sorted(events, key=lambda event: event.at)

    def _resolve(self, record: Record) -> tuple[str, dict[str, Doubt]]:
        """Links the record to a guest. Returns the outcome, and the guests that were not joined."""
        matched, doubted = self._match(record)
        guests = self._joinable(record, matched, doubted)

        survivor = guests[0] if guests else self._new_guest()
        absorbed_ids = tuple(guest.id for guest in guests[1:])
        for id in absorbed_ids:
            self._absorb(survivor, id)
        self._link(survivor, [record])

        if not guests:
            event_kind = "CREATE"
            status = "CREATED_GUEST"
        elif len(guests) == 1:
            event_kind = "ATTACH"
            status = "ATTACHED"
        else:
            event_kind = "MERGE"
            status = "MERGED"
        self._note(Event(event_kind, survivor.id, (record.id,), absorbed_ids))
        return status, doubted

    def _match(self, record: Record) -> tuple[dict[str, Identifier], dict[str, Doubt]]:
        """The guests who share an identifier, and those whose identifier is used too widely."""
        matched: dict[str, Identifier] = {}
        doubted: dict[str, Doubt] = {}
        for identifier in record.found.identifiers:
            owners = self._owners.get(identifier)
            uses = self._uses[identifier]
            effect = effect_on(identifier, self.rules)
            if not owners or effect in ("IGNORE", "MASKED_ALIAS"):
                continue
            if uses > self.review_threshold:
                reason = f"identifier shared by {uses} records (threshold {self.review_threshold})"
                doubted = dict.fromkeys(owners, Doubt(identifier, reason)) | doubted
                continue

            for id in owners:
                if effect == "PERFECT_MATCH" and not _has_name_of(record, self.guests[id]):
                    reason = "perfect-match rule requires exact name agreement"
                    doubted.setdefault(id, Doubt(identifier, reason))
                else:
                    matched.setdefault(id, identifier)
        return matched, doubted

    def _joinable(
        self, record: Record, matched: dict[str, Identifier], doubted: dict[str, Doubt]
    ) -> list[Guest]:
        """The matched guests that no unmerge keeps apart. The others are added to `doubted`."""
        guests: list[Guest] = []
        joining = [record]
        for id, identifier in matched.items():
            guest = self.guests[id]
            if self._rules_between(joining, guest.records):
                reason = "do-not-merge rule in effect \u2014 exact identifier match"
                doubted.setdefault(id, Doubt(identifier, reason))
            else:
                doubted.pop(id, None)
                guests.append(guest)
                joining += guest.records
        return guests

    def _lookalikes_of(self, record: Record) -> dict[str, Doubt]:
        doubted: dict[str, Doubt] = {}
        for likeness in record.found.likenesses:
            earlier = self._lookalikes.setdefault(likeness, [])
            score, signals = LIKENESS_SCORES[likeness.kind]
            if earlier and score >= self.review_floor:
                reason = f"score {score} \u2014 {signals}"
                doubt = Doubt((likeness.kind, likeness.value), reason, FUZZY_MATCHER, score)
                ids = (other.guest_id for other in earlier if other.guest_id in self.guests)
                doubted = dict.fromkeys(ids, doubt) | doubted
            earlier.append(record)
        return doubted

    def _delete(self, record: Record) -> None:
        key = record.body["externalKey"]
        del self.by_source_key[record.body["sourceSystem"], key]
        if self.records.get(key) is record:
            del self.records[key]
        self._uses.subtract(record.found.identifiers)
        for likeness in record.found.likenesses:
            self._lookalikes[likeness].remove(record)

        if object_key := record.found.object:
            self.objects[object_key].remove(record)
            if not self.objects[object_key]:
                del self.objects[object_key]

        if guest := self.guests.get(record.guest_id):
            guest.records.remove(record)
            guest.is_stale = True
            if not guest.records:
                self.remove(guest.id)

    def _disown(self, guest: Guest) -> None:
        for identifier in guest.identifiers:
            self._owners[identifier].pop(guest.id, None)

    def _absorb(self, survivor: Guest, absorbed_id: str) -> None:
        self._link(survivor, self.remove(absorbed_id).records)
        self.retired[absorbed_id] = Hop(absorbed_id, "MERGE", [survivor.id])

    def _note(self, event: Event) -> None:
        self._events.setdefault(event.guest_id, []).append(event)

    def _rules_between(self, these: list[Record], those: list[Record]) -> list[NegativeRule]:
        if not self.negative_rules:
            return []

        ours = {record.id for record in these}
        theirs = {record.id for record in those}
        rules = self.negative_rules
        return [rule for rule in rules if rule.record_ids & ours and rule.record_ids & theirs]

    def _new_guest(self) -> Guest:
        now = time.time()
        guest = Guest(new_id(), now, now)
        self.guests[guest.id] = guest
        return guest

    def _link(self, guest: Guest, records: Iterable[Record]) -> None:
        guest.updated = time.time()
        if guest.is_stale:
            self._derive_afresh(guest)
        for record in records:
            record.guest_id = guest.id
            guest.records.append(record)
            self._derive(guest, record)

    def _derive_afresh(self, guest: Guest) -> None:
        self._disown(guest)
        guest.profile = Profile()
        guest.identifiers = set()
        guest.is_stale = False
        for record in guest.records:
            self._derive(guest, record)

    def _derive(self, guest: Guest, record: Record) -> None:
        guest.profile.add(record.extracted(), record.age())
        guest.identifiers.update(record.found.identifiers)
        for identifier in record.found.identifiers:
            self._owners.setdefault(identifier, {})[guest.id] = None


def _has_name_of(record: Record, guest: Guest) -> bool:
    names = folded_names(record.body["payload"])
    return len(names) == 2 and names == folded_names(guest.profile.document())
