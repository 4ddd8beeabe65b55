"""The engine client of one connection."""

import json
import math
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from django.conf import settings
from pydantic import ValidationError

from connections.addresses import ENGINE_API, segment
from connections.clients.engine_answers import (
    Guest,
    History,
    Matching,
    NegativeRule,
    NegativeRules,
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
    TimedOut,
    Unavailable,
)
from connections.clients.http import Host
from connections.clients.retry import RetryPolicy, backoff
from connections.clients.threads import R, T, in_parallel
from connections.config import Config

# The engine has ten database connections, and ingest needs some of them.
PARALLEL_READS = 8
# Reads take no lock in the engine. An ingest may wait for the tenant's.
READ_TIMEOUT = 15
INGEST_TIMEOUT = 60
NO_GUEST = "00000000-0000-0000-0000-000000000000"
# Seconds. A 429 that asks for more is not waited out here, but becomes a time on the job's row.
SHORT_WAIT = 2
# Seconds without any answer from the engine, after which its 429s no longer count as short.
STANDSTILL = 3

# When each engine last answered this process, by the monotonic clock.
answered_at: dict[str, float] = {}

S = TypeVar("S", bound=Shape)
K = TypeVar("K", bound=tuple[str, str])


@dataclass(frozen=True)
class Engine:
    config: Config
    retry: RetryPolicy
    parallel_reads: int = PARALLEL_READS
    patience: float = math.inf
    """Seconds after which a request counts as out of time, though the deadline is not reached."""

    @cached_property
    def host(self) -> Host:
        url = self.config.engine_base_url + ENGINE_API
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
                except Throttled:
                    raise
                except RemoteError as error:
                    self.probe_reads()
                    failures[item] = error
                    # A read that hung would hold the others up as long again.
                    if isinstance(error, TimedOut):
                        return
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

    def set_review_threshold(self, current: Matching, value: int) -> Matching:
        body = json.dumps(current.model_dump(by_alias=True) | {"reviewThreshold": value}).encode()
        return self.call(Matching, "PUT", "/config/matching", "sent the threshold", body=body)

    def identifier_rules(self) -> list[Rule]:
        return self.call(Rules, "GET", "/config/identifier-rules", "asked for its rules").rules

    def negative_rules(self, page_size: int = 200) -> Iterator[NegativeRule]:
        """All that are in force. The engine cannot list those of one guest."""
        doing = "asked who must not be merged"
        query: dict[str, object] = {"limit": page_size}
        while True:
            page = self.call(NegativeRules, "GET", "/negative-rules", doing, query=query)
            yield from page.rules
            if not page.next_cursor or page.next_cursor == query.get("cursor"):
                return
            query["cursor"] = page.next_cursor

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

    def ingest(self, body: bytes, size: int, gate: Callable[[], None]) -> list[Result]:
        """Takes `size` records as a JSON array, so that the caller can bound a request's bytes.

        `gate` is called before each try, and raises if the records must no longer go.
        """
        doing = "sent records"
        host = replace(self.host, timeout=INGEST_TIMEOUT)
        results = self.call(Results, "POST", "/records", doing, host, gate, body=body).results
        if len(results) != size:
            raise host.garbled(doing)
        return results

    def probe(self) -> None:
        """Raises unless the engine takes records now. It stores none of an unknown system."""
        record = {"sourceSystem": "unregistered-probe", "externalKey": "probe", "payload": {}}
        [result] = self.ingest(json.dumps([record]).encode(), 1, gate=lambda: None)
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
        gate: Callable[[], None] = lambda: None,
        **content: Any,
    ) -> S:
        host = via or self.host
        headers = {"X-API-Key": self.config.engine_api_key, "Content-Type": "application/json"}

        def ask() -> S:
            gate()
            deadline = min(host.deadline, time.monotonic() + self.patience)
            limited = host if deadline == host.deadline else replace(host, deadline=deadline)
            body = limited.ask(method, path, doing, headers=headers, **content).body
            answered_at[host.url] = time.monotonic()
            try:
                return shape.model_validate(body)
            except ValidationError:
                raise host.garbled(doing) from None

        return self.retry.call(lambda: self.wait_out_short_429s(ask))

    def wait_out_short_429s(self, request: Callable[[], S]) -> S:
        """Under a proxy's rate limit, giving up would lose the answers of a round, every time."""
        began = time.monotonic()
        tries = 0
        while True:
            try:
                return request()
            except Throttled as error:
                tries += 1
                pause = error.retry_after or backoff(tries, first=0.1, longest=1).total_seconds()
                now = time.monotonic()
                # While other requests get through, this one's turn will come.
                last_progress = max(began, answered_at.get(self.host.url, 0))
                if pause > SHORT_WAIT or now + pause - last_progress > STANDSTILL:
                    raise
                if now + pause >= self.retry.deadline:
                    raise OutOfTime(Side.ENGINE, "allows too few requests a second") from None
            time.sleep(pause)
