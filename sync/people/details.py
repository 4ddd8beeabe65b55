"""What one entry says about who a person is. It is held in memory only."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from sync.mapping.documents import Document, trimmed
from sync.mapping.records import Kind, members, stored_person
from sync.mapping.versions import Person
from sync.people import names
from sync.people.contacts import Contact, contacts_of
from sync.people.homes import Home, read_home
from sync.people.names import Name
from sync.people.placeholders import is_placeholder
from sync.people.spelling import respell

# Forms put in these, or a date in another age, for "not known". The last two are the epoch.
FILLER_BIRTH_DATES = ("1900-01-01", "1901-01-01", "1969-12-31", "1970-01-01")
REAL_BIRTH_YEARS = range(1900, 2200)


@dataclass(frozen=True, repr=False)
class Details:
    first_name: str
    last_name: str
    sex: str = ""
    born: str = ""
    email: str = ""
    phone: str = ""
    document: str = ""
    contacts: tuple[Contact, ...] = field(default=(), compare=False)
    """Also those that identify nobody, which the three values above leave out."""
    home: Home | None = field(default=None, compare=False)

    @classmethod
    def of(cls, person: Person) -> "Details":
        identity = person.identity
        first_name = identity.first_name
        last_name = identity.last_name
        if is_placeholder(first_name, last_name):
            first_name = last_name = ""
        else:
            initial = trimmed(person.entry.get("middleInitial"))
            if initial and len(names.read_name(first_name, "surname").given) == 1:
                first_name = f"{first_name} {initial}"
            last_name = f"{last_name} {trimmed(person.entry.get('secondLastName'))}".strip()

        contacts = contacts_of(person)
        values = {contact.kind: contact.value for contact in contacts if contact.identifies}
        return cls(
            first_name,
            last_name,
            sex=sex_of(person, names.read_name(first_name, last_name)),
            born=telling_birth_date(person),
            email=values.get(Kind.EMAIL, ""),
            phone=values.get(Kind.PHONE, ""),
            document=values.get(Kind.ID_DOCUMENT, ""),
            contacts=contacts,
            home=read_home(members(person.entry, "address")),
        )

    @classmethod
    def of_payload(cls, payload: Document) -> "Details":
        """From a record or a profile in the engine, whichever system sent it."""
        person = stored_person(payload)
        # A document that was withheld is someone else's, and says nothing about this person.
        if not members(payload, "idDocument").get("type"):
            person = replace(person, identity=person.identity._replace(document_number=""))
        return cls.of(person)

    @property
    def is_named(self) -> bool:
        return bool(self.first_name or self.last_name)

    @cached_property
    def name(self) -> Name:
        return names.read_name(self.first_name, self.last_name)

    @cached_property
    def name_in_own_script(self) -> Name | None:
        if not names.has_own_script(self.first_name + self.last_name):
            return None
        return names.read_name(self.first_name, self.last_name, in_own_script=True)

    @cached_property
    def plain_name(self) -> str:
        return " ".join(self.name.given + self.name.surnames)

    @cached_property
    def clues(self) -> frozenset[str]:
        """Two entries of one person have one of these in common, which is quick to test."""
        clues = {self.born, self.document}
        for name in filter(None, (self.name, self.name_in_own_script)):
            words = (*name.given, *name.surnames, "".join(name.given), "".join(name.surnames))
            clues.update(map(respell, words))
        return frozenset(clues - {""})

    def is_named_in(self, contact: Contact) -> bool:
        """As John King is in jking@ and john.k@, but not in booking@ or king.travel@."""
        first, last = "".join(self.name.given[:1]), "".join(self.name.surnames)
        forms = {first, first + last, last + first, first[:1] + last, last + first[:1]}
        return is_in_mailbox(forms, contact)

    def may_be(self, other: "Details") -> bool:
        """Spares most comparisons on a booking of hundreds."""
        return not self.clues.isdisjoint(other.clues)


def is_in_mailbox(words: Iterable[str], contact: Contact) -> bool:
    if contact.kind != Kind.EMAIL:
        return False
    mailbox = names.latin_words(contact.value.partition("@")[0])
    return not {respell(word) for word in words if len(word) > 2}.isdisjoint(map(respell, mailbox))


def sex_of(person: Person, name: Name) -> str:
    """Empty if the entry does not say, or says both."""
    title = trimmed(person.entry.get("title")).lower()
    gender = trimmed(person.entry.get("gender")).lower()
    titles = {title, *name.titles}

    is_male = gender == "male" or bool(titles & names.MALE_TITLES)
    is_female = gender == "female" or bool(titles & names.FEMALE_TITLES)
    if is_male == is_female:
        return ""
    return "male" if is_male else "female"


def telling_birth_date(person: Person) -> str:
    """Empty unless it can confirm or contradict another."""
    try:
        born = date.fromisoformat(person.identity.birthdate[:10])
    except ValueError:
        return ""
    # Many forms get the first of January when the day is not known.
    if has_filler_birth_date(person) or (born.month, born.day) == (1, 1):
        return ""
    return born.isoformat()


def has_filler_birth_date(person: Person) -> bool:
    typed = person.identity.birthdate
    if typed.startswith(FILLER_BIRTH_DATES):
        return True
    year = typed[:4]
    if not year.isdecimal() or "-" not in typed:
        return False
    # Some forms put in the day on which they are filled.
    is_unborn = bool(person.booked_on) and typed[:10] >= person.booked_on
    return is_unborn or int(year) not in REAL_BIRTH_YEARS
