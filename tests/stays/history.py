"""Stays as Apaleo's documents, in the waves in which they happen."""

from random import Random

from guestgraph_apaleo.sandbox import Account, Truth, oracle
from guestgraph_apaleo.sandbox.apaleo import documents
from guestgraph_apaleo.sandbox.apaleo.account import Version
from guestgraph_apaleo.sandbox.messages import Document

from .bookings import Booking
from .edits import Edits
from .seats import Seat

WAVES = 6
# All of them fit into the hour that a reconciliation looks back.
SECONDS_PER_WAVE = 300
# So long ago that no version is too fresh to send.
SECONDS_SINCE_LAST_WAVE = 60
DAYS_OF_ARRIVALS = 360

Waves = list[list[Version]]


class History:
    """An object has at most one version in a wave, and each changes who is on it or how."""

    def __init__(self, account: Account, edits: Edits, dice: Random) -> None:
        self.account = account
        self.edits = edits
        self.dice = dice
        ends_at = int(account.clock.time()) - SECONDS_SINCE_LAST_WAVE
        self.begins_at = ends_at - WAVES * SECONDS_PER_WAVE
        self.waves: Waves = [[] for _ in range(WAVES)]

    def add(self, booking: Booking, progress: float) -> None:
        """Bookings come in until two waves before the end, which leaves time for the rest."""
        id = self.account.new_booking_id()
        booked = int(progress * (WAVES - 2))
        checked_in = min(booked + self.dice.choice([1, 1, 2]), WAVES - 2)
        edited = min(checked_in + self.dice.choice([1, 1, 2]), WAVES - 1)
        lead_days = int((progress - 1) * DAYS_OF_ARRIVALS)
        property_id = self.dice.choice(list(self.account.properties))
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
