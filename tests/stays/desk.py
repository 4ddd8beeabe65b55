"""What gets typed for one traveller: when booking, and from the form at check-in."""

from datetime import date, timedelta
from random import Random

from guestgraph_apaleo.sandbox.apaleo import names, stopgaps
from guestgraph_apaleo.sandbox.messages import Document

from . import spellings
from .seats import Seat
from .spellings import Spelling
from .travellers import Traveller, Travellers

NAME_DIRT = (
    "nickname",
    "typo",
    "case",
    "accents",
    "spelling",
    "swapped",
    "initial",
    "middle name",
    "second surname",
    "all in lastName",
    "glued title",
    "cut short",
)


class Desk:
    def __init__(self, travellers: Travellers, dice: Random, slips: float = 1) -> None:
        """`slips` scales the chance of each typo: in a name, an email or a birth date."""
        self.travellers = travellers
        self.dice = dice
        self.slips = slips
        self.own_contacts = travellers.people.office("reception")

    def name_alone(self, traveller: Traveller) -> Seat:
        spelling = spellings.as_given(traveller, self.dice, typos=0.04 * self.slips)
        seat = self.renamed(Seat(traveller, {}), spelling)
        if traveller.is_junior:
            return seat.changed({"birthDate": traveller.born.isoformat()}, "namesake")
        if traveller.is_child:
            return seat
        return seat.changed(traveller.traits.as_entered(self.dice))

    def from_a_channel(self, traveller: Traveller) -> Seat:
        return self.renamed(Seat(traveller, {}), spellings.as_from_a_channel(traveller, self.dice))

    def with_contacts(self, traveller: Traveller) -> Seat:
        seat = self.name_alone(traveller)
        if self.chance(0.3):
            seat = seat.changed({"address": traveller.address})
        if self.chance(0.97):
            seat = self.add_email(seat)
        if self.chance(0.7):
            seat = self.add_phone(seat)
        return seat

    def placeholder(self) -> Seat:
        first, last = self.dice.choice(stopgaps.PLACEHOLDER_NAMES)
        nobody = Seat(self.travellers.adult(), {})
        seat = nobody.changed({"firstName": first or None, "lastName": last}, "placeholder")
        if self.chance(0.1):
            return seat.changed({"birthDate": stopgaps.FILLER_BIRTH_DATE}, "filler")
        return seat

    def register(self, seat: Seat, gives_contacts: float) -> Seat:
        """The registration form, and the chance that its email and phone are filled in."""
        traveller = seat.traveller
        if self.chance(0.7):
            spelling = spellings.as_in_passport(traveller, self.dice, typos=0.015 * self.slips)
            seat = self.renamed(seat, spelling)
        seat = seat.changed(traveller.traits.as_entered_for_a_guest(self.dice))
        if "second surname" in seat.dirt:
            seat = seat.changed({"secondLastName": None})

        if self.chance(0.85):
            seat = seat.changed({"address": traveller.address})
        if self.chance(0.85):
            seat = self._add_birth_date(seat)
        if self.chance(0.8):
            seat = self._add_paper(seat)

        if self.chance(gives_contacts):
            seat = self.add_email(seat)
        if "phone" not in seat.entry and self.chance(0.7 * gives_contacts):
            seat = self.add_phone(seat)
        return seat

    def fill_gaps(self, seat: Seat) -> Seat:
        """Some desks will not leave the primary guest's email empty."""
        if "email" in seat.entry:
            return seat
        if self.chance(0.25):
            return seat.changed(self.own_contacts | seat.contacts(), "desk")
        if self.chance(0.25):
            return seat.changed({"email": self.dice.choice(stopgaps.FILLER_EMAILS)}, "filler")
        return seat

    def renamed(self, seat: Seat, spelling: Spelling) -> Seat:
        kind, (first, last) = spelling
        fields = {"firstName": first or None, "lastName": last}
        return seat.cleared_of(*NAME_DIRT).changed(fields, kind)

    def add_email(self, seat: Seat) -> Seat:
        seat = seat.cleared_of("alias", "unmasked alias", "email typo")
        email = seat.traveller.email
        if self.chance(0.015 * self.slips):
            return seat.changed({"email": email.replace("@guests", "@gusets")}, "email typo")
        if self.chance(0.05):
            email = email.capitalize()
        return seat.changed({"email": email})

    def add_phone(self, seat: Seat) -> Seat:
        phone = seat.traveller.phones[-1]
        number = phone.international
        spaced = f"{number[:3]} {number[3:-7]} {number[-7:]}"
        forms = [number, spaced, phone.national, number.removeprefix("+")]
        (typed,) = self.dice.choices(forms, [50, 28, 17, 5])
        return seat.changed({"phone": typed})

    def corrected(self, seat: Seat) -> Seat:
        traveller = seat.traveller
        if "typo" in seat.dirt:
            name: names.Name = (traveller.first_name, traveller.surname)
            seat = self.renamed(seat, ("", name))

        fields: Document = {}
        if "birth date typo" in seat.dirt:
            fields["birthDate"] = traveller.born.isoformat()
        if "email typo" in seat.dirt:
            fields["email"] = traveller.email
        return seat.changed(fields).cleared_of("birth date typo", "email typo")

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def _add_birth_date(self, seat: Seat) -> Seat:
        born = seat.traveller.born
        if self.chance(0.02 * self.slips):
            return seat.changed({"birthDate": self._slipped(born).isoformat()}, "birth date typo")
        return seat.changed({"birthDate": born.isoformat()}).cleared_of("birth date typo")

    def _slipped(self, born: date) -> date:
        if born.day <= 12 and born.day != born.month:
            return date(born.year, born.day, born.month)
        if born.day <= 28 and self.chance(0.5):
            return born.replace(year=born.year + self.dice.choice([-1, 1]))
        return born + timedelta(self.dice.choice([-1, 1]))

    def _add_paper(self, seat: Seat) -> Seat:
        seat = seat.changed(seat.traveller.papers[-1]).cleared_of("untyped document")
        if self.chance(0.05):
            return seat.changed({"identificationType": None}, "untyped document")
        return seat
