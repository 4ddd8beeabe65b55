"""What the engine reads out of a posted record: identifiers, its place on an object, and flaws."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import phonenumbers

from ..clock import read_instant
from ..messages import Document
from .rules import Identifier, Rule, effect_on

ObjectKey = tuple[str, str, str]

ROLES = ("PRIMARY_GUEST", "ADDITIONAL_GUEST", "BOOKER")
# As in the engine, a no-break space is not whitespace.
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+", re.ASCII)
WHITESPACE = re.compile(r"\s", re.ASCII)
SPACE_AND_CONTROLS = "".join(map(chr, range(ord(" ") + 1)))


class Likeness(NamedTuple):
    """One name with one birthdate or relay alias: enough for a review, never enough to join.

    The engine also scores names that are only similar, so it queues somewhat more.
    """

    kind: str
    value: str
    names: tuple[str, ...]


@dataclass(slots=True)
class Extraction:
    normalised: Document = field(default_factory=dict)
    identifiers: list[Identifier] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    likenesses: list[Likeness] = field(default_factory=list)
    object: ObjectKey | None = None
    version: float = 0.0


def extract(body: Document, rules: Sequence[Rule]) -> Extraction:
    found = Extraction()
    _read_person(found, body["payload"], rules)
    _read_keys(found, body)
    if not found.identifiers:
        found.flaws.append("nothing identifies this person")
    if isinstance(body.get("sourceObject"), dict):
        _read_object(found, body)
    return found


def unstorable(payload: Document) -> bool:
    return not isinstance(payload.get("email"), str | None) or _has_nul(payload)


def _read_person(found: Extraction, payload: Document, rules: Sequence[Rule]) -> None:
    if email := plain_email(payload.get("email")):
        found.normalised["email"] = email
        masks = (rule for rule in rules if rule.effect == "MASKED_ALIAS")
        if effect_on(("EMAIL", email), masks):
            found.normalised["emailMasked"] = True
            if names := _names(payload):
                found.likenesses.append(Likeness("EMAIL_MASKED", email, names))
        else:
            found.identifiers.append(("EMAIL", email))
    elif _text(payload.get("email")):
        found.flaws.append("email is unusable")
    if typed := _text(payload.get("phone")):
        if phone := e164(typed):
            found.normalised["phone"] = phone
            found.identifiers.append(("PHONE", phone))
        else:
            found.flaws.append("phone is unusable")
    if (paper := payload.get("idDocument")) is not None:
        if digest := document_digest(paper):
            found.identifiers.append(("ID_DOCUMENT", digest))
        else:
            found.flaws.append("idDocument is incomplete")
    if typed := _text(payload.get("birthdate")):
        try:
            born = found.normalised["birthdate"] = date.fromisoformat(typed).isoformat()
        except ValueError:
            found.flaws.append("birthdate is unusable")
        else:
            if names := _names(payload):
                key = f"{''.join(name[0] for name in names)}:{born}"
                found.likenesses.insert(0, Likeness("NAME_INITIALS_BIRTHDATE", key, names))


def _read_keys(found: Extraction, body: Document) -> None:
    if loyalty_id := trimmed(body["payload"].get("loyaltyId")):
        found.identifiers.append(("LOYALTY_ID", loyalty_id))
    if guest_key := trimmed(body["payload"].get("externalGuestId")):
        found.identifiers.append(("EXTERNAL_KEY", f"{body['sourceSystem']}:{guest_key}"))


def trimmed(value: object) -> str:
    if not isinstance(value, str):
        return ""
    return value.strip(SPACE_AND_CONTROLS)


def plain_email(typed: object) -> str | None:
    email = trimmed(typed).lower()
    if not EMAIL.fullmatch(email):
        return None
    return email


def e164(typed: str) -> str | None:
    try:
        number = phonenumbers.parse(typed)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_valid_number(number):
        return None
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def document_digest(paper: object) -> str | None:
    if not isinstance(paper, dict):
        return None
    kind, number = _text(paper.get("type")), WHITESPACE.sub("", _text(paper.get("number")))
    if not (kind and number):
        return None
    return hashlib.sha256(f"{kind}:{number}".upper().encode(errors="replace")).hexdigest()


def _names(payload: Document) -> tuple[str, ...]:
    """Without case, accents or order."""
    typed = (_text(payload.get(name)).lower() for name in ("firstName", "lastName"))
    letters = (unicodedata.normalize("NFD", name) for name in typed)
    folded = ("".join(c for c in name if not unicodedata.combining(c)) for name in letters)
    return tuple(sorted(filter(None, folded)))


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
