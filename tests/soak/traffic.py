"""The hotels' edits, and an operator who keeps asking for runs."""

import random
from contextlib import contextmanager

from tests.soak.ticking import every

SECONDS_BETWEEN_A_HOTELS_EDITS = 4


class Traffic:
    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.edits, self.paused = 0, False
        self.first_drafts = {
            hotel.name: (dict(hotel.account.reservations), dict(hotel.account.bookings))
            for hotel in rig.hotels
        }
        # Steady edits leave these alone, so that they show when one given edit has arrived.
        self.probes = {hotel.name: hotel.account.add_reservation() for hotel in rig.hotels}

    @contextmanager
    def flowing(self):
        pace = SECONDS_BETWEEN_A_HOTELS_EDITS / len(self.rig.hotels)
        with every(pace, self.edit), every(2, self.ask_for_a_run):
            yield

    def edit(self):
        if self.paused:
            return
        hotel = self.random.choice(self.rig.hotels)
        account = hotel.account
        # Most edits fall on a few objects, so that they meet each other and the faults.
        among = 3 if self.random.random() < 0.6 else None
        stay, booking = (
            self.random.choice(list(drafts.values())[:among])
            for drafts in self.first_drafts[hotel.name]
        )
        match self.random.randrange(9):
            case 0 | 1:
                account.edit_reservation(stay["id"], primaryGuest=account.person())
            case 2:
                account.edit_reservation(stay["id"], primaryGuest=stay["primaryGuest"])
            case 3:
                guests = [account.person() for _ in range(self.random.randrange(3))]
                account.edit_reservation(stay["id"], additionalGuests=guests)
            case 4:
                account.edit_reservation(stay["id"], comment=f"Note {self.edits}")
            case 5 | 6:
                account.edit_booking(booking["id"], booker=account.person())
            case 7:
                account.edit_booking(booking["id"], booker=booking["booker"])
            case 8:
                account.add_reservation(age=0)
        self.edits += 1

    def ask_for_a_run(self):
        """Of both instances, so that each has the chance to walk the same connection."""
        if self.paused:
            return
        hotel = self.random.choice(self.rig.walked)
        run = self.random.choice(["sync/full", "sync/full", "sync/reconcile", "refresh"])
        for served in self.rig.alive:
            self.rig.ask_for(run, hotel, served)

    def edit_probes(self):
        for hotel in self.rig.hotels:
            guest = hotel.account.person()
            hotel.account.edit_reservation(self.probes[hotel.name], primaryGuest=guest)

    def probes_arrived(self):
        return all(hotel.in_step(self.probes[hotel.name]) for hotel in self.rig.hotels)
