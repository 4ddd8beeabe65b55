"""Who books and who stays, and whose contact data ends up on whom."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Generic, TypeVar

from ..messages import Document
from .entries import Clerk, TypedPerson
from .people import People, Someone
from .population import Population

T = TypeVar("T")
RELAY_DOMAINS = ("guest.booking.com",) * 4 + ("guest.agoda.com", "guest.trip.com")


@dataclass(frozen=True, slots=True)
class Party:
    booker: TypedPerson
    # For each reservation its primary guest, then the companions.
    rooms: list[list[TypedPerson]]
    terms: Document = field(default_factory=dict)


class Returning(Generic[T]):
    """Customers who come several times.

    Each is drawn from a pool that holds one ticket for every visit still to come. The pool is
    topped up to `pool_size`, so visits stay close together however long the history is.
    """

    def __init__(
        self, dice: Random, new_customer: Callable[[], T], pool_size: int, visits: tuple[int, ...]
    ) -> None:
        self.dice = dice
        self.new_customer = new_customer
        self.pool_size = pool_size
        self.visits = visits
        self.tickets: list[T] = []

    def next(self) -> T:
        while len(self.tickets) < self.pool_size:
            customer = self.new_customer()
            visits = self.dice.choice(self.visits)
            self.tickets += [customer] * visits
        return self.tickets.pop(self.dice.randrange(len(self.tickets)))


class Parties:
    def __init__(self, population: Population, dice: Random) -> None:
        self.population = population
        self.dice = dice
        self.people = People(population, dice)
        self.clerk = Clerk(population, dice)
        self.desk = self.people.office("reception")
        self.regulars = Returning(dice, self.people.stranger, 90, (2, 2, 3, 3, 4, 6, 9, 14, 24))
        self.families = Returning(dice, self.people.family, 20, (1, 1, 1, 2, 3))
        self.firms = Returning(dice, self._new_firm, 25, (2, 3, 5, 9))
        self.agencies = Returning(dice, self._new_agency, 40, (4, 8, 25))
        self.kinds: dict[Callable[[int], Party], int] = {
            self._direct: 15,
            self._regular: 29,
            self._family: 15,
            self._portal: 13,
            self._firm: 9,
            self._agency: 6,
            self._walk_in: 7,
            self._handed_on: 3,
            self._group: 2,
            self._anonymised: 1,
        }

    def next(self, rooms: int) -> Party:
        (kind,) = self.dice.choices(list(self.kinds), list(self.kinds.values()))
        party = kind(rooms)
        return Party(party.booker.as_booker(), party.rooms[:rooms], party.terms)

    def _direct(self, rooms: int) -> Party:
        return self._led_by(self.people.stranger(), rooms)

    def _regular(self, rooms: int) -> Party:
        return self._led_by(self.regulars.next(), rooms)

    def _led_by(self, someone: Someone, rooms: int) -> Party:
        """Books for themselves and for friends, who often get the booker's contact data."""
        booker = self._booker(someone)
        stays = [[self.clerk.enter(someone)]]
        for _ in range(rooms - 1):
            stays.append([self._friend(booker)])

        if self._chance(0.1):
            if self._chance(0.3):
                stays[0].append(self._unnamed(booker))
            else:
                stays[0].append(self._friend(booker))
        return Party(booker, stays)

    def _family(self, rooms: int) -> Party:
        head, *relatives = self.families.next()
        booker = self._booker(head)
        guests = [self.clerk.enter(head)]
        for relative in relatives:
            guests.append(self._relative(relative, head, guests[0]))

        if not head.has_namesake and self._chance(0.06):
            booker = booker.overwritten("bare surname", _surname_only(head))

        guests += [self._unnamed(booker) for _ in range(rooms - len(guests))]
        stays = [guests[room::rooms] for room in range(rooms)]
        return Party(booker, stays, {"travelPurpose": "Leisure"})

    def _relative(self, relative: Someone, head: Someone, heads_entry: TypedPerson) -> TypedPerson:
        entry = self.clerk.enter(relative, contact=0.2, registered=0.25)
        email = {"email": head.email}
        phone = {"phone": head.phone}
        shared = self.dice.choice([email, email, phone, email | phone, email | phone, {}])
        if shared:
            entry = entry.overwritten("family", shared)
        if "document" in heads_entry.truth.own and self._chance(0.1):
            fields = ("identificationType", "identificationNumber")
            entry = entry.overwritten("family", {name: head.particulars[name] for name in fields})
        if not relative.has_namesake and self._chance(0.12):
            entry = entry.overwritten("bare surname", _surname_only(relative))
        return entry

    def _portal(self, rooms: int) -> Party:
        """A booking site passes on an alias of its own, which is new for each booking."""
        party = self._led_by(self._regular_or_stranger(0.15), rooms)

        serial = self.population.serial()
        domain = self.dice.choice(RELAY_DOMAINS)
        alias = {"email": f"relay.{serial}@{domain}"}
        stays = _overwritten(party.rooms, "alias", alias)
        booker = party.booker.overwritten("alias", alias)
        return Party(booker, stays, {"channelCode": "BookingCom"})

    def _firm(self, rooms: int) -> Party:
        assistant, *staff = self.firms.next()
        travellers = self.dice.sample(staff, min(rooms, len(staff)))
        travellers += [self.people.stranger() for _ in range(rooms - len(travellers))]
        entries = [self.clerk.enter(traveller, contact=0.5) for traveller in travellers]

        stays = []
        for entry in entries:
            if self._chance(0.75):
                entry = entry.overwritten("assistant", {"email": assistant.email})
            stays.append([entry])

        booker = self.clerk.enter(assistant, registered=0)
        return Party(booker, stays, {"travelPurpose": "Business"})

    def _agency(self, rooms: int) -> Party:
        office, agents = self.agencies.next()
        clients = [self.people.stranger() for _ in range(max(rooms, 1))]
        booker = self.dice.choice([*agents, clients[0]])
        shared = self.dice.choice([office, office, {"email": office["email"]}])

        stays = []
        for client in clients:
            entry = self.clerk.enter(client, contact=0.3)
            stays.append([entry.overwritten("agency", shared)])

        terms = {"channelCode": "ChannelManager", "source": "Wanderlust Travel"}
        return Party(self._booker(booker).overwritten("agency", office), stays, terms)

    def _walk_in(self, rooms: int) -> Party:
        """The desk enters its own email or phone for a guest who gives none."""
        party = self._led_by(self._regular_or_stranger(0.15), rooms)

        fields = self.dice.choice([["email"], ["phone"], ["email", "phone"]])
        desk = {name: self.desk[name] for name in fields}
        stays = _overwritten(party.rooms, "desk", desk)
        return Party(party.booker.overwritten("desk", desk), stays)

    def _handed_on(self, rooms: int) -> Party:
        """Someone else takes the room. The name is changed, and the email stays."""
        someone = self._regular_or_stranger(0.4)
        party = self._led_by(someone, rooms)
        successor = self.clerk.enter(self.people.stranger(), contact=0.4)
        party.rooms[0][0] = successor.overwritten("handed on", {"email": someone.email})
        return party

    def _group(self, rooms: int) -> Party:
        """The names are still to come."""
        booker = self._booker(self.people.stranger())
        stays = []
        for _ in range(rooms):
            stays.append([self._unnamed(booker), self._unnamed(booker)])
        return Party(booker, stays)

    def _anonymised(self, rooms: int) -> Party:
        booker = self.clerk.anonymised()
        stays = [[self.clerk.anonymised()] for _ in range(rooms)]
        return Party(booker, stays)

    def _regular_or_stranger(self, chance_of_regular: float) -> Someone:
        if self._chance(chance_of_regular):
            return self.regulars.next()
        return self.people.stranger()

    def _booker(self, someone: Someone) -> TypedPerson:
        return self.clerk.enter(someone, registered=0.15)

    def _friend(self, booker: TypedPerson) -> TypedPerson:
        entry = self.clerk.enter(self.people.stranger(), contact=0.5)
        if self._chance(0.45):
            return self._with_contact_of(booker, entry)
        return entry

    def _unnamed(self, booker: TypedPerson) -> TypedPerson:
        entry = self.clerk.placeholder()
        if self._chance(0.6):
            return self._with_contact_of(booker, entry)
        return entry

    def _with_contact_of(self, booker: TypedPerson, entry: TypedPerson) -> TypedPerson:
        copied = {name: booker.document.get(name) for name in ("email", "phone")}
        return entry.overwritten("booker's contact", copied)

    def _new_firm(self) -> list[Someone]:
        return [self.people.stranger() for _ in range(self.dice.randint(3, 7))]

    def _new_agency(self) -> tuple[Document, list[Someone]]:
        return self.people.office("bookings"), [self.people.stranger(), self.people.stranger()]

    def _chance(self, probability: float) -> bool:
        return self.dice.random() < probability


def _overwritten(
    rooms: list[list[TypedPerson]], dirt: str, fields: Document
) -> list[list[TypedPerson]]:
    stays = []
    for room in rooms:
        stays.append([entry.overwritten(dirt, fields) for entry in room])
    return stays


def _surname_only(someone: Someone) -> Document:
    return {"firstName": None, "lastName": someone.name[1]}
