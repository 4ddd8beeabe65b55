"""From versions to the engine's records, and from a stored payload back to its person."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from sync.mapping import cards
from sync.mapping.contacts import Kind, in_e164
from sync.mapping.documents import (
    ID_DOCUMENT,
    MATCHED,
    Document,
    has_value,
    only,
    trimmed,
    without_nul,
)
from sync.mapping.ledger import Request, Withheld
from sync.mapping.likeness import Digests
from sync.mapping.versions import BOOKING, RESERVATION, Identity, Key, Person, Slot, Version

ENTRY_NAMES = {
    "PRIMARY_GUEST": "primaryGuest",
    "ADDITIONAL_GUEST": "additionalGuests[{}]",
    "BOOKER": "booker",
}
COMMENTS = ("comment", "guestComment", "bookerComment")
# The engine shows all of `person` in the guest's profile.
NOT_UNDER_PERSON = frozenset(
    {*MATCHED, "identificationNumber", "identificationAdditionalNumber", "personalTaxId"}
)
MEMBERS = {Kind.EMAIL: "email", Kind.PHONE: "phone"}

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def records(
    version: Version, source_system: str, withheld: Withheld, send_comments: bool = False
) -> list[dict[str, Any]]:
    context = {name: value for name, value in version.context.items() if name not in COMMENTS}
    if send_comments:
        comments = only(COMMENTS, version.context).items()
        context |= {name: cards.masked(str(text)) for name, text in comments}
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
        kinds = [one.kind for one in withheld.get(person.slot, ())]
        record = {
            "sourceSystem": source_system,
            "externalKey": f"{version.key.id}:{entry_name}:{version.modified}",
            "recordTimestamp": version.modified if version.instant else None,
            "sourceObject": only(source_object, source_object),
            "payload": payload(person, kinds) | {version.key.type: context},
        }
        found.append(only(record, record))
    return found


def as_json(batch: list[dict[str, Any]]) -> bytes:
    text = encode(batch)
    # Looking at the text first spares nearly every record a walk through its members.
    return (encode(without_nul(batch)) if "\\u0000" in text else text).encode()


def payload(person: Person, withheld: Collection[Kind]) -> dict[str, Any]:
    entry, identity = person.entry, person.identity
    own = {
        name: entry[field]
        for (field, name), given in zip(MATCHED.items(), identity, strict=False)
        if given
    }
    rest = {field: entry[field] for field in entry if field not in NOT_UNDER_PERSON}
    rest = only(rest, rest)
    if kept_back := {name: own.pop(name) for kind, name in MEMBERS.items() if kind in withheld}:
        rest["withheld"] = kept_back
    if "phone" in own and (number := in_e164(identity.phone, person.country)):
        rest["phone"], own["phone"] = own["phone"], number
    if identity.document_number:
        # The engine matches on a number only together with its type, and shows neither.
        own["idDocument"] = {"number": entry["identificationNumber"]}
        if identity.document_type and Kind.ID_DOCUMENT not in withheld:
            own["idDocument"] = {"type": rest.pop("identificationType")} | own["idDocument"]
    return own | {"person": rest} if has_value(rest) else own


def stored_identity(stored: Document) -> Identity:
    """Apaleo's own values in a payload that the engine holds, also in one from the Java connector,
    which withholds nothing and keeps half a document under `person`.
    """
    document, rest = members(stored, "idDocument"), members(stored, "person")
    own = {**stored, **members(rest, "withheld"), **only(["phone"], rest)}
    parts = [document.get(name, rest.get(field)) for field, name in ID_DOCUMENT.items()]
    return Identity(*map(trimmed, [*map(own.get, MATCHED.values()), *parts]))


def stored_requests(
    external_key: str, stored: Document, digests: Digests
) -> tuple[Request, Request]:
    """What a stored record carried as identifiers, and what was withheld from it."""
    document, rest = members(stored, "idDocument"), members(stored, "person")
    identity, kept_back = stored_identity(stored), members(rest, "withheld")
    carried = identity._replace(
        email=trimmed(stored.get("email")),
        phone=trimmed(stored.get("phone")),
        document_type=trimmed(document.get("type")),
    )
    withheld = identity._replace(
        email=trimmed(kept_back.get("email")),
        phone=trimmed(kept_back.get("phone")),
        document_number="" if carried.document_type else trimmed(document.get("number")),
    )
    # With no address: a phone that was sent without a + is not the number that it stands for.
    person, object_id = Person(Slot(""), carried, {}), external_key.partition(":")[0]
    return (
        Request.of(object_id, person, digests),
        Request.of(object_id, replace(person, identity=withheld, entry=rest), digests),
    )


def stored_withholdings(key: Key, payloads: Mapping[Slot, Document], digests: Digests) -> Withheld:
    requests = {slot: stored_requests(key.id, one, digests)[1] for slot, one in payloads.items()}
    return {slot: [*map(one.withholding, one.contacts)] for slot, one in requests.items()}


def members(document: Document, name: str) -> Document:
    found = document.get(name)
    return found if isinstance(found, dict) else {}


def parse_key(external_key: str) -> tuple[Key, Slot, str] | None:
    """The object, slot and version that a record's key names."""
    pattern = r"(.+?):(booker|primaryGuest|additionalGuests\[(\d+)\]):(.*)"
    if not (parts := re.fullmatch(pattern, external_key)):
        return None
    object_id, entry, position, modified = parts.groups()
    if entry == "booker":
        return Key(BOOKING, object_id), Slot("BOOKER"), modified
    slot = Slot("ADDITIONAL_GUEST", int(position)) if position else Slot("PRIMARY_GUEST")
    return Key(RESERVATION, object_id), slot, modified
