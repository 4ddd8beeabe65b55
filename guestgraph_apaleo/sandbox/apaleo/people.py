"""The people behind a dirty account, as they really are."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from anyascii import anyascii

from ..messages import Document
from . import names
from .population import Population
from .traits import Traits

# The calling code, and how a mobile number begins at home.
MOBILES = {
    "CH": ("+41", "078"),
    "FR": ("+33", "061"),
    "AT": ("+43", "0664"),
    "DE": ("+49", "0171"),
    "IT": ("+39", "347"),
}


@dataclass(frozen=True, slots=True)
class Someone:
    number: int
    name: names.Name
    email: str
    phone: str
    national_phone: str
    phone_country: str
    particulars: Document
    # Only the birth date tells two namesakes apart, so the desk always enters it.
    has_namesake: bool = False

    @property
    def traits(self) -> Traits:
        return Traits.of(self.name, self.number)


class People:
    def __init__(self, population: Population, dice: Random) -> None:
        self.population = population
        self.dice = dice

    def stranger(self, first: str = "", last: str = "") -> Someone:
        invented = self.population.person()
        particulars = self.population.particulars()
        first = first or self._first_name(invented)
        last = last or self._surname(invented)
        number = self.population.serial()
        country = particulars["address"]["countryCode"]
        if self.dice.random() < 0.04:
            # Someone who moved abroad and kept the phone.
            country = self.dice.choice(list(MOBILES))

        code, start = MOBILES[country]
        digits = invented["phone"][-7:]
        mailbox = "".join(filter(str.isalpha, anyascii(first[0] + last))).lower()
        someone = Someone(
            number=number,
            name=(first, last),
            email=f"{mailbox}{number}@guests.example",
            phone=code + start.removeprefix("0") + digits,
            national_phone=f"{start} {digits[:3]} {digits[3:5]} {digits[5:]}",
            phone_country=country,
            particulars=particulars,
        )
        # The forms that a value is normalised to would be leaks too.
        self.population.person_values.update((someone.email, someone.phone))
        return someone

    def family(self) -> list[Someone]:
        """The one who books comes first. Now and then a child has that parent's name."""
        members = [self.stranger()]
        head_first, surname = members[0].name
        others = [name for name in names.FIRST_NAMES if name != head_first]
        for first in self.dice.sample(others, self.dice.choice([1, 1, 1, 2, 2, 3])):
            if self.dice.random() < 0.8:
                members.append(self.stranger(first, surname))
            else:
                members.append(self.stranger(first))

        if self.dice.random() < 0.08:
            head = members[0]
            junior = self.stranger(head_first, surname)
            born = date.fromisoformat(head.particulars["birthDate"])
            later = born + timedelta(self.dice.randint(8_000, 10_000))
            particulars = junior.particulars | {"birthDate": later.isoformat()}
            members[0] = replace(head, has_namesake=True)
            members[-1] = replace(junior, particulars=particulars, has_namesake=True)
        return members

    def office(self, mailbox: str) -> Document:
        """The email and phone of a desk or an agency, which are nobody's own."""
        phone = "+4144" + self.population.person()["phone"][-7:]
        return {"email": f"{mailbox}@office{self.population.serial()}.example", "phone": phone}

    def _first_name(self, invented: Document) -> str:
        if self.dice.random() < 0.6:
            return self.dice.choice(names.FIRST_NAMES)
        return str(invented["firstName"])

    def _surname(self, invented: Document) -> str:
        if self.dice.random() < 0.25:
            return self.dice.choice(names.SURNAMES)
        return str(invented["lastName"])
