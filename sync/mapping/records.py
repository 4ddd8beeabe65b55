"""From versions to the engine's records, and back."""

import json
from typing import Any

from sync.mapping.documents import ID_DOCUMENT, MATCHED, Document, only, trimmed, without_nul
from sync.mapping.versions import Identity, Version

ENTRY_NAMES = {
    "PRIMARY_GUEST": "primaryGuest",
    "ADDITIONAL_GUEST": "additionalGuests[{}]",
    "BOOKER": "booker",
}

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def records(version: Version, source_system: str) -> list[dict[str, Any]]:
    found = []
    for person in version.people:
        role, position = person.slot
        source_object = {
            "type": version.key.type,
            "id": version.key.id,
            "role": role,
            "position": position,
            "version": version.modified,
            "businessStart": version.start,
            "businessEnd": version.end,
        }
        entry_name = ENTRY_NAMES[role].format(position)
        record = {
            "sourceSystem": source_system,
            "externalKey": f"{version.key.id}:{entry_name}:{version.modified}",
            "recordTimestamp": version.modified if version.instant else None,
            "sourceObject": only(source_object, source_object),
            "payload": payload(person.entry) | {version.key.type: version.context},
        }
        found.append(only(record, record))
    return found


def as_json(batch: list[dict[str, Any]]) -> bytes:
    text = encode(batch)
    # Looking at the text first spares nearly every record a walk through its members.
    return (encode(without_nul(batch)) if "\\u0000" in text else text).encode()


def payload(entry: Document) -> dict[str, Any]:
    rest = only(entry, entry)
    own = {name: rest.pop(field, None) for field, name in MATCHED.items()}
    own = {name: value for name, value in own.items() if trimmed(value)}
    if all(trimmed(rest.get(field)) for field in ID_DOCUMENT):
        own["idDocument"] = {name: rest.pop(field) for field, name in ID_DOCUMENT.items()}
    return own | {"person": rest}


def stored_identity(stored: Document) -> Identity:
    """The identity of a payload that the engine holds: `payload` in reverse."""
    document, rest = stored.get("idDocument") or {}, stored.get("person") or {}
    own = [stored.get(name) for name in MATCHED.values()]
    parts = [document.get(name, rest.get(field)) for field, name in ID_DOCUMENT.items()]
    return Identity(*map(trimmed, own + parts))
