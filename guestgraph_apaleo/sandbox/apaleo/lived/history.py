"""Lived stays as Apaleo's documents, in the waves in which they happen."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from ... import oracle
from ...messages import Document
from .. import documents
from ..entries import Truth
from ..population import Population
from .bookings import Booking, Bookings
from .desk import Desk
from .edits import Edits
from .seats import Seat
from .travellers import Travellers

WAVES = 6
# All of them fit into the hour that a reconciliation looks back.
SECONDS_PER_WAVE = 300
DAYS_OF_ARRIVALS = 360


@dataclass(frozen=True, slots=True)
class Version:
    kind: str
    document: Document
    truth: dict[oracle.Slot, Truth]


class LivedHistory:
    """An object has at most one version in a wave, and each changes who is on it or how."""

    def __init__(
        self, population: Population, properties: list[str], ends_at: int, seed: int
    ) -> None:
        self.properties = properties
        self.begins_at = ends_at - WAVES * SECONDS_PER_WAVE
        self.dice = Random(seed)
        travellers = Travellers(population, self.dice)
        desk = Desk(travellers, self.dice)
        self.bookings = Bookings(travellers, desk, self.dice)
        self.edits = Edits(travellers, desk, self.dice)
        self.waves: list[list[Version]] = [[] for _ in range(WAVES)]

    def write(self, stays: int, new_id: Callable[[], str]) -> None:
        written = 0
        while written < stays:
            booking = self.bookings.next()
            del booking.rooms[stays - written :]
            self._live(new_id(), booking, progress=written / stays)
            written += len(booking.rooms)

    def _live(self, id: str, booking: Booking, progress: float) -> None:
        """Bookings come in until two waves before the end, which leaves time for the rest."""
        booked = int(progress * (WAVES - 2))
        checked_in = min(booked + self.dice.choice([1, 1, 2]), WAVES - 2)
        edited = min(checked_in + self.dice.choice([1, 1, 2]), WAVES - 1)
        lead_days = int((progress - 1) * DAYS_OF_ARRIVALS)
        property_id = self.dice.choice(self.properties)
        moment = self._moment(booked)

        summaries = []
        last_seats = []
        for number, room in enumerate(booking.rooms, 1):
            stay = documents.reservation(f"{id}-{number}", id, property_id, moment, lead_days)
            stay = self._add_stay(booked, stay | booking.terms, room.booked)
            summaries.append(documents.summary(stay))

            seats = self.edits.check_in(room)
            stay = self._edit_stay(checked_in, stay, "InHouse", seats)
            seats = self.edits.later(seats)
            self._edit_stay(edited, stay, "CheckedOut", seats)
            last_seats += seats

        first = documents.booking(id, booking.booker.entry, moment) | {"reservations": summaries}
        self._add_booking(booked, first, booking.booker)
        booker = self.edits.booker_after(booking.booker, last_seats)
        second = first | {"booker": booker.entry, "modified": documents.local(self._moment(edited))}
        if _differ("booking", first, second):
            self._add_booking(edited, second, booker)

    def _add_booking(self, wave: int, document: Document, booker: Seat) -> None:
        self.waves[wave].append(Version("booking", document, {("BOOKER", None): booker.truth()}))

    def _add_stay(self, wave: int, stay: Document, seats: list[Seat]) -> Document:
        truth: dict[oracle.Slot, Truth] = {("PRIMARY_GUEST", None): seats[0].truth()}
        for position, seat in enumerate(seats[1:]):
            truth["ADDITIONAL_GUEST", position] = seat.truth()
        stay = _seated(stay, seats)
        self.waves[wave].append(Version("reservation", stay, truth))
        return stay

    def _edit_stay(self, wave: int, stay: Document, status: str, seats: list[Seat]) -> Document:
        if not _differ("reservation", stay, _seated(stay, seats)):
            return stay
        changes = {"status": status, "modified": documents.local(self._moment(wave))}
        return self._add_stay(wave, stay | changes, seats)

    def _moment(self, wave: int) -> int:
        return self.begins_at + wave * SECONDS_PER_WAVE + self.dice.randrange(SECONDS_PER_WAVE)


def _seated(stay: Document, seats: list[Seat]) -> Document:
    companions = [seat.entry for seat in seats[1:]]
    fields = {
        "primaryGuest": seats[0].entry,
        "additionalGuests": companions or None,
        "adults": max(1, sum(not seat.traveller.is_child for seat in seats)),
    }
    return documents.patched(stay, fields)


def _differ(kind: str, before: Document, after: Document) -> bool:
    return oracle.people_on(kind, before) != oracle.people_on(kind, after)
