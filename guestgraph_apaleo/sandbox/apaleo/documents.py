"""Apaleo's JSON for properties, reservations and bookings, with every member that it requires."""

import zlib
from functools import cache
from zoneinfo import ZoneInfo

from ..clock import spell
from ..messages import Document

ZONE = ZoneInfo("Europe/Zurich")
DAY = 86_400
NOTHING = {"amount": 0.0, "currency": "CHF"}
PRICE = {"amount": 380.0, "currency": "CHF"}
# What a booking repeats of each of its reservations: no guests and no `modified`.
SUMMARY = (
    "id",
    "status",
    "externalCode",
    "channelCode",
    "source",
    "paymentAccount",
    "registeredCard",
    "arrival",
    "departure",
    "adults",
    "childrenAges",
    "totalGrossAmount",
    "property",
    "ratePlan",
    "unitGroup",
    "guestComment",
    "cancellationFee",
    "noShowFee",
    "company",
    "isOpenForCharges",
    "externalReferences",
)


def local(seconds: float) -> str:
    """Whole seconds, with the offset that the properties had at that moment."""
    return spell(int(seconds), ZONE)


def booking_id(account_code: str, serial: int) -> str:
    """Eight letters, unique within the account and unrelated to the order of creation."""
    number = zlib.crc32(account_code.encode()) + serial * 129_061_877_357
    letters = ""
    for _ in range(8):
        number, letter = divmod(number, 26)
        letters += chr(ord("A") + letter)
    return letters


def hotel(property_id: str, archived: bool, status: str) -> Document:
    return {
        **_terms(property_id)["property"],
        "isTemplate": False,
        "companyName": "Sandbox Hotels AG",
        "commercialRegisterEntry": "CH-000.0.000.000-0",
        "taxId": "CHE-000.000.000",
        "location": {
            "addressLine1": "Quai 1",
            "postalCode": "8001",
            "city": "Zürich",
            "countryCode": "CH",
        },
        "paymentTerms": {"en": "Due on departure"},
        "timeZone": ZONE.key,
        "currencyCode": "CHF",
        "created": "2019-03-01T09:00:00+01:00",
        "status": status,
        "isArchived": archived,
    }


def reservation(
    id: str, booking: str, property_id: str, modified: float, lead_days: int = 14, nights: int = 2
) -> Document:
    arrival_day = int(modified) // DAY + lead_days
    return {
        "id": id,
        "bookingId": booking,
        "status": "Confirmed",
        "arrival": _on_day(arrival_day, 14),
        "departure": _on_day(arrival_day + nights, 9),
        "created": _on_day(min(arrival_day, int(modified) // DAY) - 3, 11),
        "modified": local(modified),
        **_terms(property_id),
    }


def booking(id: str, booker: Document, modified: float) -> Document:
    created = _on_day(int(modified) // DAY - 30, 11)
    return {"id": id, "booker": booker, "created": created, "modified": local(modified)}


def summary(reservation: Document) -> Document:
    return {member: reservation[member] for member in SUMMARY if member in reservation}


def property_of(reservation: Document) -> str | None:
    embedded = reservation.get("property")
    return embedded.get("id") if isinstance(embedded, dict) else None


def patched(document: Document, fields: Document) -> Document:
    """A new document, since a page that holds the old one may still be on its way out."""
    return {name: value for name, value in (document | fields).items() if value is not None}


@cache
def _on_day(day: int, utc_hour: int) -> str:
    return local(day * DAY + utc_hour * 3600)


@cache
def _terms(property_id: str) -> Document:
    """Shared by all reservations of a property, which keeps a large account small in memory."""
    policy = {"id": f"{property_id}-FLEX", "code": "FLEX", "name": "Flexible"}
    fee = {**policy, "description": "Free until the day of arrival", "fee": NOTHING}
    return {
        "property": {"id": property_id, "code": property_id, "name": f"Hotel {property_id}"},
        "ratePlan": {**policy, "isSubjectToCityTax": False},
        "unitGroup": {"id": f"{property_id}-DBL", "code": "DBL", "name": "Double"},
        "adults": 1,
        "channelCode": "Direct",
        "guaranteeType": "PM6Hold",
        "totalGrossAmount": PRICE,
        "balance": NOTHING,
        "cancellationFee": {**fee, "dueDateTime": "2040-01-01T00:00:00+01:00"},
        "noShowFee": fee,
        "hasCityTax": False,
        "isOpenForCharges": True,
    }
