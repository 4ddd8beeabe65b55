"""A tenant's records and guests, and how they join and part. The caller holds the lock."""

import itertools
import time
import uuid
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from .extraction import Extraction, Identifier, ObjectKey
from .messages import Document

# The engine queues a review per candidate; a cap keeps a much-shared phone cheap to ingest.
MOST_REVIEWS_PER_IDENTIFIER = 20


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass(slots=True)
class Record:
    id: str
    guest_id: str
    body: Document
    stored_at: float
    found: Extraction = field(repr=False)


@dataclass(slots=True)
class Guest:
    id: str
    created: float
    updated: float
    records: list[Record] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Hop:
    guest_id: str
    kind: str
    successors: list[str]
    at: float = field(default_factory=time.time)
    event_id: str = field(default_factory=new_id)


@dataclass(slots=True)
class Review:
    record: Record
    candidate_id: str
    status: str = "PENDING"
    id: str = field(default_factory=new_id)


class Graph:
    def __init__(self) -> None:
        self.source_systems: set[str] = set()
        self.review_threshold = 10
        self.records: dict[str, Record] = {}
        self.by_source_key: dict[tuple[str, str], Record] = {}
        self.objects: dict[ObjectKey, list[Record]] = {}
        self.guests: dict[str, Guest] = {}
        self.retired: dict[str, Hop] = {}
        self.reviews: dict[str, Review] = {}
        self._owners: dict[Identifier, dict[str, None]] = {}
        self._kept_apart: dict[str, set[str]] = {}
        self._uses: Counter[Identifier] = Counter()
        self._lookalikes: dict[tuple[str, str, str], Record] = {}

    def add(self, body: Document, found: Extraction) -> tuple[Record, str, list[str]]:
        """The stored record, the outcome, and the ids of the reviews that it queued."""
        record = Record(new_id(), "", body, time.time(), found)
        self._uses.update(found.identifiers)
        status, doubted = self._resolve(record)
        if found.likeness:
            doubted.append(self._lookalikes.setdefault(found.likeness, record).guest_id)
        reviews = [Review(record, id) for id in dict.fromkeys(doubted) if id != record.guest_id]
        self.reviews.update({review.id: review for review in reviews})
        self.by_source_key[body["sourceSystem"], body["externalKey"]] = record
        if found.object:
            self.objects.setdefault(found.object, []).append(record)
        self.records.setdefault(body["externalKey"], record)
        return record, status, [review.id for review in reviews]

    def roster(self, key: ObjectKey) -> list[Record]:
        records = self.objects.get(key, [])
        newest = max((record.found.version for record in records), default=None)
        return [record for record in records if record.found.version == newest]

    def merge(self, survivor_id: str, absorbed_id: str) -> None:
        survivor = self.guests[survivor_id]
        if survivor_id != absorbed_id:
            self._link(survivor, self.remove(absorbed_id).records)
            self.retired[absorbed_id] = Hop(absorbed_id, "MERGE", [survivor_id])

    def unmerge(self, guest_id: str, record_ids: Collection[str], rematch: bool) -> list[Record]:
        owned = {record.id: record for record in self.guests[guest_id].records}
        detached = [owned.pop(id) for id in dict.fromkeys(record_ids)]
        guest = self.remove(guest_id)
        for record in detached:
            self._kept_apart.setdefault(record.id, set()).update(owned)
            if rematch:
                self._resolve(record)
            else:
                self._link(self._new_guest(), [record])
        if owned:
            self.guests[guest_id] = guest
            guest.records = []
            self._link(guest, owned.values())
        else:
            successors = list(dict.fromkeys(record.guest_id for record in detached))
            self.retired[guest_id] = Hop(guest_id, "SPLIT", successors)
        return detached

    def remove(self, guest_id: str) -> Guest:
        guest = self.guests.pop(guest_id)
        for record in guest.records:
            for identifier in record.found.identifiers:
                self._owners[identifier].pop(guest_id, None)
        return guest

    def follow(self, guest_id: str) -> tuple[list[str], list[Hop]]:
        """The active guests at the ends of a retired id's chains, and the hops on the way."""
        reached, hops = [guest_id], []
        for id in reached:
            if hop := self.retired.get(id):
                hops.append(hop)
                reached += [successor for successor in hop.successors if successor not in reached]
        return [id for id in reached if id in self.guests], hops

    def _resolve(self, record: Record) -> tuple[str, list[str]]:
        matched: dict[str, None] = {}
        doubted: list[str] = []
        for identifier in record.found.identifiers:
            owners = self._owners.get(identifier, {})
            if self._uses[identifier] > self.review_threshold:
                doubted += itertools.islice(owners, MOST_REVIEWS_PER_IDENTIFIER)
            else:
                matched |= owners
        guests: list[Guest] = []
        joining = [record]
        for guest in map(self.guests.__getitem__, matched):
            if self._parted(joining, guest.records) or self._parted(guest.records, joining):
                doubted.append(guest.id)
            else:
                guests.append(guest)
                joining += guest.records
        survivor = guests[0] if guests else self._new_guest()
        for absorbed in guests[1:]:
            self.merge(survivor.id, absorbed.id)
        self._link(survivor, [record])
        return ("CREATED_GUEST", "ATTACHED", "MERGED")[min(len(guests), 2)], doubted

    def _parted(self, these: list[Record], those: list[Record]) -> bool:
        """Whether an unmerge took one of these from one of those; matching never undoes that."""
        rules = [self._kept_apart[record.id] for record in these if record.id in self._kept_apart]
        return any(record.id in rule for rule in rules for record in those)

    def _new_guest(self) -> Guest:
        now = time.time()
        guest = Guest(new_id(), now, now)
        self.guests[guest.id] = guest
        return guest

    def _link(self, guest: Guest, records: Iterable[Record]) -> None:
        guest.updated = time.time()
        for record in records:
            record.guest_id = guest.id
            guest.records.append(record)
            for identifier in record.found.identifiers:
                self._owners.setdefault(identifier, {})[guest.id] = None
