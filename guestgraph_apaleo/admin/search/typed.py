"""Tells an email or a phone from an id, and reads it as the engine would have it."""

import re

from connections.admin.base import as_id, plain
from sync.erasure.find import is_uuid
from sync.people.contacts import EMAIL, LONGEST_VALUE, Contact, read_email, read_phone

# Finds the address among brackets, quotes and other text.
ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]*[^\W_][_*'`}]?")
# These may begin an address, so they count as quotes only in pairs.
PAIRS = ("__", "**", "''", "``", "{}")
# No id has a sign of these, and no id is without a letter.
PHONE_SIGNS = re.compile(r"[+\s(/:]")
FEWEST_DIGITS = 6


class Unreadable(Exception):
    """Its text says what to type, and never repeats what was typed."""


def is_contact(typed: str) -> bool:
    """Generous, since a mistyped contact must stay out of addresses too."""
    text = plain(typed)
    if "@" in text:
        return True
    if is_uuid(as_id(text).lower()) or len(re.findall(r"\d", text)) < FEWEST_DIGITS:
        return False
    has_letters = any(character.isalpha() for character in text)
    return bool(PHONE_SIGNS.search(text)) or not has_letters


def may_be_name(typed: str) -> bool:
    """Whatever lacks the shape of an id. Apaleo's begin with eight letters of one case."""
    text = as_id(typed)
    is_reservation_id = re.fullmatch(r"([A-Z]{8}|[a-z]{8})-\d+", text)
    is_booking_id = re.fullmatch(r"[A-Z]{8}", plain(typed))
    return bool(text) and not (is_uuid(text.lower()) or is_reservation_id or is_booking_id)


def read_contact(typed: str) -> Contact:
    text = plain(typed)
    if len(text) > LONGEST_VALUE:
        raise Unreadable("That is too long. Type one email or one phone number.")

    if "@" in text:
        # A pasted link has the address twice.
        addresses = set()
        for found in ADDRESS.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
            if found[0] + found[-1] in PAIRS:
                found = found.lstrip(found[0])
            addresses.add(found.rstrip("_*'`}"))

        address = addresses.pop() if len(addresses) == 1 else ""
        if not EMAIL.fullmatch(address):
            raise Unreadable("That is not one whole email. Type it like name@example.com.")
        return read_email(address)

    number = re.sub(r"^[^\d+]+|\D+$", "", text)
    if not number.startswith(("+", "00")):
        raise Unreadable(
            "A phone number needs its country. Type a plus and the country code first, "
            "like +41 for Switzerland, and then the number."
        )
    contact = read_phone(number)
    if not contact.value:
        raise Unreadable("That is not a valid phone number. Check its country code and length.")
    return contact
