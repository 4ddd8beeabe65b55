"""Apaleo's calls for webhook subscriptions, which the code calls hooks."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from connections.addresses import segment
from connections.clients.apaleo import Apaleo, Document, has_id
from connections.clients.errors import NotFound, Unavailable


@dataclass(frozen=True)
class Hook:
    """A webhook subscription as Apaleo holds it."""

    endpoint: str
    events: frozenset[str]
    property_ids: frozenset[str]

    @classmethod
    def of(cls, document: Document) -> "Hook":
        return cls(
            str(document.get("endpointUrl") or ""),
            frozenset(event.lower() for event in document.get("events") or []),
            frozenset(document.get("propertyIds") or []),
        )

    def as_json(self) -> bytes:
        document = {"endpointUrl": self.endpoint, "events": sorted(self.events)}
        if self.property_ids:
            document["propertyIds"] = sorted(self.property_ids)
        return json.dumps(document).encode()


def list_hooks(apaleo: Apaleo) -> dict[str, Hook]:
    """Every subscription of the account by id, other tools' too."""
    doing = "asked for the subscriptions"
    try:
        listed = call(apaleo, "GET", "", doing)
    except NotFound:
        return {}
    if listed is None:
        return {}
    if not isinstance(listed, list) or not all(map(has_id, listed)):
        raise apaleo.api.garbled(doing)
    try:
        return {item["id"]: Hook.of(item) for item in listed}
    except (AttributeError, TypeError):
        raise apaleo.api.garbled(doing) from None


def create_hook(apaleo: Apaleo, hook: Hook) -> str:
    doing = "asked to create the subscription"
    created = call(apaleo, "POST", "", doing, repeatable=False, body=hook.as_json())
    if not has_id(created):
        raise apaleo.api.garbled(doing)
    return str(created["id"])


def replace_hook(apaleo: Apaleo, hook_id: str, hook: Hook) -> None:
    doing = "asked to replace the subscription"
    call(apaleo, "PUT", f"/{segment(hook_id)}", doing, body=hook.as_json())


def delete_hook(apaleo: Apaleo, hook_id: str) -> None:
    """Asks twice where the first answer leaves open whether it worked."""
    path = f"/{segment(hook_id)}"
    doing = "asked to delete the subscription"
    with suppress(NotFound):
        try:
            call(apaleo, "DELETE", path, doing)
        except Unavailable:
            call(apaleo, "DELETE", path, doing)


def call(apaleo: Apaleo, method: str, path: str, doing: str, **content: Any) -> Any:
    host = apaleo.host(settings.APALEO_WEBHOOK_URL)
    return apaleo.call(host, method, f"/v1/subscriptions{path}", doing, **content).body
