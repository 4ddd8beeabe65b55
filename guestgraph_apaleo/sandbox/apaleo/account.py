"""One Apaleo account: its properties, clients, reservations and bookings, and edits to them."""

import itertools
import threading
from collections.abc import Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from .. import oracle
from ..clock import Clock, read_instant
from ..messages import Document
from . import documents
from .clients import Client
from .dirty import DirtyHistory
from .documents import DAY, patched, property_of
from .entries import Truth
from .history import History
from .population import Population
from .shelf import Shelf
from .webhooks import Webhooks

# Long enough to cross both clock changes.
HISTORY_SECONDS = 400 * DAY


@dataclass(frozen=True, slots=True)
class Version:
    """A reservation or a booking at one moment, and who each of its entries really is."""

    kind: str
    document: Document
    truth: dict[oracle.Slot, Truth]


class Account(Webhooks):
    def __init__(
        self,
        code: str,
        clock: Clock,
        news: threading.Event,
        population: Population,
        secrets: set[str],
    ) -> None:
        super().__init__(code, clock, news)
        self.properties: dict[str, Document] = {}
        self.clients: dict[str, Client] = {}
        self.reservation_shelf = Shelf()
        self.booking_shelf = Shelf()
        self.reservations = self.reservation_shelf.documents
        self.bookings = self.booking_shelf.documents
        # Who each entry of a dirty or played past is, as generated: other edits do not change it.
        self.truth: dict[oracle.VersionedPlace, Truth] = {}
        # Each version that the truth is about, by its object's type and id and its instant.
        self.versions: dict[tuple[str, str, float], Document] = {}
        # Seconds for which a single read still gives what was there before an edit.
        self.read_lag = 0.0
        self._lagging: dict[str, list[tuple[float, Document | None]]] = {}
        self.population = population
        self._secrets = secrets
        self._serials = itertools.count(1)
        self._generated_back_to = int(clock.time() - 2 * 3600) // DAY * DAY

    def add_client(
        self,
        forbidden: Collection[str] = (),
        personal_data: bool = True,
        properties: Collection[str] | None = None,
    ) -> Client:
        client = Client(self.code, forbidden, personal_data, properties)
        self.clients[client.id] = client
        self._secrets.add(client.secret)
        return client

    def add_property(self, id: str, archived: bool = False, status: str = "Test") -> None:
        with self.lock:
            self.properties[id] = documents.hotel(id, archived, status)

    def set_live(self, id: str) -> None:
        with self.lock:
            self.properties[id] = patched(self.properties[id], {"status": "Live"})

    def person(self, **overrides: Any) -> Document:
        return patched(self.population.person(), overrides)

    def people(self, type: str, id: str) -> dict[oracle.Slot, oracle.Person]:
        return oracle.people_on(type, self._shelf(type).documents[id])

    def readable(self, shelf: Shelf, id: str) -> Document | None:
        now = self.clock.time()
        for until, earlier_document in self._lagging.get(id, []):
            if now < until:
                return earlier_document
        return shelf.documents.get(id)

    def generate(
        self,
        reservations: int = 1000,
        bookings: int | None = None,
        seed: int = 1,
        same_second: bool = False,
        dirty: bool = False,
    ) -> None:
        """Adds a past, silently. Each call's objects are older than those of the call before.

        A `dirty` one has a real front desk's shared contacts, varied names and stopgaps.
        """
        if bookings is None:
            bookings = (reservations * 4 + 4) // 5
        if reservations and not bookings:
            raise ValueError("Reservations need at least one booking")

        total = reservations + bookings
        step = 0
        if not same_second:
            step = max(1, HISTORY_SECONDS // (total + 1))

        with self.lock:
            self._generated_back_to -= step * total + 1
            moments = itertools.count(self._generated_back_to, step)
            kind = DirtyHistory if dirty else History
            history = kind(self.population, list(self.properties), moments, seed)
            history.write(reservations, bookings, self.new_booking_id)
            self._stock(history.reservations, history.bookings)
            if isinstance(history, DirtyHistory):
                for (object_type, id, slot), truth in history.truth.items():
                    document = self._shelf(object_type).documents[id]
                    self._note_truth(Version(object_type, document, {slot: truth}))

    def play(self, versions: list[Version]) -> None:
        """Stores the versions silently, and notes their truth."""
        stays = [version.document for version in versions if version.kind == "reservation"]
        bookings = [version.document for version in versions if version.kind == "booking"]
        with self.lock:
            self._stock(stays, bookings)
            for version in versions:
                self._note_truth(version)

            # An edited booking still has the summaries from when it was made, so refresh them.
            for booking in bookings:
                stays += [self.reservations[summary["id"]] for summary in booking["reservations"]]
            for stay in stays:
                self._mirror(stay, present=True)

    def entry(self, place: oracle.VersionedPlace) -> Document:
        """What was typed at a place of the truth."""
        kind, id, slot, instant = place
        entry = oracle.entries_on(kind, self.versions[kind, id, instant])[slot]
        assert isinstance(entry, dict)
        return entry

    def load(
        self, reservations: Iterable[Document] = (), bookings: Iterable[Document] = ()
    ) -> None:
        """Stores documents as given, and adds the properties that they name."""
        stays = deepcopy(list(reservations))
        with self.lock:
            for property_id in map(property_of, stays):
                if property_id and property_id not in self.properties:
                    self.add_property(property_id)
            self._stock(stays, deepcopy(list(bookings)))

    def reshuffle(self) -> None:
        """Changes every order that Apaleo does not document: ties, and lists without a sort."""
        with self.lock:
            self.reservation_shelf.reshuffle()
            self.booking_shelf.reshuffle()

    def add_reservation(
        self,
        property_id: str | None = None,
        booking_id: str | None = None,
        age: float = 60,
        notify: bool = True,
        **fields: Any,
    ) -> str:
        """A `booker` among the fields goes to the new booking. An existing one keeps `modified`."""
        fields = deepcopy(fields)
        with self.lock:
            moment = self.clock.time() - age
            property_id = property_id or next(iter(self.properties))
            is_new = booking_id is None
            if booking_id is None:
                booking_id = self.new_booking_id()
                booking = documents.booking(booking_id, self.person(), moment)
                booker = {}
                if "booker" in fields:
                    booker["booker"] = fields.pop("booker")
                self._put(self.booking_shelf, patched(booking, booker), moment)

            id = self._new_reservation_id(booking_id)
            stay = documents.reservation(id, booking_id, property_id, moment)
            stay = patched(stay, {"primaryGuest": self.person(), **fields})
            self._put(self.reservation_shelf, stay, moment)
            self._mirror(stay, present=True)
            if notify:
                self.notify("Reservation", "created", stay["id"], property_id)
                if is_new:
                    self.notify("Booking", "created", booking_id)
            return str(stay["id"])

    def edit_reservation(
        self, id: str, /, event: str = "changed", notify: bool = True, **fields: Any
    ) -> None:
        with self.lock:
            stay = self._edit(self.reservation_shelf, id, fields)
            self._mirror(stay, present=True)
            if notify:
                self.notify("Reservation", event, id, property_of(stay))

    def edit_booking(self, id: str, /, notify: bool = True, **fields: Any) -> None:
        with self.lock:
            self._edit(self.booking_shelf, id, fields)
            if notify:
                self.notify("Booking", "changed", id)

    def delete_reservation(self, id: str) -> None:
        with self.lock:
            self._mirror(self.reservation_shelf.remove(id), present=False)

    def delete_booking(self, id: str) -> None:
        with self.lock:
            self.booking_shelf.remove(id)

    def new_booking_id(self) -> str:
        return documents.booking_id(self.code, next(self._serials))

    def _new_reservation_id(self, booking_id: str) -> str:
        number = 1
        while f"{booking_id}-{number}" in self.reservations:
            number += 1
        return f"{booking_id}-{number}"

    def _shelf(self, kind: str) -> Shelf:
        return {"reservation": self.reservation_shelf, "booking": self.booking_shelf}[kind]

    def _note_truth(self, version: Version) -> None:
        id = version.document["id"]
        instant = read_instant(version.document["modified"])
        assert instant is not None
        self.versions[version.kind, id, instant] = version.document
        for slot, truth in version.truth.items():
            self.truth[version.kind, id, slot, instant] = truth

    def _stock(self, reservations: list[Document], bookings: list[Document]) -> None:
        for document in reservations + bookings:
            self.population.register(document)
        self.reservation_shelf.put_many(reservations, self.clock.time())
        self.booking_shelf.put_many(bookings, self.clock.time())

    def _put(self, shelf: Shelf, document: Document, moment: float) -> None:
        self.population.register(document)
        if self.read_lag:
            before = (self.clock.time() + self.read_lag, shelf.documents.get(document["id"]))
            self._lagging.setdefault(document["id"], []).append(before)
        shelf.put(document, int(moment))

    def _edit(self, shelf: Shelf, id: str, fields: Document) -> Document:
        now = self.clock.time()
        changes = {"modified": documents.local(now), **deepcopy(fields)}
        document = patched(shelf.documents[id], changes)
        self._put(shelf, document, now)
        return document

    def _mirror(self, stay: Document, present: bool) -> None:
        """Updates the booking's summary of a reservation; the booking's `modified` stays."""
        booking = self.bookings.get(stay.get("bookingId", ""))
        if not booking:
            return

        summaries = {entry["id"]: entry for entry in booking.get("reservations", [])}
        if present:
            summaries[stay["id"]] = documents.summary(stay)
        else:
            summaries.pop(stay["id"], None)

        updated = booking | {"reservations": list(summaries.values())}
        self.booking_shelf.put(updated, self.clock.time())
