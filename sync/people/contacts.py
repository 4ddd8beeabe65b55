"""A person's email, phone and id document, in the form in which the engine compares them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256

import phonenumbers

from sync.mapping.documents import Document
from sync.mapping.records import Kind, stored_person
from sync.mapping.versions import Person
from sync.people.words import word_list

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
# What a desk types to get past a required field, with punctuation and digits taken out.
NO_ADDRESS = (
    r"(no|kein|keine|ohne|sans|sin|senza|sem|geen|pasde|pasd)(e?mail|correo|reply)"
    r"|donotreply|none|null|unknown|unbekannt|dummy|fake|notprovided|notavailable|tba"
)
FILLER_MAILBOX = re.compile(rf"{NO_ADDRESS}|keine|test")
FILLER_DOMAIN = re.compile(rf"{NO_ADDRESS}|x{{3,}}")
# These count only as they are, since n.a@ and x20481@ are real mailboxes.
SHORT_FILLER_MAILBOX = re.compile(r"no|n/?a|x+")
# Such an alias is withheld. Unless the tenant masks it, it would replace the profile's real email.
RELAY_DOMAINS = word_list("email", "relay_domains")
COUNTING = "01234567890"
# The engine trims these off an email.
CONTROL_CHARACTERS = "".join(map(chr, range(33)))
# Anything longer is no real value, and would not fit into a lookup's URL.
LONGEST_VALUE = 254


@dataclass(frozen=True, repr=False, slots=True)
class Identifier:
    """Something on which the engine joins records."""

    kind: str
    value: str

    @property
    def as_listed(self) -> tuple[str, str]:
        """As among a guest's identifiers, where a document is a hash."""
        if self.kind == Kind.ID_DOCUMENT:
            return self.kind, sha256(self.value.encode()).hexdigest()
        return self.kind, self.value


@dataclass(frozen=True, repr=False, slots=True)
class Contact:
    kind: Kind
    value: str
    is_filler: bool = False
    is_relay_alias: bool = False
    needs_country: bool = field(default=False, compare=False)
    """A phone without its calling code. At another property, it would be another number."""

    @property
    def identifier(self) -> Identifier:
        return Identifier(self.kind, self.value)

    @property
    def identifies(self) -> bool:
        return bool(self.value) and not self.is_filler and not self.is_relay_alias


def contacts_of(person: Person) -> tuple[Contact, ...]:
    """The surest comes first."""
    identity = person.identity
    contacts = []
    if identity.document_type and identity.document_number:
        contacts.append(read_document(identity.document_type, identity.document_number))
    if identity.email:
        contacts.append(read_email(identity.email))
    if identity.phone:
        contacts.append(read_phone(identity.phone, person.country))
    return tuple(contacts)


def contacts_of_payload(payload: Document) -> dict[str, Contact]:
    """Those of a stored record by kind, withheld or not."""
    return {contact.kind: contact for contact in contacts_of(stored_person(payload))}


def read_email(typed: str) -> Contact:
    address = typed.strip(CONTROL_CHARACTERS).lower()
    # The length comes first: on a long text, the pattern takes quadratic time.
    if len(address) > LONGEST_VALUE or not EMAIL.fullmatch(address):
        return Contact(Kind.EMAIL, address, is_filler=True)

    mailbox, domain = address.split("@")
    domain_name = domain.rpartition(".")[0]
    if SHORT_FILLER_MAILBOX.fullmatch(mailbox) or FILLER_MAILBOX.fullmatch(letters_of(mailbox)):
        return Contact(Kind.EMAIL, address, is_filler=True)
    if FILLER_DOMAIN.fullmatch(letters_of(domain_name)):
        return Contact(Kind.EMAIL, address, is_filler=True)

    is_relay_alias = any(f".{domain}".endswith(f".{relay}") for relay in RELAY_DOMAINS)
    return Contact(Kind.EMAIL, address, is_relay_alias=is_relay_alias)


def letters_of(text: str) -> str:
    return re.sub(r"[\W\d_]", "", text)


@lru_cache(maxsize=4096)
def read_phone(typed: str, country: str = "") -> Contact:
    """The value is in E.164, and empty if the number is not valid."""
    number = valid_number(typed, country)
    if number:
        value = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
        digits = str(number.national_number)
    else:
        value = ""
        digits = re.sub(r"\D", "", typed)

    is_one_digit = len(set(digits[-7:])) < 2
    is_filler = is_one_digit or digits in COUNTING
    return Contact(Kind.PHONE, value, is_filler, needs_country=not typed.startswith("+"))


def valid_number(typed: str, country: str) -> phonenumbers.PhoneNumber | None:
    calling_code = phonenumbers.country_code_for_region(country) if country else 0
    spellings = [typed]
    # "491715550144" has lost its plus, though it is also valid as a number in the town of Leer.
    if calling_code and typed.startswith(str(calling_code)):
        spellings.insert(0, f"+{typed}")
    if typed.startswith("00"):
        spellings.append(f"+{typed[2:]}")

    for spelling in spellings:
        try:
            number = phonenumbers.parse(spelling, country or None)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            return number
    return None


def read_document(document_type: str, typed: str) -> Contact:
    number = re.sub(r"\s", "", typed, flags=re.ASCII).upper()
    value = f"{document_type.upper()}:{number}"

    digits = re.sub(r"\D", "", number)
    letters_and_digits = re.sub(r"[\W_]", "", number)
    is_filler = (
        len(letters_and_digits) < 4
        or not digits.strip("0")
        or len(set(letters_and_digits)) == 1
        or letters_and_digits in COUNTING
        or len(value) > LONGEST_VALUE
    )
    return Contact(Kind.ID_DOCUMENT, value, is_filler)
