"""What happens to a room's entries after the booking: the check-in, and one later edit."""

from collections.abc import Callable
from random import Random

from .bookings import Room
from .desk import Desk
from .seats import Seat
from .travellers import Traveller, Travellers

MISTAKES = frozenset({"typo", "birth date typo", "email typo"})


class Edits:
    def __init__(self, travellers: Travellers, desk: Desk, dice: Random) -> None:
        self.travellers = travellers
        self.desk = desk
        self.dice = dice

    def check_in(self, room: Room) -> list[Seat]:
        lead, *companions = room.coming
        primary = self._booked_seat(room, lead)
        if primary is None:
            primary = self._in_place_of(room.booked[0], lead)
        primary = self.desk.register(primary, gives_contacts=0.75)
        primary = self.desk.fill_gaps(primary)

        seats = [primary]
        for companion in companions:
            seat = self._booked_seat(room, companion) or self.desk.name_alone(companion)
            seats.append(self._complete_companion(seat, primary))
        if len(seats) > 1 and self.desk.chance(0.08):
            seats[0], seats[1] = seats[1], seats[0]
        return seats

    def later(self, seats: list[Seat]) -> list[Seat]:
        has_mistake = any(seat.dirt & MISTAKES for seat in seats)
        if has_mistake and self.desk.chance(0.85):
            return [self.desk.corrected(seat) for seat in seats]

        shares: dict[Callable[[list[Seat]], list[Seat]], int] = {
            self._complete_for_the_invoice: 65,
            self._change_phone: 15,
            self._add_companion: 6,
            self._hand_on: 2,
        }
        if len(seats) > 1:
            shares[self._remove_companion] = 12
        (edit,) = self.dice.choices(list(shares), list(shares.values()))
        return edit(seats)

    def booker_after(self, booker: Seat, seats: list[Seat]) -> Seat:
        """Only a careful desk goes back to the booking, to mend it or put in the real email."""
        if not self.desk.chance(0.1):
            return booker
        for seat in seats:
            if seat.traveller is booker.traveller and "email" in seat.truth().own:
                booker = self.desk.add_email(booker)
        return self.desk.corrected(booker)

    def _booked_seat(self, room: Room, traveller: Traveller) -> Seat | None:
        for seat in room.booked:
            if seat.traveller is traveller:
                return seat
        return None

    def _in_place_of(self, seat: Seat, traveller: Traveller) -> Seat:
        """The name is typed over, and the email and phone stay."""
        return self.desk.name_alone(traveller).changed(seat.contacts(), "typed over")

    def _complete_companion(self, seat: Seat, primary: Seat) -> Seat:
        traveller = seat.traveller
        if traveller.is_child:
            return self._complete_child(seat, primary)
        if traveller.reached_through and self.desk.chance(0.5):
            seat = seat.changed(primary.contacts())
        if self.desk.chance(0.85):
            seat = self.desk.register(seat, gives_contacts=0.25)
        return seat

    def _complete_child(self, seat: Seat, parent: Seat) -> Seat:
        if self.desk.chance(0.35):
            seat = seat.changed({"birthDate": seat.traveller.born.isoformat()})
        if self.desk.chance(0.15):
            seat = seat.changed(parent.contacts())
        if self.desk.chance(0.04):
            seat = seat.changed(parent.traveller.papers[-1], "parent's document")
        return seat

    def _complete_for_the_invoice(self, seats: list[Seat]) -> list[Seat]:
        primary = seats[0].changed({"address": seats[0].traveller.address})
        has_own_email = "email" in primary.truth().own
        if not has_own_email and self.desk.chance(0.5):
            primary = self.desk.add_email(primary)
        elif "phone" not in primary.entry:
            primary = self.desk.add_phone(primary)
        else:
            primary = self.desk.register(primary, gives_contacts=0)
        return [primary, *seats[1:]]

    def _change_phone(self, seats: list[Seat]) -> list[Seat]:
        self.travellers.change_phone(seats[0].traveller)
        return [self.desk.add_phone(seats[0]).changed({}, "changed phone"), *seats[1:]]

    def _add_companion(self, seats: list[Seat]) -> list[Seat]:
        companion = self.desk.name_alone(self.travellers.adult())
        seat = self._complete_companion(companion, seats[0])
        position = self.dice.randint(1, len(seats))
        return [*seats[:position], seat, *seats[position:]]

    def _remove_companion(self, seats: list[Seat]) -> list[Seat]:
        return [seats[0], *seats[2:]]

    def _hand_on(self, seats: list[Seat]) -> list[Seat]:
        if self.desk.chance(0.5):
            successor = self.travellers.relative(seats[0].traveller)
        else:
            successor = self.travellers.adult()
        seat = self._in_place_of(seats[0], successor).changed({}, "handed on")
        if self.desk.chance(0.6):
            seat = self.desk.register(seat, gives_contacts=0.3)
        return [seat, *seats[1:]]
