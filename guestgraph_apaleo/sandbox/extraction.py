"""What the engine reads out of a posted record: identifiers, its place on an object, and flaws."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import date

from .clock import read_instant
from .messages import Document

Identifier = tuple[str, str]
ObjectKey = tuple[str, str, str]

ROLES = ("PRIMARY_GUEST", "ADDITIONAL_GUEST", "BOOKER")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
PHONE = re.compile(r"\+[1-9]\d{7,14}")
PUNCTUATION = re.compile(r"[\s()./-]")


@dataclass(slots=True)
class Extraction:
    normalised: dict[str, str] = field(default_factory=dict)
    identifiers: list[Identifier] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    # Name and birthdate: enough to queue a review, never enough to join.
    likeness: tuple[str, str, str] | None = None
    object: ObjectKey | None = None
    version: float = 0.0


def extract(body: Document) -> Extraction:
    found = Extraction()
    _read_person(found, body["payload"])
    if isinstance(body.get("sourceObject"), dict):
        _read_object(found, body)
    return found


def unstorable(payload: Document) -> bool:
    return not isinstance(payload.get("email"), str | None) or _has_nul(payload)


def _read_person(found: Extraction, payload: Document) -> None:
    email = _text(payload.get("email")).lower()
    phone = PUNCTUATION.sub("", _text(payload.get("phone")))
    for name, value, pattern in (("email", email, EMAIL), ("phone", phone, PHONE)):
        if pattern.fullmatch(value):
            found.normalised[name] = value
            found.identifiers.append((name.upper(), value))
        elif value:
            found.flaws.append(f"{name} is unusable")
    if (paper := payload.get("idDocument")) is not None:
        parts = [_text(paper.get(p)) for p in ("type", "number")] if isinstance(paper, dict) else []
        if parts and all(parts):
            digest = hashlib.sha256(":".join(parts).upper().encode(errors="replace")).hexdigest()
            found.identifiers.append(("ID_DOCUMENT", digest))
        else:
            found.flaws.append("idDocument is incomplete")
    if born := _text(payload.get("birthdate")):
        try:
            found.normalised["birthdate"] = date.fromisoformat(born).isoformat()
            first, last = (_text(payload.get(name)).lower() for name in ("firstName", "lastName"))
            found.likeness = first, last, born
        except ValueError:
            found.flaws.append("birthdate is unusable")
    if not found.identifiers:
        found.flaws.append("nothing identifies this person")


def _read_object(found: Extraction, body: Document) -> None:
    place = body["sourceObject"]
    kind, id = _text(place.get("type")), _text(place.get("id"))
    version = read_instant(place.get("version"))
    if kind and id and place.get("role") in ROLES and version is not None:
        found.object, found.version = (body["sourceSystem"], kind, id), version
        if read_instant(body.get("recordTimestamp")) not in (None, version):
            found.flaws.append("recordTimestamp differs from the version")
    else:
        found.flaws.append("sourceObject is unusable")
    for name in ("businessStart", "businessEnd"):
        if place.get(name) is not None and read_instant(place[name]) is None:
            found.flaws.append(f"{name} is unusable")


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _has_nul(value: object) -> bool:
    if isinstance(value, str):
        return "\0" in value
    if isinstance(value, dict):
        return "\0" in "".join(value) or any(map(_has_nul, value.values()))
    return isinstance(value, list) and any(map(_has_nul, value))
