"""How a booking comes in: who is really coming, and how little of that the hotel knows yet."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from guestgraph_apaleo.sandbox.apaleo.parties import Returning
from guestgraph_apaleo.sandbox.messages import Document

from .desk import Desk
from .seats import Seat
from .travellers import Traveller, Travellers

MASKED_DOMAINS = ("guest.booking.com",) * 8 + ("guest.agoda.com", "guest.trip.com")
# The engine's built-in rules miss these.
UNMASKED_DOMAINS = (
    "m.expediapartnercentral.com",
    "m.expediapartnercentral.com",
    "reply.expedia.com",
    "agoda-messaging.com",
    "guest.airbnb.com",
    "guest.ctrip.com",
)


@dataclass(frozen=True, slots=True)
class Room:
    coming: list[Traveller]
    booked: list[Seat]


@dataclass(frozen=True, slots=True)
class Booking:
    booker: Seat
    rooms: list[Room]
    terms: Document = field(default_factory=dict)


class Bookings:
    def __init__(self, travellers: Travellers, desk: Desk, dice: Random) -> None:
        self.travellers = travellers
        self.desk = desk
        self.dice = dice
        self.regulars = Returning(dice, travellers.adult, 90, (2, 2, 2, 3, 3, 4, 6, 9, 18))
        self.households = Returning(dice, travellers.household, 30, (1, 1, 1, 1, 2, 3))
        self.offices = Returning(dice, travellers.office, 25, (2, 3, 5, 9))
        self.agencies = Returning(dice, self._new_agency, 40, (4, 8, 25))
        self.shares: dict[Callable[[], Booking], float] = {
            self._direct: 50,
            self._online_agency: 30,
            self._office: 8,
            self._travel_agency: 5,
            self._walk_in: 5.5,
            self._group: 1.5,
        }

    def next(self) -> Booking:
        (kind,) = self.dice.choices(list(self.shares), list(self.shares.values()))
        return kind()

    def _direct(self) -> Booking:
        party = self._party(regulars=0.35)
        booker = self.desk.with_contacts(party[0])
        return Booking(booker, self._rooms(party, booker), {"channelCode": "Ibe"})

    def _online_agency(self) -> Booking:
        """It passes on an alias of its own, which is new for each booking."""
        party = self._party(regulars=0.1)
        if self.desk.chance(0.08):
            booker = self.desk.from_a_channel(party[0])
        else:
            booker = self.desk.name_alone(party[0])
        if self.desk.chance(0.2):
            booker = self.desk.add_phone(booker)

        if self.desk.chance(0.7):
            dirt = "alias"
            domain = self.dice.choice(MASKED_DOMAINS)
        else:
            dirt = "unmasked alias"
            domain = self.dice.choice(UNMASKED_DOMAINS)
        mailbox = f"relay.{self.travellers.people.population.serial()}"
        booker = booker.changed({"email": f"{mailbox}@{domain}"}, dirt)
        return Booking(booker, self._rooms(party, booker), {"channelCode": "ChannelManager"})

    def _office(self) -> Booking:
        assistant, *staff = self.offices.next()
        booker = self.desk.with_contacts(assistant)
        rooms = []
        for colleague in self.dice.sample(staff, self.dice.choice([1, 1, 1, 2])):
            if self.desk.chance(0.6):
                seat = self.desk.name_alone(colleague).changed(booker.contacts())
            else:
                seat = self.desk.with_contacts(colleague)
            rooms.append(Room([colleague], [seat]))
        return Booking(booker, rooms, {"travelPurpose": "Business"})

    def _travel_agency(self) -> Booking:
        contacts, agent = self.agencies.next()
        party = self._party(regulars=0.15)
        seat = self.desk.from_a_channel(party[0]).changed(contacts, "agency")
        booker = seat
        if self.desk.chance(0.5):
            booker = self.desk.name_alone(agent).changed(contacts, "agency")
        terms = {"channelCode": "ChannelManager", "source": "Wanderlust Travel"}
        return Booking(booker, self._rooms(party, seat), terms)

    def _walk_in(self) -> Booking:
        party = self._party(regulars=0.1)
        booker = self.desk.name_alone(party[0]).changed({}, "walk-in")
        return Booking(booker, [Room(party, [booker])])

    def _group(self) -> Booking:
        """Every room has the organiser's name, or a placeholder, until its guest arrives."""
        organiser = self.travellers.adult()
        booker = self.desk.with_contacts(organiser)
        has_placeholders = self.desk.chance(0.3)
        rooms = [Room([organiser], [booker])]
        for _ in range(self.dice.randint(2, 7)):
            if has_placeholders:
                seat = self.desk.placeholder().changed(booker.contacts())
            else:
                seat = booker.changed({}, "group room")
            rooms.append(Room([self.travellers.adult()], [seat]))
        return Booking(booker, rooms)

    def _party(self, regulars: float) -> list[Traveller]:
        """The one who books comes first."""
        if self.desk.chance(regulars):
            regular = self.regulars.next()
            self.travellers.let_time_pass(regular)
            return [regular]
        if self.desk.chance(0.17):
            head = self.households.next()
            return [head, *head.household]
        if self.desk.chance(0.06):
            return [self.travellers.adult(), self.travellers.adult()]
        return [self.travellers.adult()]

    def _rooms(self, party: list[Traveller], lead: Seat) -> list[Room]:
        if len(party) > 1 and not party[0].household and self.desk.chance(0.5):
            friend = self.desk.name_alone(party[1]).changed(lead.contacts(), "booker's contact")
            return [Room(party[:1], [lead]), Room(party[1:], [friend])]

        seats = [lead]
        if self.desk.chance(0.2):
            seats += [self.desk.name_alone(companion) for companion in party[1:]]
        elif self.desk.chance(0.12):
            seats += [self.desk.placeholder() for _ in party[1:]]
        return [Room(party, seats)]

    def _new_agency(self) -> tuple[Document, Traveller]:
        return self.travellers.people.office("bookings"), self.travellers.adult()
