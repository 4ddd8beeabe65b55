"""Guests who come back: corporate travellers, families and regulars, and a desk's walk-ins.

The rates are guesses at an ordinary hotel. None is measured, or fitted to the connector.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from anyascii import anyascii

from guestgraph_apaleo.sandbox import Account
from guestgraph_apaleo.sandbox.apaleo.people import People, Someone

from .bookings import Booking, Room
from .desk import Desk
from .edits import Edits
from .history import History, Waves
from .seats import Seat
from .surnames import SURNAMES
from .travellers import Traveller, Travellers

# A circle of more people than this is a crowd.
LARGEST_CIRCLE = 50
# These two are taken in turn, so that 2,000 stays have every size whatever the seed.
ACCOUNT_SIZES = (3, 5, 8, 12, 4, 20, 6, 30, 3, 10, 45, 70, 200)
STAYS_OF_REGULARS = (2, 3, 6, 4, 2, 10, 3, 25, 2, 5, 100, 3, 8, 2, 50, 4, 15)
STAYS_OF_A_TRAVELLER = (1, 1, 1, 2, 2, 2, 3, 3, 4, 6)
STAYS_OF_A_FAMILY = (2, 2, 3, 3, 4, 6)
CHILDREN = (0, 1, 1, 2, 2, 3)


def waves(account: Account, stays: int = 2000, seed: int = 1) -> Waves:
    """The truth has the dirt `crowd` on every entry of a person who is in one."""
    dice = Random(seed)
    travellers = Travellers(EverydayPeople(account.population, dice), dice)
    # A returning guest's details are mostly copied from last time, so typos are rarer.
    desk = Desk(travellers, dice, slips=0.25)

    # A customer is the bookings that one booker or one contact holds together.
    kinds = (
        (0.52, (corporate_account(desk, size) for size in itertools.cycle(ACCOUNT_SIZES))),
        (0.75, (family(desk) for _ in itertools.count())),
        (0.92, (regular(desk, visits) for visits in itertools.cycle(STAYS_OF_REGULARS))),
        (1, iter([walk_ins(desk)])),
    )
    bookings, in_large_circles, written = [], set(), 0
    for share_so_far, customers in kinds:
        until = round(share_so_far * stays)
        while written < until:
            circle = set()
            for booking in next(customers):
                del booking.rooms[until - written :]
                bookings.append(booking)
                circle.update(guest.number for room in booking.rooms for guest in room.coming)
                written += len(booking.rooms)
                if written == until:
                    break
            if len(circle) > LARGEST_CIRCLE:
                in_large_circles |= circle

    dice.shuffle(bookings)
    history = History(account, LightEdits(travellers, desk, dice), dice)
    for number, booking in enumerate(bookings):
        history.add(booking, progress=number / len(bookings))
    mark_crowds(history.waves, in_large_circles)
    return history.waves


def corporate_account(desk: Desk, size: int) -> Iterator[Booking]:
    """An assistant books for her colleagues, and never comes herself."""
    travellers, dice = desk.travellers, desk.dice
    assistant = travellers.adult()
    if desk.chance(0.6):
        words = anyascii(f"{assistant.first_name}.{assistant.surname}").lower()
        mailbox = words.replace(" ", "").replace("'", "")
        assistant.email = f"{mailbox}@firm{assistant.number}.example"
        contacts = {"email": assistant.email, "phone": assistant.phones[0].international}
    else:
        contacts = travellers.people.office(dice.choice(["travel", "office", "info"]))
    gives_her_contacts = desk.chance(0.5)

    staff = {travellers.adult(): dice.choice(STAYS_OF_A_TRAVELLER) for _ in range(size)}
    with_own_email = {colleague for colleague in staff if desk.chance(0.25)}
    for trip in range(max(staff.values())):
        waiting = [colleague for colleague, trips in staff.items() if trips > trip]
        dice.shuffle(waiting)
        while waiting:
            rooms = []
            for _ in range(min(dice.choice([1, 1, 1, 1, 2, 3]), len(waiting))):
                colleague = waiting.pop()
                seat = as_booked(desk, colleague)
                if gives_her_contacts:
                    seat = seat.changed(contacts, "assistant")
                if colleague in with_own_email and desk.chance(0.5):
                    seat = desk.add_email(seat)
                rooms.append(Room([colleague], [seat]))
            booker = desk.name_alone(assistant).changed(contacts)
            yield Booking(booker, rooms, {"travelPurpose": "Business"})


def family(desk: Desk) -> Iterator[Booking]:
    """One of them always books. The others have no email or phone of their own."""
    head = desk.travellers.household(CHILDREN)
    repeats_contacts = desk.chance(0.35)
    for _ in range(desk.dice.choice(STAYS_OF_A_FAMILY)):
        booker = self_booked(desk, head)
        party = [head, *(member for member in head.household if desk.chance(0.9))]
        seats = [booker]
        # Otherwise the hotel learns who else is coming at check-in.
        if desk.chance(0.6):
            contacts = booker.contacts() if repeats_contacts else {}
            seats += [desk.name_alone(member).changed(contacts) for member in party[1:]]
        yield Booking(booker, [Room(party, seats)], {"travelPurpose": "Leisure"})


def regular(desk: Desk, visits: int) -> Iterator[Booking]:
    guest = desk.travellers.adult()
    for _ in range(visits):
        booker = self_booked(desk, guest)
        yield Booking(booker, [Room([guest], [booker])], {"channelCode": "Ibe"})


def walk_ins(desk: Desk) -> Iterator[Booking]:
    """Each comes once, and gets the desk's email. A form is filled before the stay is saved."""
    earlier: list[Traveller] = []
    while True:
        if earlier and desk.chance(0.1):
            namesake = desk.dice.choice(earlier)
            guest = desk.travellers.adult(namesake.first_name, namesake.surname)
        else:
            guest = desk.travellers.adult()
        earlier.append(guest)

        seat = desk.name_alone(guest).changed({"email": desk.own_contacts["email"]}, "desk")
        if desk.chance(0.9):
            seat = desk.register(seat, gives_contacts=0).changed({"address": guest.address})
        booker = seat.changed({"secondLastName": None})
        yield Booking(booker, [Room([guest], [seat])])


def as_booked(desk: Desk, traveller: Traveller) -> Seat:
    if desk.chance(0.04):
        return desk.from_a_channel(traveller)
    return desk.name_alone(traveller)


def self_booked(desk: Desk, traveller: Traveller) -> Seat:
    """A booking form will not go without an email."""
    seat = desk.add_email(as_booked(desk, traveller))
    if desk.chance(0.7):
        seat = desk.add_phone(seat)
    if desk.chance(0.3):
        seat = seat.changed({"address": traveller.address})
    return seat


def mark_crowds(waves: Waves, in_large_circles: set[int]) -> None:
    """Whoever has one contact of their own on every stay does not depend on the circle."""
    versions = [version for wave in waves for version in wave]
    own_by_stay = defaultdict(lambda: defaultdict(set))
    for version in versions:
        for fact in version.truth.values():
            if version.kind == "reservation" and fact.person in in_large_circles:
                own_by_stay[fact.person][version.document["id"]] |= fact.own

    crowd = {person for person, own in own_by_stay.items() if not set.intersection(*own.values())}
    for version in versions:
        for slot, fact in version.truth.items():
            if fact.person in crowd:
                version.truth[slot] = replace(fact, dirt=fact.dirt | {"crowd"})


class EverydayPeople(People):
    """No surname is invented, so two people can share a name by chance."""

    def stranger(self, first: str = "", last: str = "") -> Someone:
        return super().stranger(first, last or self.dice.choice(SURNAMES))


class LightEdits(Edits):
    """A desk that knows its guests asks for little at check-in."""

    def check_in(self, room: Room) -> list[Seat]:
        if "desk" in room.booked[0].dirt:
            return room.booked

        seats = []
        for traveller in room.coming:
            seat = self._booked_seat(room, traveller) or self.desk.name_alone(traveller)
            is_primary = not seats
            if self.desk.chance(0.3 if is_primary else 0.1):
                seat = self.desk.register(seat, gives_contacts=0)
            if self.desk.chance(0.2):
                seat = seat.changed({"birthDate": traveller.born.isoformat()})
            if self.desk.chance(0.1):
                seat = seat.changed({"address": traveller.address})
            if self.desk.chance(0.5):
                seat = self.desk.corrected(seat)
            seats.append(seat)
        return seats

    def later(self, seats: list[Seat]) -> list[Seat]:
        return seats
