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
    extraction = Extraction()
    payload = body["payload"]
    _read_email(extraction, payload, rules)
    _read_phone(extraction, payload)
    _read_document(extraction, payload)
    _read_birthdate(extraction, payload)
    _read_keys(extraction, body)

    if not extraction.identifiers:
        extraction.flaws.append("nothing identifies this person")
    if isinstance(body.get("sourceObject"), dict):
        _read_object(extraction, body)
    return extraction


def unstorable(payload: Document) -> bool:
    return not isinstance(payload.get("email"), str | None) or _has_nul(payload)


def _read_email(extraction: Extraction, payload: Document, rules: Sequence[Rule]) -> None:
    email = plain_email(payload.get("email"))
    if not email:
        if _text(payload.get("email")):
            extraction.flaws.append("email is unusable")
        return

    extraction.normalised["email"] = email
    masks = [rule for rule in rules if rule.effect == "MASKED_ALIAS"]
    if not effect_on(("EMAIL", email), masks):
        extraction.identifiers.append(("EMAIL", email))
        return

    extraction.normalised["emailMasked"] = True
    if names := folded_names(payload):
        extraction.likenesses.append(Likeness("EMAIL_MASKED", email, names))


def _read_phone(extraction: Extraction, payload: Document) -> None:
    typed = _text(payload.get("phone"))
    if not typed:
        return

    if phone := e164(typed):
        extraction.normalised["phone"] = phone
        extraction.identifiers.append(("PHONE", phone))
    else:
        extraction.flaws.append("phone is unusable")


def _read_document(extraction: Extraction, payload: Document) -> None:
    paper = payload.get("idDocument")
    if paper is None:
        return

    if digest := document_digest(paper):
        extraction.identifiers.append(("ID_DOCUMENT", digest))
    else:
        extraction.flaws.append("idDocument is incomplete")


def _read_birthdate(extraction: Extraction, payload: Document) -> None:
    typed = _text(payload.get("birthdate"))
    if not typed:
        return

    try:
        born = date.fromisoformat(typed).isoformat()
    except ValueError:
        extraction.flaws.append("birthdate is unusable")
        return

    extraction.normalised["birthdate"] = born
    if names := folded_names(payload):
        initials = "".join(name[0] for name in names)
        likeness = Likeness("NAME_INITIALS_BIRTHDATE", f"{initials}:{born}", names)
        extraction.likenesses.insert(0, likeness)


def _read_keys(extraction: Extraction, body: Document) -> None:
    if loyalty_id := trimmed(body["payload"].get("loyaltyId")):
        extraction.identifiers.append(("LOYALTY_ID", loyalty_id))
    if guest_key := trimmed(body["payload"].get("externalGuestId")):
        extraction.identifiers.append(("EXTERNAL_KEY", f"{body['sourceSystem']}:{guest_key}"))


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
    kind = _text(paper.get("type"))
    number = WHITESPACE.sub("", _text(paper.get("number")))
    if not (kind and number):
        return None
    return hashlib.sha256(f"{kind}:{number}".upper().encode(errors="replace")).hexdigest()


def folded_names(payload: Document) -> tuple[str, ...]:
    """Without case, accents or order."""
    names = []
    for member in ("firstName", "lastName"):
        letters = unicodedata.normalize("NFD", _text(payload.get(member)).lower())
        name = "".join(letter for letter in letters if not unicodedata.combining(letter))
        if name:
            names.append(name)
    return tuple(sorted(names))


def _read_object(extraction: Extraction, body: Document) -> None:
    place = body["sourceObject"]
    kind = _text(place.get("type"))
    id = _text(place.get("id"))
    version = read_instant(place.get("version"))
    if kind and id and place.get("role") in ROLES and version is not None:
        extraction.object = (body["sourceSystem"], kind, id)
        extraction.version = version
        if read_instant(body.get("recordTimestamp")) not in (None, version):
            extraction.flaws.append("recordTimestamp differs from the version")
    else:
        extraction.flaws.append("sourceObject is unusable")
    for name in ("businessStart", "businessEnd"):
        if place.get(name) is not None and read_instant(place[name]) is None:
            extraction.flaws.append(f"{name} is unusable")


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _has_nul(value: object) -> bool:
    if isinstance(value, str):
        return "\0" in value
    if isinstance(value, dict):
        return "\0" in "".join(value) or any(map(_has_nul, value.values()))
    return isinstance(value, list) and any(map(_has_nul, value))
