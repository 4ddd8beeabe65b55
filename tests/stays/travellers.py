"""The people behind lived stays, and the households and offices that they come from."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from guestgraph_apaleo.sandbox.apaleo import names
from guestgraph_apaleo.sandbox.apaleo.people import People, Someone
from guestgraph_apaleo.sandbox.apaleo.traits import Traits
from guestgraph_apaleo.sandbox.messages import Document


@dataclass(frozen=True, slots=True)
class Phone:
    international: str
    national: str
    country: str

    @classmethod
    def of(cls, someone: Someone) -> "Phone":
        return cls(someone.phone, someone.national_phone, someone.phone_country)

    def is_on(self, entry: Document) -> bool:
        """Without its plus, a number can be read only beside an address in its country."""
        typed = entry.get("phone", "")
        if typed.replace(" ", "") == self.international:
            return True
        is_at_home = entry.get("address", {}).get("countryCode") == self.country
        return is_at_home and typed in (self.national, self.international.removeprefix("+"))


@dataclass(slots=True, eq=False)
class Traveller:
    number: int
    first_name: str
    surname: str
    traits: Traits
    born: date
    address: Document
    email: str
    # Every phone and document that they have had, the current one last.
    phones: list[Phone]
    papers: list[Document]
    nickname: str = ""
    is_child: bool = False
    # Only the birth date tells a child from the parent of that name, so the desk enters it.
    is_junior: bool = False
    # Whose email and phone they give for want of their own: a partner's, or an assistant's.
    reached_through: "Traveller | None" = None
    household: "list[Traveller]" = field(default_factory=list, repr=False)


class Travellers:
    def __init__(self, people: People, dice: Random) -> None:
        self.people = people
        self.dice = dice

    def adult(self, first: str = "", last: str = "") -> Traveller:
        first = first or self.dice.choice(names.WOMEN + names.MEN)
        someone = self.people.stranger(first, last)
        traveller = Traveller(
            someone.number,
            *someone.name,
            traits=someone.traits,
            born=date.fromisoformat(someone.particulars["birthDate"]),
            address=someone.particulars["address"],
            email=someone.email,
            phones=[Phone.of(someone)],
            papers=[_paper(someone)],
        )
        if first in names.NICKNAMES and self._chance(0.25):
            traveller.nickname = self.dice.choice(names.NICKNAMES[first])
        return traveller

    def relative(self, head: Traveller) -> Traveller:
        taken_names = {member.first_name for member in [head, *head.household]}
        free_names = [name for name in names.WOMEN + names.MEN if name not in taken_names]
        relative = self.adult(self.dice.choice(free_names), head.surname)
        relative.address = head.address
        relative.reached_through = head
        return relative

    def household(self, children: tuple[int, ...] = (0, 0, 0, 0, 0, 1, 2, 2)) -> Traveller:
        """The one who books. The rest are their `household`: a partner, then any children."""
        head = self.adult()
        partner = self.relative(head)
        if self._chance(0.3):
            partner.surname = self.people.stranger().name[1]
        head.household.append(partner)

        young = [self._add_child(head) for _ in range(self.dice.choice(children))]
        if len(young) == 2 and self._chance(0.05):
            young[1].born = young[0].born
        if young and self._chance(0.03):
            self._name_after(young[0], head)
        return head

    def office(self) -> list[Traveller]:
        """The assistant who books, then the staff who travel."""
        assistant = self.adult()
        staff = [self.adult() for _ in range(self.dice.randint(2, 6))]
        for colleague in staff:
            colleague.reached_through = assistant
        return [assistant, *staff]

    def change_phone(self, traveller: Traveller) -> None:
        traveller.phones.append(Phone.of(self.people.stranger()))

    def let_time_pass(self, traveller: Traveller) -> None:
        """Between two visits, a passport may have run out, or a wedding taken place."""
        if self._chance(0.02):
            traveller.papers.append(_paper(self.people.stranger()))
        if self._chance(0.003):
            traveller.surname = self.people.stranger().name[1]

    def _add_child(self, parent: Traveller) -> Traveller:
        child = self.relative(parent)
        child.is_child = True
        child.born = date(2011, 1, 1) + timedelta(self.dice.randrange(4_000))
        parent.household.append(child)
        return child

    def _name_after(self, child: Traveller, parent: Traveller) -> None:
        child.first_name = parent.first_name
        child.traits = Traits.of((child.first_name, child.surname), child.number)
        child.nickname = ""
        child.is_junior = True

    def _chance(self, probability: float) -> bool:
        return self.dice.random() < probability


def _paper(someone: Someone) -> Document:
    fields = ("identificationType", "identificationNumber")
    return {name: someone.particulars[name] for name in fields}
