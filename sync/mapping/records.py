"""From versions to the engine's records, and from a stored payload back to its person."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sync.mapping import cards
from sync.mapping.documents import (
    ID_DOCUMENT,
    MATCHED,
    Document,
    day_created,
    has_value,
    only,
    trimmed,
    without_nul,
)
from sync.mapping.versions import BOOKING, RESERVATION, Identity, Key, Person, Slot, Version

ENTRY_NAMES = {
    "PRIMARY_GUEST": "primaryGuest",
    "ADDITIONAL_GUEST": "additionalGuests[{}]",
    "BOOKER": "booker",
}
COMMENTS = ("comment", "guestComment", "bookerComment")
# The engine shows all of `person` in the guest's profile, so only what a profile needs goes there.
PROFILE_FIELDS = (
    "title", "gender", "middleInitial", "secondLastName", "preferredLanguage",
    "nationalityCountryCode",
)  # fmt: skip
NESTED_PROFILE_FIELDS = {
    "address": ("addressLine1", "addressLine2", "postalCode", "city", "regionCode", "countryCode"),
    "company": ("name",),
}
# All that a profile can have whose records are the connector's. The engine adds `emailMasked`.
OUR_MEMBERS = {*MATCHED.values(), "externalGuestId", "person", RESERVATION, BOOKING, "emailMasked"}


class Kind(StrEnum):
    """The kinds of contact, as the engine names them."""

    EMAIL = "EMAIL"
    PHONE = "PHONE"
    ID_DOCUMENT = "ID_DOCUMENT"


@dataclass(frozen=True, repr=False)
class Carried:
    """What one record gives the engine to match on."""

    withheld: frozenset[Kind] = frozenset()
    phone: str = ""
    """In E.164. Empty if the person's is not valid."""
    external_guest_id: str = ""
    has_filler_birth_date: bool = False


def records(
    version: Version,
    source_system: str,
    carried: Mapping[Slot, Carried],
    send_comments: bool = False,
) -> list[dict[str, Any]]:
    context = {name: value for name, value in version.context.items() if name not in COMMENTS}
    if send_comments:
        for name, text in only(COMMENTS, version.context).items():
            context[name] = cards.masked(str(text))

    version_records = []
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
            "sourceObject": without_none(source_object),
            "payload": payload(person, carried[person.slot]) | {version.key.type: context},
        }
        version_records.append(without_none(record))
    return version_records


def without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def as_json(batch: list[dict[str, Any]]) -> bytes:
    text = json.dumps(batch, separators=(",", ":"))
    # Looking at the text first spares nearly every record a walk through its members.
    if "\\u0000" in text:
        text = json.dumps(without_nul(batch), separators=(",", ":"))
    return text.encode()


def payload(person: Person, carried: Carried) -> dict[str, Any]:
    """What the engine must not match on goes under `person`, where `verify` still finds it."""
    identity = person.identity
    matched: dict[str, Any] = {
        "firstName": identity.first_name,
        "lastName": identity.last_name,
        "email": identity.email,
        "phone": carried.phone,
        "birthdate": identity.birthdate,
        "externalGuestId": carried.external_guest_id,
    }
    shown = only(PROFILE_FIELDS, person.entry)
    for name, fields in NESTED_PROFILE_FIELDS.items():
        shown[name] = only(fields, members(person.entry, name))

    withheld = {}
    if Kind.EMAIL in carried.withheld:
        withheld["email"] = matched.pop("email")
    if carried.has_filler_birth_date:
        withheld["birthdate"] = matched.pop("birthdate")
    if Kind.PHONE in carried.withheld:
        withheld["phone"] = identity.phone
        del matched["phone"]
    elif identity.phone != carried.phone:
        shown["phone"] = identity.phone
    # Whoever reads the typed number again needs the country that it was read in.
    if carried.phone and not identity.phone.startswith("+") and not person.own_country:
        shown["phoneCountryCode"] = person.property_country
    if withheld:
        shown["withheld"] = withheld

    # The engine matches on a number only together with its type, and shows neither.
    document = {"type": identity.document_type, "number": identity.document_number}
    if not identity.document_number or Kind.ID_DOCUMENT in carried.withheld:
        shown["identificationType"] = document.pop("type")
    matched["idDocument"] = without_blanks(document)
    matched["person"] = without_blanks(shown)
    return without_blanks(matched)


def without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if has_value(value)}


def stored_identity(stored: Document) -> Identity:
    """Apaleo's own values in a payload that the engine holds.

    It also reads the Java connector's, which withholds nothing and has half a document in `person`.
    """
    person = members(stored, "person")
    document = members(stored, "idDocument")
    as_typed = {**stored, **members(person, "withheld"), **only(["phone"], person)}

    values = [as_typed.get(name) for name in MATCHED.values()]
    for apaleo_name, engine_name in ID_DOCUMENT.items():
        values.append(document.get(engine_name, person.get(apaleo_name)))
    return Identity(*map(trimmed, values))


def stored_person(stored: Document) -> Person:
    """The person in a record or a profile, whichever system sent it."""
    entry = {**stored, **members(stored, "person")}
    context = members(stored, RESERVATION) or members(stored, BOOKING)
    country = trimmed(entry.get("phoneCountryCode"))
    return Person(Slot(""), stored_identity(stored), entry, day_created(context), country)


def stored_withheld(stored: Document) -> set[Kind]:
    """The kinds of contact that a stored record was sent without."""
    person = members(stored, "person")
    withheld = members(person, "withheld")
    kinds = set()
    if withheld.get("email"):
        kinds.add(Kind.EMAIL)
    if withheld.get("phone"):
        kinds.add(Kind.PHONE)
    if person.get("identificationType") and members(stored, "idDocument").get("number"):
        kinds.add(Kind.ID_DOCUMENT)
    return kinds


def stored_booking_id(key: Key, stored: Document) -> str:
    if key.type == BOOKING:
        return key.id
    return trimmed(members(stored, RESERVATION).get("bookingId")) or key.id


def members(document: Document, name: str) -> Document:
    value = document.get(name)
    return value if isinstance(value, dict) else {}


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
