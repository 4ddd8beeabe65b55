"""One tenant of the engine: its ingest, and what a test may read from it or do to it."""

import threading
import time
from collections.abc import Callable, Collection
from copy import deepcopy

from .. import oracle
from ..clock import read_instant
from ..messages import Document
from . import views
from .entities import Hop, Record, new_id
from .extraction import extract, unstorable
from .graph import Graph


class Tenant:
    def __init__(self, key: str) -> None:
        self.key = key
        self.graph = Graph()
        self.received = 0
        self.busy: list[tuple[float, float]] = []
        self.refuse: Callable[[Document], bool] | None = None
        # Without its database the engine still answers 200, and fails each record.
        self.has_database = True
        # Guards the graph for moments only, so that reads never wait behind slow ingest.
        self.lock = threading.RLock()
        self._ingest_lock = threading.Lock()

    @property
    def records(self) -> dict[str, Record]:
        return self.graph.records

    def ingest(self, body: object, latency: float, store: bool) -> Document:
        """One record is one transaction, so parallel requests take turns record by record."""
        with self._ingest_lock:
            start = time.monotonic()
            self.received += 1
            if latency:
                time.sleep(latency)
            result = self._take(body if isinstance(body, dict) else {}, store)
            self.busy.append((start, time.monotonic()))
        return result

    def roster(
        self, type: str, id: str, source_system: str = "apaleo"
    ) -> dict[oracle.Slot, Record]:
        with self.lock:
            records = self.graph.roster((source_system, type, id))
        return {views.slot(record): record for record in records}

    def people(
        self, type: str, id: str, source_system: str = "apaleo"
    ) -> dict[oracle.Slot, oracle.Person]:
        roster = self.roster(type, id, source_system)
        return {slot: oracle.person_in(record.body["payload"]) for slot, record in roster.items()}

    def merge(self, survivor_id: str, absorbed_id: str) -> None:
        with self.lock:
            self.graph.merge(str(survivor_id), str(absorbed_id))

    def unmerge(self, guest_id: str, record_ids: Collection[str]) -> list[str]:
        """Gives each record a new guest. Over HTTP, as in the engine, they are matched afresh."""
        with self.lock:
            detached = self.graph.unmerge(str(guest_id), list(map(str, record_ids)), rematch=False)
            return [record.guest_id for record in detached]

    def retire(self, guest_id: str) -> None:
        with self.lock:
            guest = self.graph.remove(str(guest_id))
            self.graph.retired[guest.id] = Hop(guest.id, "SPLIT", [])

    def forget(self, guest_id: str) -> None:
        with self.lock:
            if not self.graph.retired.pop(str(guest_id), None):
                self.graph.remove(str(guest_id))

    def delete_records(self, record_ids: Collection[object]) -> None:
        """As an administrator does in SQL: the records go, and each guest who is left with none.

        A guest who keeps a record keeps the whole profile and every identifier too, since the
        engine derives them only when it links a record.
        """
        with self.lock:
            self.graph.delete(set(map(str, record_ids)))

    def empty(self) -> None:
        self.restore(Graph())

    def snapshot(self) -> Graph:
        with self.lock:
            return deepcopy(self.graph)

    def restore(self, snapshot: Graph) -> None:
        with self.lock:
            self.graph = deepcopy(snapshot)

    def _take(self, body: Document, store: bool) -> Document:
        key = body.get("externalKey")
        source = body.get("sourceSystem")
        if not (isinstance(key, str) and key.strip() and isinstance(body.get("payload"), dict)):
            return views.refused(key, 400, "A record needs an externalKey and a payload")
        timestamp = body.get("recordTimestamp")
        if isinstance(timestamp, str) and timestamp.strip() and read_instant(timestamp) is None:
            return views.refused(key, 400, f"recordTimestamp {timestamp!r} is no instant")
        if not isinstance(body.get("sourceObject"), dict | None):
            return views.refused(key, 400, "sourceObject is not an object")

        if not self.has_database:
            return views.refused(key, 500, "The record could not be stored")
        if not isinstance(source, str) or source not in self.graph.source_systems:
            return views.refused(key, 400, f"Source system {source!r} is not registered")
        if self.refuse and self.refuse(body):
            return views.refused(key, 500, "The record could not be stored")
        if not store:
            return views.result(key, "CREATED_GUEST", new_id(), new_id())
        with self.lock:
            reviews: list[str] = []
            record = self.graph.by_source_key.get((source, key))
            if record:
                status = "DUPLICATE_IGNORED"
            elif "\0" in key or unstorable(body["payload"]):
                return views.refused(key, 500, "The record could not be stored")
            else:
                extraction = extract(body, self.graph.rules)
                record, status, reviews = self.graph.add(body, extraction)
            flagged = bool(record.found.flaws)
            return views.result(key, status, record.id, record.guest_id, flagged, reviews)
