"""Stays with a life: each is booked, completed at check-in, and edited once more."""

from collections.abc import Iterator
from random import Random

from guestgraph_apaleo.sandbox import Account
from guestgraph_apaleo.sandbox.apaleo.people import People

from . import play
from .bookings import Bookings
from .desk import Desk
from .edits import Edits
from .history import History, Waves
from .travellers import Travellers


def waves(account: Account, stays: int = 1000, seed: int = 1) -> Waves:
    dice = Random(seed)
    travellers = Travellers(People(account.population, dice), dice)
    desk = Desk(travellers, dice)
    bookings = Bookings(travellers, desk, dice)
    history = History(account, Edits(travellers, desk, dice), dice)

    written = 0
    while written < stays:
        booking = bookings.next()
        del booking.rooms[stays - written :]
        history.add(booking, progress=written / stays)
        written += len(booking.rooms)
    return history.waves


def live(account: Account, stays: int = 1000, seed: int = 1) -> Iterator[int]:
    return play.as_they_happen(account, waves(account, stays, seed))


def generate_lived(account: Account, stays: int = 1000, seed: int = 1) -> None:
    """Adds only the state in which `live` would end."""
    next(play.as_a_backfill(account, waves(account, stays, seed)))
