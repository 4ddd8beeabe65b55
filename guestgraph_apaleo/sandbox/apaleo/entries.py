"""A person as a front desk enters them, each entry with the truth about it."""

from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from ..messages import Document
from . import names, stopgaps
from .documents import patched
from .people import Someone
from .population import Population

CONTACTS = {"email": "email", "phone": "phone", "identificationNumber": "document"}
# Apaleo has these fields on a guest and not on a booker.
GUESTS_ONLY = {"personalTaxId": "tax id", "identificationAdditionalNumber": "additional number"}


@dataclass(frozen=True, slots=True)
class Truth:
    """Who an entry really is.

    `own` names those of its `email`, `phone` and `document` that are this person's and could
    identify them: not a relay alias, a number without a type, or a phone of no known country.
    Lived stays number a person's phones and documents, as in `phone 2`, since those change.
    `varied` says that the name is theirs, written another way. `dirt` names what is wrong.
    """

    person: int
    own: frozenset[str] = frozenset()
    varied: bool = False
    dirt: frozenset[str] = frozenset()


class TypedPerson(NamedTuple):
    document: Document
    truth: Truth

    def overwritten(self, dirt: str, fields: Document) -> "TypedPerson":
        """With values that are not this person's. None removes a field."""
        own = self.truth.own - {CONTACTS.get(field) for field in fields}
        varied = self.truth.varied and "lastName" not in fields
        truth = replace(self.truth, own=own, varied=varied, dirt=self.truth.dirt | {dirt})
        return TypedPerson(patched(self.document, fields), truth)

    def as_booker(self) -> "TypedPerson":
        truth = replace(self.truth, dirt=self.truth.dirt - {*GUESTS_ONLY.values()})
        removed = dict.fromkeys([*GUESTS_ONLY, "secondLastName"])
        return TypedPerson(patched(self.document, removed), truth)


class Clerk:
    def __init__(self, population: Population, dice: Random) -> None:
        self.population = population
        self.dice = dice
        # Separate dice, so that how often a title is filled does not change a seed's people.
        self.dice_for_traits = Random(0)

    def enter(self, someone: Someone, contact: float = 1.0, registered: float = 0.4) -> TypedPerson:
        """`contact` is the chance of an email or phone, and `registered` of a check-in form."""
        name = someone.name
        dirt = set()
        varied = self._chance(0.14)
        if varied:
            kind, name = names.vary(name, self.dice)
            dirt.add(kind)

        document: Document = {"firstName": name[0], "lastName": name[1]}
        self._add_traits(someone, document, dirt)

        own_contacts: set[str] = set()
        if self._chance(registered):
            self._register(someone, document, own_contacts, dirt)
        if someone.has_namesake:
            document["birthDate"] = someone.particulars["birthDate"]
            dirt.add("namesake")
        if self._chance(contact):
            self._add_contact(someone, document, own_contacts, dirt)

        entry = TypedPerson(
            document, Truth(someone.number, frozenset(own_contacts), varied, frozenset(dirt))
        )
        return self._fill_gaps(entry)

    def placeholder(self) -> TypedPerson:
        first, last = self.dice.choice(stopgaps.PLACEHOLDER_NAMES)
        name = {"firstName": first or None, "lastName": last}
        nobody = TypedPerson({"preferredLanguage": "en"}, Truth(self.population.serial()))
        return self._fill_gaps(nobody.overwritten("placeholder", name))

    def anonymised(self) -> TypedPerson:
        word = self.dice.choice(stopgaps.ANONYMISED_NAMES)
        document = {"firstName": word, "lastName": word, "email": stopgaps.ANONYMISED_EMAIL}
        return TypedPerson({}, Truth(self.population.serial())).overwritten("placeholder", document)

    def _add_traits(self, someone: Someone, document: Document, dirt: set[str]) -> None:
        traits = someone.traits
        document |= traits.as_entered_for_a_guest(self.dice_for_traits)
        if "second surname" in dirt and traits.second_surname:
            document["lastName"] = f"{someone.name[1]} {traits.second_surname}"
            document.pop("secondLastName", None)

    def _register(
        self, someone: Someone, document: Document, own_contacts: set[str], dirt: set[str]
    ) -> None:
        document |= someone.particulars
        number = document["identificationNumber"]
        if self._chance(0.1):
            document["identificationNumber"] = f"{number[:2].lower()} {number[2:6]} {number[6:]}"
        if self._chance(0.12):
            del document["identificationType"]
            dirt.add("untyped document")
        else:
            own_contacts.add("document")
        if self._chance(0.12):
            document["personalTaxId"] = f"TX{someone.number * 7_919 % 10**9:09}"
            dirt.add("tax id")
        if self._chance(0.06):
            document["identificationAdditionalNumber"] = f"AN{someone.number * 7_907 % 10**9:09}"
            dirt.add("additional number")

    def _add_contact(
        self, someone: Someone, document: Document, own_contacts: set[str], dirt: set[str]
    ) -> None:
        if self._chance(0.92):
            email = someone.email
            if self._chance(0.08):
                email = self.dice.choice((email.upper(), email.capitalize(), f"{email} "))
            document["email"] = email
            own_contacts.add("email")

        if not self._chance(0.7):
            return
        if self._chance(0.75):
            phone = someone.phone
            spaced = f"{phone[:3]} {phone[3:-7]} {phone[-7:-4]} {phone[-4:]}"
            document["phone"] = self.dice.choice([phone, spaced])
            own_contacts.add("phone")
            return

        document["phone"] = someone.national_phone
        if document.get("address", {}).get("countryCode") == someone.phone_country:
            own_contacts.add("phone")
            dirt.add("national phone")
        else:
            dirt.add("national phone of no known country")

    def _fill_gaps(self, entry: TypedPerson) -> TypedPerson:
        """Some forms will not save with an empty field."""
        fillers: Document = {}
        if "email" not in entry.document and self._chance(0.15):
            fillers["email"] = self.dice.choice(stopgaps.FILLER_EMAILS)
        if "phone" not in entry.document and self._chance(0.03):
            fillers["phone"] = self.dice.choice(stopgaps.FILLER_PHONES)
        if "identificationNumber" not in entry.document and self._chance(0.04):
            fillers["identificationType"] = "PassportNumber"
            fillers["identificationNumber"] = self.dice.choice(stopgaps.FILLER_DOCUMENTS)

        if not fillers:
            return entry
        return entry.overwritten("filler", fillers)

    def _chance(self, probability: float) -> bool:
        return self.dice.random() < probability
