"""Reads the body of a delivery. Only ids and the event type get past this module."""

import json
import re
from dataclasses import dataclass
from typing import Any

from connections.addresses import is_segment
from sync.mapping.versions import BOOKING, RESERVATION, Key

MAX_ID_LENGTH = 200


class NotAnEvent(ValueError):
    """Its text names the fault and quotes nothing of the body."""


@dataclass(frozen=True)
class Event:
    id: str
    type: str
    property_id: str
    key: Key | None
    """None for a topic other than reservation and booking."""


def parse(body: bytes) -> Event | None:
    """None for Apaleo's health check."""
    if not body.strip():
        return None
    try:
        members = json.loads(body, object_pairs_hook=with_lower_case_names)
    except (ValueError, RecursionError):
        raise NotAnEvent("The body is not JSON, or is nested too deeply.") from None
    if not isinstance(members, dict):
        raise NotAnEvent("The body is not a JSON object.")

    topic = word(members, "topic")
    action = word(members, "type")
    if (topic, action) == ("system", "healthcheck"):
        return None
    key = None
    if topic in (RESERVATION, BOOKING):
        key = Key(topic, text(members.get("data"), "entityId"))
        if not is_segment(key.id):
            raise NotAnEvent("data.entityId is not an id.")
    property_id = text(members, "propertyId") if members.get("propertyid") else ""
    return Event(text(members, "id"), f"{topic}/{action}", property_id, key)


def with_lower_case_names(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name.lower(): value for name, value in pairs}


def word(members: Any, name: str) -> str:
    value = text(members, name).lower()
    if not re.fullmatch(r"[\w./ -]+", value):
        raise NotAnEvent(f"{name} is not a name.")
    return value


def text(members: Any, name: str) -> str:
    value = members.get(name.lower()) if isinstance(members, dict) else None
    if isinstance(value, str) and 0 < len(value) <= MAX_ID_LENGTH and value.isprintable():
        return value
    raise NotAnEvent(f"{name} must be printable text of 1 to {MAX_ID_LENGTH} characters.")
