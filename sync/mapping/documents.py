"""From Apaleo's documents to versions."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from sync.mapping.versions import (
    BOOKING,
    RESERVATION,
    Identity,
    Key,
    Person,
    Slot,
    Stay,
    Version,
    instant,
)

Document = Mapping[str, Any]
Covers = Callable[[str], bool]
Countries = Mapping[str, str]
"""The country of each property."""
UNKNOWN: Countries = {}

# What the engine matches on, by Apaleo's name. Only a person's own entry may fill these.
MATCHED = {
    "firstName": "firstName",
    "lastName": "lastName",
    "email": "email",
    "phone": "phone",
    "birthDate": "birthdate",
}
ID_DOCUMENT = {"identificationType": "type", "identificationNumber": "number"}
IDENTITY = (*MATCHED, *ID_DOCUMENT)

# Lists of what may travel, so that a field Apaleo adds later, a card for one, stays behind.
RESERVATION_CONTEXT = (
    "bookingId", "status", "channelCode", "source", "company", "externalReferences",
    "externalCode", "comment", "guestComment", "travelPurpose", "property", "unitGroup",
    "ratePlan", "adults", "childrenAges", "created", "modified", "arrival", "departure",
)  # fmt: skip
BOOKING_CONTEXT = ("groupId", "comment", "bookerComment", "created", "modified")
STAY_CONTEXT = ("id", "status", "property", "arrival", "departure", "channelCode")


def key(object_type: str, document: Document) -> Key:
    return Key(object_type, without_nul(document["id"]))


def modified(document: Document) -> datetime | None:
    return instant(document.get("modified"))


def property_id(document: Document) -> str:
    match document:
        case {"property": {"id": str(code)}}:
            return str(without_nul(code))
    return ""


def reservation(
    document: Document, covers: Covers, countries: Countries = UNKNOWN
) -> Version | None:
    """None if it is at a property that the connection does not cover."""
    if not covers(property_id(document)):
        return None
    entries = {Slot("PRIMARY_GUEST"): document.get("primaryGuest")}
    for position, entry in enumerate(document.get("additionalGuests") or []):
        entries[Slot("ADDITIONAL_GUEST", position)] = entry
    country = countries.get(property_id(document), "")
    bookers = people({Slot("BOOKER"): document.get("booker")}, document, country)
    stay = Stay(
        booking_id=trimmed(document.get("bookingId")),
        property_id=property_id(document),
        arrival=trimmed(document.get("arrival")),
        departure=trimmed(document.get("departure")),
        stay_status=trimmed(document.get("status")),
        channel_code=trimmed(document.get("channelCode")),
    )
    return Version(
        key=key(RESERVATION, document),
        modified=modified_as_spelled(document),
        people=people(entries, document, country),
        start=document.get("arrival"),
        end=document.get("departure"),
        context=only(RESERVATION_CONTEXT, document),
        stay=stay,
        booker=bookers[0] if bookers else None,
    )


def booking(document: Document, covers: Covers, countries: Countries = UNKNOWN) -> Version | None:
    """None if no reservation on it is at a property that the connection covers."""
    all_stays = document.get("reservations") or []
    stays = [stay for stay in all_stays if covers(property_id(stay))]
    if all_stays and not stays:
        return None
    # A booking with no reservation belongs only to a connection that takes every property.
    if not all_stays and not covers(""):
        return None

    context = only(BOOKING_CONTEXT, document)
    if document.get("reservations") is not None:
        context["reservations"] = [only(STAY_CONTEXT, stay) for stay in stays]
    arrivals = dates(stays, "arrival")
    departures = dates(stays, "departure")
    country = countries.get(property_id(stays[0]), "") if stays else ""
    return Version(
        key=key(BOOKING, document),
        modified=modified_as_spelled(document),
        people=people({Slot("BOOKER"): document.get("booker")}, document, country),
        start=arrivals[min(arrivals)] if arrivals else None,
        end=departures[max(departures)] if departures else None,
        context=context,
    )


def people(entries: Mapping[Slot, Any], document: Document, country: str) -> tuple[Person, ...]:
    """An entry with no value at all is nobody."""
    persons = []
    for slot, entry in entries.items():
        if not isinstance(entry, dict):
            continue
        identity = Identity(*(trimmed(entry.get(field)) for field in IDENTITY))
        if any(identity) or has_value(entry):
            persons.append(Person(slot, identity, entry, day_created(document), country))
    return tuple(persons)


def day_created(document: Document) -> str:
    """Empty if it is not known. Apaleo gives the year 1 for that."""
    day = trimmed(document.get("created"))[:10]
    return day if day.startswith("2") else ""


def dates(stays: list[Document], field: str) -> dict[datetime, str]:
    """Each date as Apaleo spells it, by its instant."""
    spellings = {}
    for stay in stays:
        if at := instant(stay.get(field)):
            spellings[at] = stay[field]
    return spellings


def modified_as_spelled(document: Document) -> str:
    return str(without_nul(document.get("modified") or ""))


def only(names: Iterable[str], document: Document) -> dict[str, Any]:
    return {name: document[name] for name in names if document.get(name) is not None}


def has_value(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(has_value, value.values()))
    if isinstance(value, list):
        return any(map(has_value, value))
    return bool(trimmed(value))


def trimmed(value: object) -> str:
    if value is None:
        return ""
    text = str(value).replace("\0", "")
    # The engine stores half of a surrogate pair as `?`, and so does this.
    return text.encode(errors="replace").decode().strip()


def without_nul(value: Any) -> Any:
    """PostgreSQL cannot hold U+0000, so the engine would refuse the record for ever."""
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, dict):
        return {name.replace("\0", ""): without_nul(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_nul(item) for item in value]
    return value
