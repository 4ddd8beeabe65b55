"""The shapes of the engine's answers, as far as the connector reads them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


class Problem(Shape):
    status: int = 500


class Result(Shape):
    """The engine's answer for one record."""

    status: str
    source_record_id: str | None = None
    guest_id: str | None = None
    needs_review: bool = False
    pending_review_ids: list[str] | None = None
    problem: Problem | None = None

    @property
    def refusal(self) -> str:
        """A fixed code, empty if the record is stored. The problem's detail can quote a person."""
        if self.status != "ERROR" and self.guest_id and self.source_record_id:
            return ""
        if self.problem and self.problem.status == 400:
            return "invalid-record"
        return "internal-error"


class Results(Shape):
    results: list[Result]


class RosterRecord(Shape):
    """A record on an object, with the guest that owns it now."""

    role: str
    position: int | None = None
    guest_id: str | None = None
    source_record_id: str
    object_version: str = ""
    extracted: dict[str, Any] = Field(default={}, repr=False)
    """Its payload, normalised and without the id document."""


class Roster(Shape):
    """An object's records: `roster` has those of the newest version, `observations` all."""

    current_version: str | None = None
    business_start: str | None = None
    business_end: str | None = None
    roster: list[RosterRecord]
    observations: list[RosterRecord]

    def entry(self, source_record_id: str) -> RosterRecord | None:
        # Only an observation has the payload.
        for entry in self.observations + self.roster:
            if entry.source_record_id == source_record_id:
                return entry
        return None

    def owner(self, source_record_id: str) -> str | None:
        entry = self.entry(source_record_id)
        return entry.guest_id if entry else None


class Guest(Shape):
    # An engine from before retired ids sends no status.
    status: Literal["ACTIVE", "MERGED", "SPLIT", "RETIRED"] = "ACTIVE"
    current_guest_ids: list[str] = []
    updated_at: str = ""

    def is_merged_into(self, guest_id: str | None) -> bool:
        return self.status == "MERGED" and self.current_guest_ids == [guest_id]


class ListedIdentifier(Shape):
    type: str
    value: str = Field(repr=False)


class Profile(Shape):
    """An active guest, with the newest value of each member among their records."""

    id: str
    profile: dict[str, Any] = Field(repr=False)
    identifiers: list[ListedIdentifier]
    record_count: int


class Profiles(Shape):
    guests: list[Profile]


class StoredRecord(Shape):
    id: str
    source_system: str = ""
    external_key: str = ""
    payload: dict[str, Any] = Field(repr=False)


class StoredRecords(Shape):
    records: list[StoredRecord]


class Event(Shape):
    absorbed_guest_ids: list[str] | None = None


class History(Shape):
    events: list[Event]


class Matching(Shape):
    """It is written back whole, so it keeps the members that are not known here."""

    model_config = ConfigDict(extra="allow")

    review_threshold: int
    auto_merge_threshold: float = 1.0


class Rule(Shape):
    identifier_type: str
    match_kind: str
    value: str
    rule: str


class Rules(Shape):
    rules: list[Rule]


class NegativeRule(Shape):
    """Two records that a steward has said are different people."""

    record_a: str
    record_b: str


class NegativeRules(Shape):
    rules: list[NegativeRule]
    next_cursor: str | None = None
