"""An account's subscriptions, and the deliveries that it still owes them."""

import contextlib
import threading
import time
import uuid

from ..clock import Clock, spell
from ..messages import Document
from . import courier

RETRY_SECONDS = 1.0


class Webhooks:
    def __init__(self, code: str, clock: Clock, news: threading.Event) -> None:
        self.code = code
        self.clock = clock
        self.lock = threading.RLock()
        self.subscriptions: dict[str, Document] = {}
        # Event types that are accepted and not stored, and topics that are answered with 403.
        self.dropped_events: set[str] = set()
        self.refused_events: set[str] = set()
        self.forbidden_topics: set[str] = set()
        self.outbox: list[tuple[str, Document]] = []
        self.acknowledged: set[str] = set()
        self._news = news
        self._delivering = threading.Lock()
        self._retry_at: dict[tuple[str, object], float] = {}

    def add_subscription(self, document: Document) -> str:
        stored = {"id": str(uuid.uuid4()), "created": spell(int(self.clock.time())), **document}
        with self.lock:
            self.subscriptions[stored["id"]] = stored
        return str(stored["id"])

    def event(
        self, topic: str, type: str, entity_id: str | None, property_id: str | None = None
    ) -> Document:
        body: Document = {
            "id": str(uuid.uuid4()),
            "topic": topic,
            "type": type,
            "accountId": self.code,
            "timestamp": int(self.clock.time() * 1000),
        }
        if property_id is not None:
            body["propertyId"] = property_id
        if entity_id is not None:
            body["data"] = {"entityId": entity_id}
        return body

    def health_check(self, url: str) -> bool:
        return courier.post(url, {**self.event("system", "healthcheck", None), "propertyIds": []})

    def notify(self, topic: str, type: str, entity_id: str, property_id: str | None = None) -> None:
        body = self.event(topic, type, entity_id, property_id)
        with self.lock:
            for subscription in list(self.subscriptions.values()):
                url = subscription.get("endpointUrl", "")
                if _wants(subscription, body) and courier.loopback_address(url):
                    self.outbox.append((url, body))
        self._news.set()

    def deliver(self, only_due: bool = False) -> int:
        """Posts the outbox, keeps what got no 2xx, and returns how many were acknowledged."""
        acknowledged = 0
        with self._delivering:
            for url, body in self.outbox.copy():
                attempt = (url, body.get("id"))
                if only_due and self._retry_at.get(attempt, 0) > time.monotonic():
                    continue
                if not courier.post(url, body):
                    self._retry_at[attempt] = time.monotonic() + RETRY_SECONDS
                    continue
                acknowledged += 1
                self._retry_at.pop(attempt, None)
                self.acknowledged.add(body.get("id", ""))
                # The caller may have emptied the outbox meanwhile, to lose deliveries on purpose.
                with self.lock, contextlib.suppress(ValueError):
                    self.outbox.remove((url, body))
        return acknowledged


def _wants(subscription: Document, body: Document) -> bool:
    # A booking event has no property, so it never passes a property filter.
    properties = subscription.get("propertyIds")
    if properties and body.get("propertyId") not in properties:
        return False

    topic = body["topic"].lower()
    matching_names = (f"{topic}/{body['type']}", f"{topic}/*", topic)
    events = subscription.get("events") or []
    topics = subscription.get("topics") or []
    return any(name.lower() in matching_names for name in [*events, *topics])
