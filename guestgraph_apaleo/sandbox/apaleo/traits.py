"""A person's title, gender, middle name and second surname, and how often a form has them."""

from dataclasses import dataclass
from random import Random

from ..messages import Document
from . import names

SPANISH_SURNAMES = ("García", "Fernández")


@dataclass(frozen=True, slots=True)
class Traits:
    gender: str
    # Each is right for this person: a doctor is also a Mr, and a Mrs also a Ms.
    titles: tuple[str, ...]
    middle_name: str
    second_surname: str

    @classmethod
    def of(cls, name: names.Name, number: int) -> "Traits":
        dice = Random(number)
        first, last = name
        if first in names.WOMEN:
            gender = "Female"
            titles = dice.choice([["Ms"], ["Mrs", "Mrs", "Ms"]])
            middle_name = dice.choice(names.WOMEN)
        else:
            gender = "Male"
            titles = ["Mr"]
            middle_name = dice.choice(names.MEN)

        if dice.random() < 0.05:
            titles += ["Dr", "Dr"]
        if middle_name == first or dice.random() < 0.65:
            middle_name = ""

        second_surname = ""
        if last in SPANISH_SURNAMES or dice.random() < 0.04:
            second_surname = dice.choice(names.SECOND_SURNAMES)
        return cls(gender, tuple(titles), middle_name, second_surname)

    def as_entered(self, dice: Random) -> Document:
        """The fields that a booker and a guest both have."""
        fields = {}
        if dice.random() < 0.4:
            fields["title"] = dice.choice(self.titles)
        if dice.random() < 0.3:
            fields["gender"] = self.gender
        if self.middle_name and dice.random() < 0.25:
            fields["middleInitial"] = self.middle_name[0]
        return fields

    def as_entered_for_a_guest(self, dice: Random) -> Document:
        fields = self.as_entered(dice)
        if self.second_surname and dice.random() < 0.5:
            fields["secondLastName"] = self.second_surname
        return fields
