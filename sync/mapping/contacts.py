"""A person's email, phone and id document, in the form in which the engine compares them."""

import re
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

import phonenumbers

from sync.mapping.versions import Person

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
# What a desk types to get past a required field, with punctuation and digits taken out.
NO_ADDRESS = (
    r"(no|kein|keine|ohne|sans|sin|senza|sem|geen|pasde|pasd)(e?mail|correo|reply)"
    r"|donotreply|none|null|unknown|unbekannt|dummy|fake|notprovided|notavailable|tba|x{3,}"
)
FILLER_MAILBOX = re.compile(rf"{NO_ADDRESS}|no|na|keine|test|x+")
FILLER_DOMAIN = re.compile(NO_ADDRESS)
COUNTING = "01234567890"


class Kind(StrEnum):
    EMAIL = "EMAIL"
    PHONE = "PHONE"
    ID_DOCUMENT = "ID_DOCUMENT"


class Contact(NamedTuple):
    kind: Kind
    value: str
    is_filler: bool

    @property
    def in_engine(self) -> str:
        """As the tenant's rules name it."""
        is_document = self.kind == Kind.ID_DOCUMENT
        return sha256(self.value.encode()).hexdigest() if is_document else self.value

    @property
    def identifies(self) -> bool:
        """Whether the engine would match on it, leaving its tenant's rules aside."""
        if self.kind == Kind.PHONE:
            return self.value.startswith("+") and is_valid_phone(self.value)
        return self.kind == Kind.ID_DOCUMENT or bool(EMAIL.fullmatch(self.value))


def contacts(person: Person) -> list[Contact]:
    identity, found = person.identity, []
    if identity.email:
        found.append(email(identity.email))
    if identity.phone:
        found.append(phone(in_e164(identity.phone, person.country) or identity.phone))
    if identity.document_type and identity.document_number:
        found.append(document(identity.document_type, identity.document_number))
    return found


def email(typed: str) -> Contact:
    value = typed.lower()
    mailbox, _, domain = re.sub(r"[^\w@]|[\d_]", "", value.rsplit(".", 1)[0]).partition("@")
    is_filler = FILLER_MAILBOX.fullmatch(mailbox) or FILLER_DOMAIN.fullmatch(domain)
    return Contact(Kind.EMAIL, value, bool(is_filler))


@lru_cache(maxsize=8192)
def phone(sent: str) -> Contact:
    number = parsed(sent, None)
    digits = str(number.national_number) if number else re.sub(r"\D", "", sent)
    value = e164(number) if number else digits
    return Contact(Kind.PHONE, value, len(set(digits[-7:])) < 2 or digits in COUNTING)


def document(document_type: str, typed: str) -> Contact:
    number = "".join(typed.split()).upper()
    digits, letters_and_digits = re.sub(r"\D", "", number), re.sub(r"[\W_]", "", number)
    is_filler = (
        len(letters_and_digits) < 4
        or not digits.strip("0")
        or len(set(letters_and_digits)) == 1
        or letters_and_digits in COUNTING
    )
    return Contact(Kind.ID_DOCUMENT, f"{document_type.upper()}:{number}", is_filler)


@lru_cache(maxsize=8192)
def in_e164(typed: str, country: str) -> str:
    """Empty unless the phone lacks a + and is valid in that country."""
    number = parsed(typed, country) if country and "+" not in typed else None
    return e164(number) if number and phonenumbers.is_valid_number(number) else ""


def is_valid_phone(text: str) -> bool:
    number = parsed(text, None)
    return number is not None and phonenumbers.is_valid_number(number)


def parsed(text: str, country: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(text, country)
    except phonenumbers.NumberParseException:
        return None


def e164(number: phonenumbers.PhoneNumber) -> str:
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
