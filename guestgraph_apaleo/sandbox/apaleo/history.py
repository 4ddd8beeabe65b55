"""A plausible past for an account: regulars, companions, agencies, cards and poor data."""

import random
from collections.abc import Callable, Iterator

from ..messages import Document
from . import documents
from .population import Population
from .traits import Traits

STATUSES = ("CheckedOut", "Confirmed", "Canceled", "InHouse", "NoShow", "CheckedOut", "Confirmed")
COMPANY = {"id": "CORP-ALPINE", "code": "ALPINE", "name": "Alpine Tooling AG"}
# A booking makes two records of its booker; three keep a regular under the review threshold.
MOST_BOOKINGS = 3


class History:
    def __init__(
        self, population: Population, properties: list[str], moments: Iterator[int], seed: int
    ) -> None:
        self.population = population
        self.properties = properties
        self.moments = moments
        self.random = random.Random(seed)
        self.regulars: list[Document] = []
        self.reservations: list[Document] = []
        self.bookings: list[Document] = []

    def write(self, reservations: int, bookings: int, new_id: Callable[[], str]) -> None:
        """Each booking gets one reservation while they last. Any left over go to random ones."""
        sizes = [1] * min(bookings, reservations) + [0] * (bookings - reservations)
        for _ in range(reservations - bookings):
            sizes[self.random.randrange(bookings)] += 1
        for size in sizes:
            self._book(new_id(), size)

    def _book(self, id: str, size: int) -> None:
        booker = self._booker()
        booking = documents.booking(id, booker, next(self.moments))
        with_cards = len(self.bookings) % 4 == 0
        if with_cards:
            booking |= self.population.cards()
        if self._chance(0.1):
            booking["bookerComment"] = "Arriving late, please hold the room"

        stays = []
        for number in range(1, size + 1):
            is_booker = number == 1 and self._chance(0.85)
            guest = booker if is_booker else self._guest()
            stay = self._stay(f"{id}-{number}", id, guest)
            if with_cards:
                stay |= self.population.cards() | {"guaranteeType": "CreditCard"}
            stays.append(stay)
            self.reservations.append(stay)

        booking["reservations"] = [documents.summary(stay) for stay in stays]
        self.bookings.append(booking)

    def _plain_stay(self, id: str, booking_id: str, guest: Document) -> Document:
        serial = len(self.reservations)
        # In turn, so that even a tiny account has every property and every status.
        property_id = self.properties[serial % len(self.properties)]
        status = STATUSES[serial % len(STATUSES)]
        nights = self.random.randint(1, 6)
        lead_days = {"CheckedOut": -nights, "InHouse": 0, "NoShow": -1}.get(status, 21)

        modified = next(self.moments)
        stay = documents.reservation(id, booking_id, property_id, modified, lead_days, nights)
        return stay | {"status": status, "primaryGuest": guest}

    def _stay(self, id: str, booking_id: str, guest: Document) -> Document:
        stay = self._plain_stay(id, booking_id, guest)
        if self._chance(0.25):
            companions = [self._guest() for _ in range(self.random.randint(1, 2))]
            stay |= {"additionalGuests": companions, "adults": 1 + len(companions)}
        if self._chance(0.25):
            reference = f"OTA-{booking_id}"
            stay |= {
                "channelCode": "ChannelManager",
                "source": "Wanderlust Travel",
                "externalCode": reference,
                "externalReferences": {"onlineTravelAgencyId": reference},
                "comment": "Agency desk: +41 44 000 00 00",
            }
        elif self._chance(0.15):
            stay |= {"company": COMPANY, "travelPurpose": "Business"}
        elif self._chance(0.1):
            stay |= {"childrenAges": [4, 9], "travelPurpose": "Leisure"}
        return stay

    def _booker(self) -> Document:
        if self.regulars and self._chance(0.2):
            index = self.random.randrange(len(self.regulars))
            self.regulars[index], self.regulars[-1] = self.regulars[-1], self.regulars[index]
            return self.regulars.pop()
        guest = self._guest()
        if "email" in guest and self._chance(0.3):
            self.regulars += [guest] * (MOST_BOOKINGS - 1)
        return guest

    def _guest(self) -> Document:
        guest = self.population.person()
        roll = self.random.random()
        if roll < 0.06:
            return {"lastName": guest["lastName"]}
        if roll < 0.14:
            guest["phone"] = "0" + guest["phone"].removeprefix("+41")
        elif roll < 0.20:
            guest["identificationNumber"] = self.population.particulars()["identificationNumber"]
        elif roll < 0.30:
            del guest["phone"]
        elif roll < 0.36:
            guest["company"] = {"name": COMPANY["name"]}
        elif roll < 0.65:
            guest |= self.population.particulars()
            dice = random.Random(guest["email"])
            traits = Traits.of((guest["firstName"], guest["lastName"]), dice.getrandbits(32))
            guest |= traits.as_entered(dice)
        return guest

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability
