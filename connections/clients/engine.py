"""The engine client of one connection."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from django.conf import settings
from pydantic import ValidationError

from connections.addresses import segment
from connections.clients.engine_answers import (
    Guest,
    History,
    Matching,
    Profile,
    Profiles,
    Result,
    Results,
    Roster,
    Rule,
    Rules,
    Shape,
    StoredRecord,
    StoredRecords,
)
from connections.clients.errors import (
    NotFound,
    OutOfTime,
    RemoteError,
    Side,
    Throttled,
    Unavailable,
)
from connections.clients.http import Host
from connections.clients.retry import RetryPolicy
from connections.clients.threads import R, T, in_parallel
from connections.config import Config

# The engine has ten database connections, and ingest needs some of them.
PARALLEL_READS = 8
# Reads take no lock in the engine. An ingest may wait for the tenant's.
READ_TIMEOUT = 15
INGEST_TIMEOUT = 60
API = "/api/v1"
NO_GUEST = "00000000-0000-0000-0000-000000000000"


S = TypeVar("S", bound=Shape)
K = TypeVar("K", bound=tuple[str, str])


@dataclass(frozen=True)
class Engine:
    config: Config
    retry: RetryPolicy
    parallel_reads: int = PARALLEL_READS

    @cached_property
    def host(self) -> Host:
        url = self.config.engine_base_url.removesuffix(API) + API
        return Host(Side.ENGINE, url, READ_TIMEOUT, self.retry.deadline)

    def each(self, read: Callable[[T], R], items: Collection[T]) -> dict[T, R]:
        """Does one read for each item, side by side. The first error ends them all."""
        answers = in_parallel(read, list(items), self.parallel_reads)
        return dict(zip(items, answers, strict=True))

    def each_apart(
        self, read: Callable[[T], R], items: Collection[T]
    ) -> tuple[dict[T, R], dict[T, RemoteError]]:
        """Like `each`, but returns an item's own failure as such. It raises only in an outage."""
        answers: dict[T, R] = {}
        failures: dict[T, RemoteError] = {}

        def read_with_one_retry(item: T) -> None:
            for _ in range(2):
                try:
                    answers[item] = read(item)
                except (Throttled, OutOfTime):
                    raise
                except RemoteError as error:
                    self.probe_reads()
                    failures[item] = error
                else:
                    failures.pop(item, None)
                    return

        self.each(read_with_one_retry, items)
        in_order = {item: answers[item] for item in items if item in answers}
        return in_order, failures

    def rosters(self, keys: Collection[K]) -> dict[K, Roster | None]:
        return self.each(lambda key: self.roster(*key), keys)

    def rosters_apart(
        self, keys: Collection[K]
    ) -> tuple[dict[K, Roster | None], dict[K, RemoteError]]:
        return self.each_apart(lambda key: self.roster(*key), keys)

    def ping(self) -> None:
        self.matching()

    def matching(self) -> Matching:
        return self.call(Matching, "GET", "/config/matching", "asked for its settings")

    def raise_review_threshold(self, wanted: int) -> int:
        """Gives the threshold that is then in force, which is never lower than before."""
        current = self.matching()
        if current.review_threshold >= wanted:
            return current.review_threshold
        body = json.dumps(current.model_dump(by_alias=True) | {"reviewThreshold": wanted}).encode()
        doing = "sent the review threshold"
        return self.call(Matching, "PUT", "/config/matching", doing, body=body).review_threshold

    def identifier_rules(self) -> list[Rule]:
        return self.call(Rules, "GET", "/config/identifier-rules", "asked for its rules").rules

    def register_source_system(self) -> bool:
        """Whether it is new to the tenant."""
        body = json.dumps({"code": settings.ENGINE_SOURCE_SYSTEM, "name": "Apaleo"}).encode()
        try:
            self.call(Shape, "POST", "/source-systems", "sent the source system", body=body)
        except RemoteError as error:
            if error.status != 409:
                raise
            return False
        return True

    def ingest(self, body: bytes, count: int) -> list[Result]:
        """Takes `count` records as a JSON array, so that the caller can bound a request's size."""
        doing = "sent records"
        host = replace(self.host, timeout=INGEST_TIMEOUT)
        results = self.call(Results, "POST", "/records", doing, host, body=body).results
        if len(results) != count:
            raise host.garbled(doing)
        return results

    def probe(self) -> None:
        """Raises unless the engine takes records now. It stores none of an unknown system."""
        record = {"sourceSystem": "unregistered-probe", "externalKey": "probe", "payload": {}}
        [result] = self.ingest(json.dumps([record]).encode(), 1)
        if result.refusal != "invalid-record":
            raise Unavailable(Side.ENGINE, "fails on every record; check its database")

    def probe_reads(self) -> None:
        """Raises unless the engine can say that it lacks an object, a guest and an identifier."""
        self.roster("reservation", "probe")
        self.guest(NO_GUEST)
        self.lookup("EXTERNAL_KEY", "probe")

    def lookup(self, kind: str, value: str) -> list[Profile]:
        """The guests who have an identifier. Its value is in the URL, which no error repeats."""
        query = {"identifier": value, "type": kind}
        return self.call(Profiles, "GET", "/guests", "asked who has a contact", query=query).guests

    def roster(self, object_type: str, object_id: str) -> Roster | None:
        path = f"/source-objects/{settings.ENGINE_SOURCE_SYSTEM}/{object_type}/{segment(object_id)}"
        return self.read(Roster, path, "asked for the people of a stay")

    def guest(self, guest_id: str) -> Guest | None:
        return self.read(Guest, f"/guests/{segment(guest_id)}", "asked for a guest")

    def absorbed_by(self, guest_id: str) -> list[str]:
        """Every guest that was merged into this one; none if it was itself absorbed."""
        path = f"/guests/{segment(guest_id)}/explain"
        history = self.read(History, path, "asked for a guest's merges")
        if history is None:
            return []
        absorbed_ids = []
        for event in history.events:
            absorbed_ids += event.absorbed_guest_ids or []
        return absorbed_ids

    def records(self, guest_id: str) -> dict[str, StoredRecord]:
        """An active guest's records as they were sent, by source record id."""
        path = f"/guests/{segment(guest_id)}/records"
        stored = self.read(StoredRecords, path, "asked for a guest's records")
        if stored is None:
            return {}
        return {record.id: record for record in stored.records}

    def read(self, shape: type[S], path: str, doing: str) -> S | None:
        """None for what the tenant does not have, or no longer has."""
        try:
            return self.call(shape, "GET", path, doing)
        except RemoteError as error:
            if isinstance(error, NotFound) or error.status == 410:
                return None
            raise

    def call(
        self,
        shape: type[S],
        method: str,
        path: str,
        doing: str,
        via: Host | None = None,
        **content: Any,
    ) -> S:
        host = via or self.host
        headers = {"X-API-Key": self.config.engine_api_key, "Content-Type": "application/json"}

        def ask() -> S:
            body = host.ask(method, path, doing, headers=headers, **content).body
            try:
                return shape.model_validate(body)
            except ValidationError:
                raise host.garbled(doing) from None

        return self.retry.call(ask)
