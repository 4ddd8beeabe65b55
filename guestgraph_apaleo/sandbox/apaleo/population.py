"""Invented people and cards, and a register of their values for leak searches."""

import itertools
import unicodedata
from datetime import date, timedelta
from typing import Any

from ..messages import Document
from .stopgaps import COMMON
from .words import word_list

FIRST_NAMES = word_list("population", "first_names")
SYLLABLES = [
    consonant + rest
    for consonant, rest in itertools.product("gkmnprtvz", ("al", "en", "ir", "ol", "ur"))
]
ENDINGS = ("ovic", "etti", "bühl", "skij", "quez", "ström", "oglu", "ière", "haus", "inen", "escu")
HOMES = (("Basel", "CH"), ("Lyon", "FR"), ("Graz", "AT"), ("Bremen", "DE"), ("Torino", "IT"))

PERSON_FIELDS = (
    "firstName",
    "lastName",
    "email",
    "phone",
    "birthDate",
    "identificationNumber",
    "identificationAdditionalNumber",
    "personalTaxId",
)
CARD_FIELDS = (
    "accountNumber",
    "accountHolder",
    "cardNumber",
    "cardHolder",
    "payerEmail",
    "payerReference",
)
CARD_SCHEMES = (("411111", (4, 4, 4, 4)), ("555555", (4, 4, 4, 4)), ("37828", (4, 6, 5)))
# Anything shorter turns up in ids and ordinary text by chance.
DISTINCTIVE_LENGTH = 6


class Population:
    """No two people share an identifier, even across accounts, so nothing merges by accident."""

    def __init__(self) -> None:
        self.person_values: set[str] = set()
        self.card_values: set[str] = set()
        self._serials = itertools.count(1)

    def serial(self) -> int:
        return next(self._serials)

    def person(self) -> Document:
        serial = next(self._serials)
        first = FIRST_NAMES[serial * 7 % len(FIRST_NAMES)]
        last = _surname(serial)
        mailbox = unicodedata.normalize("NFKD", f"{first}.{last}{serial}".lower())
        return {
            "firstName": first,
            "lastName": last,
            "email": mailbox.encode("ascii", "ignore").decode() + "@guests.example",
            "phone": f"+4179{2_000_000 + serial * 104_729 % 7_000_000}",
        }

    def particulars(self) -> Document:
        """What a guest adds at check-in."""
        serial = next(self._serials)
        city, country = HOMES[serial % len(HOMES)]
        return {
            "birthDate": (date(1945, 1, 1) + timedelta(serial * 7_919 % 19_000)).isoformat(),
            "identificationType": "PassportNumber" if serial % 3 else "IdNumber",
            "identificationNumber": f"XK{serial * 104_729 % 10**8:08}",
            "nationalityCountryCode": country,
            "address": {
                "addressLine1": f"{_surname(serial)}weg {serial % 90 + 1}",
                "city": city,
                "countryCode": country,
            },
        }

    def cards(self) -> Document:
        serial = next(self._serials)
        holder = f"CARDHOLDER Z{serial:07}"
        common = {"expiryMonth": "08", "expiryYear": "2041", "paymentMethod": "visa"}
        return {
            "paymentAccount": {
                **common,
                "accountNumber": f"400000{serial:010}",
                "accountHolder": holder,
                "payerEmail": f"payer{serial}@cards.example",
                "isActive": True,
            },
            "registeredCard": {
                **common,
                "cardNumber": f"{serial % 10_000:04}",
                "cardHolder": holder,
            },
        }

    def typed_card(self, separator: str) -> str:
        """A number that passes the Luhn check, in the groups that are printed on the card."""
        serial = next(self._serials)
        start, groups = CARD_SCHEMES[serial % len(CARD_SCHEMES)]
        length = sum(groups) - len(start) - 1
        digits = f"{start}{serial * 104_729 % 10**length:0{length}}"
        digits += _check_digit(digits)

        blocks = []
        position = 0
        for size in groups:
            blocks.append(digits[position : position + size])
            position += size
        typed = separator.join(blocks)

        self.card_values.update((digits, typed))
        self.person_values.update((digits, typed))
        return typed

    def register(self, document: Document) -> None:
        """Notes the values on a reservation or a booking."""
        people = [document.get("primaryGuest"), document.get("booker")]
        for person in people + _listed(document.get("additionalGuests")):
            if isinstance(person, dict):
                self.person_values.update(_distinctive(person, PERSON_FIELDS))
                self.person_values.update(_distinctive(person.get("address"), ("addressLine1",)))

        for owner in [document, *_listed(document.get("reservations"))]:
            for member in ("paymentAccount", "registeredCard"):
                if isinstance(owner, dict) and member in owner:
                    values = _distinctive(owner[member], CARD_FIELDS)
                    self.card_values.update(values)
                    self.person_values.update(values)


def _surname(serial: int) -> str:
    rest, ending = divmod(serial * 611_953, len(ENDINGS))
    size = len(SYLLABLES)
    stem = ""
    for _ in range(3):
        rest, syllable = divmod(rest, size)
        stem += SYLLABLES[syllable]
    return (stem + ENDINGS[ending]).capitalize()


def _check_digit(digits: str) -> str:
    total = 0
    for place, digit in enumerate(reversed(digits)):
        value = int(digit)
        if place % 2 == 0:
            value *= 2
        total += value // 10 + value % 10
    return str(-total % 10)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _distinctive(entry: object, fields: tuple[str, ...]) -> list[str]:
    if not isinstance(entry, dict):
        return []

    values = []
    for field in fields:
        value = entry.get(field)
        if not isinstance(value, str):
            continue
        value = value.strip()
        if len(value) >= DISTINCTIVE_LENGTH and value.casefold() not in COMMON:
            values.append(value)
    return values
