"""What a tenant's graph holds: records, guests, retired ids, events and reviews."""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field

from ..clock import read_instant
from ..messages import Document
from .extraction import Extraction
from .profile import Age, Profile
from .rules import Identifier

EXACT_MATCHER = "deterministic-identifier-v1"
FUZZY_MATCHER = "fuzzy-rules-v1"


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass(slots=True)
class Record:
    id: str
    guest_id: str
    body: Document
    stored_at: float
    found: Extraction = field(repr=False)

    def extracted(self) -> Document:
        members = self.body["payload"] | self.found.normalised
        return {name: value for name, value in members.items() if name != "idDocument"}

    def age(self) -> Age:
        stated = read_instant(self.body.get("recordTimestamp"))
        if stated is None:
            return self.stored_at, self.stored_at
        return stated, self.stored_at


@dataclass(slots=True)
class Guest:
    id: str
    created: float
    updated: float
    records: list[Record] = field(default_factory=list)
    profile: Profile = field(default_factory=Profile)
    identifiers: set[Identifier] = field(default_factory=set)
    # After a deletion, the profile and identifiers are as before until a record is linked.
    is_stale: bool = False


@dataclass(frozen=True, slots=True)
class Hop:
    """How a guest id was retired, and which ids took its place."""

    guest_id: str
    kind: str
    successors: list[str]
    at: float = field(default_factory=time.time)
    event_id: str = field(default_factory=new_id)


@dataclass(frozen=True, slots=True)
class Event:
    kind: str
    guest_id: str
    record_ids: Collection[str] = ()
    absorbed_ids: Collection[str] = ()
    at: float = field(default_factory=time.time)
    id: str = field(default_factory=new_id)


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a guest that might be a record's was not joined."""

    identifier: Identifier
    reason: str
    matcher: str = EXACT_MATCHER
    confidence: float = 1.0


@dataclass(slots=True)
class Review:
    record: Record
    candidate_id: str
    doubt: Doubt
    status: str = "PENDING"
    id: str = field(default_factory=new_id)


@dataclass(frozen=True, slots=True)
class NegativeRule:
    """Two records that matching must never bring into one guest."""

    record_ids: frozenset[str]
    origin: str
    at: float = field(default_factory=time.time)
    id: str = field(default_factory=new_id)
