"""A past as a real front desk leaves it, with the truth about who is who."""

from collections.abc import Iterator

from ..messages import Document
from ..oracle import Place
from . import documents
from .entries import Truth
from .history import History
from .parties import Parties
from .population import Population

REMARKS = (
    "Arriving late, please hold the room",
    "Quiet room away from the lift",
    "Allergic to feathers",
    # A long number that is no card.
    "Invoice against order 4500123456789013",
)
CARD_REMARKS = ("Guarantee with {} exp 08/41", "CC {}", "Karte:{}, bitte bei Abreise belasten")


class DirtyHistory(History):
    def __init__(
        self, population: Population, properties: list[str], moments: Iterator[int], seed: int
    ) -> None:
        super().__init__(population, properties, moments, seed)
        self.parties = Parties(population, self.random)
        self.truth: dict[Place, Truth] = {}

    def _book(self, id: str, size: int) -> None:
        party = self.parties.next(size)
        booking = documents.booking(id, party.booker.document, next(self.moments))
        self.truth["booking", id, ("BOOKER", None)] = party.booker.truth

        cards: Document = {}
        if len(self.bookings) % 4 == 0:
            cards = self.population.cards()

        stays = []
        for number, (primary, *companions) in enumerate(party.rooms, 1):
            stay = self._plain_stay(f"{id}-{number}", id, primary.document)
            stay |= party.terms | cards | self._comment("comment", "guestComment")
            self.truth["reservation", stay["id"], ("PRIMARY_GUEST", None)] = primary.truth
            if companions:
                guests = [companion.document for companion in companions]
                stay |= {"additionalGuests": guests, "adults": 1 + len(guests)}
            for position, guest in enumerate(companions):
                self.truth["reservation", stay["id"], ("ADDITIONAL_GUEST", position)] = guest.truth
            stays.append(stay)
            self.reservations.append(stay)

        booking |= cards | self._comment("comment", "bookerComment")
        booking["reservations"] = [documents.summary(stay) for stay in stays]
        self.bookings.append(booking)

    def _comment(self, *members: str) -> dict[str, str]:
        if not self._chance(0.15):
            return {}
        if self._chance(0.85):
            return {self.random.choice(members): self.random.choice(REMARKS)}
        card = self.population.typed_card(self.random.choice(["", " ", " ", "-", "."]))
        return {self.random.choice(members): self.random.choice(CARD_REMARKS).format(card)}
