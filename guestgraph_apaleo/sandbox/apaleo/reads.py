"""Apaleo's read endpoints, as one client sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from ..clock import read_instant
from ..messages import Document, Refusal, Response
from .account import Account
from .clients import Client
from .documents import NOTHING, property_of
from .shelf import Order, Selection, Shelf

LARGEST_PAGE = 200
DEFAULT_PAGE = 100
SORTS: dict[str, Order] = {
    "updated:asc": "updated",
    "updated:desc": "updated",
    "id:asc": "id",
    "id:desc": "id",
}
SINGLE_READ_ONLY: Document = {"taxDetails": [], "payableAmount": {"guest": NOTHING}}


def invalid(message: str) -> Refusal:
    return Refusal(422, {"messages": [message]})


@dataclass
class Reads:
    account: Account
    client: Client
    query: dict[str, str]
    page_cap: int

    def current_account(self) -> Response:
        self.client.require("account")
        return Response(200, {"code": self.account.code, "name": f"{self.account.code} Hotels"})

    def properties(self) -> Response:
        self.client.require("properties")
        offset, size = self._paging()
        archived_too = self.query.get("includeArchived", "").lower() == "true"

        hotels = []
        for id, hotel in self.account.properties.copy().items():
            if self.client.sees(id) and (archived_too or not hotel["isArchived"]):
                hotels.append(hotel)
        return _page("properties", hotels[offset : offset + size], len(hotels))

    def reservations(self) -> Response:
        self.client.require("reservations")
        properties = self._values("propertyIds")
        if properties and not all(map(self.client.sees, properties)):
            raise Refusal(403)
        if properties is None and self.client.properties is not None:
            properties = frozenset(self.client.properties)

        sort = self.query.get("sort", "").split(",")[0]
        order = SORTS.get(sort, "arbitrary")
        selection = Selection(order, properties, self._values("status"), *self._window())
        descending = sort in SORTS and sort.endswith(":desc")
        shelf = self.account.reservation_shelf
        return self._list("reservations", shelf, selection, self._list_item, descending)

    def reservation(self, id: str) -> Response:
        stay = self._find(self.account.reservation_shelf, id)
        if not self.client.sees(property_of(stay)):
            raise Refusal(403)
        return Response(200, SINGLE_READ_ONLY | self._shown_reservation(stay))

    def bookings(self) -> Response:
        self.client.require("reservations")
        return self._list("bookings", self.account.booking_shelf, Selection(), self._shown_booking)

    def booking(self, id: str) -> Response:
        return Response(200, self._shown_booking(self._find(self.account.booking_shelf, id)))

    def _find(self, shelf: Shelf, id: str) -> Document:
        self.client.require("reservations")
        document = self.account.readable(shelf, id)
        if document is None:
            raise Refusal(404)
        return document

    def _list(
        self,
        name: str,
        shelf: Shelf,
        selection: Selection,
        show: Callable[[Document], Document],
        descending: bool = False,
    ) -> Response:
        offset, size = self._paging()
        with self.account.lock:
            items, count = shelf.page(selection, offset, size, descending)
        return _page(name, [show(item) for item in items], count)

    def _list_item(self, stay: Document) -> Document:
        shown = self._shown_reservation(stay)
        for member in SINGLE_READ_ONLY:
            shown.pop(member, None)
        return shown

    def _shown_reservation(self, stay: Document) -> Document:
        shown = stay.copy()
        if self._expands("booker"):
            booking = self.account.bookings.get(stay.get("bookingId", ""), {})
            if "booker" in booking:
                shown["booker"] = booking["booker"]
        return self._censor(shown)

    def _shown_booking(self, booking: Document) -> Document:
        shown = booking.copy()
        if not self._expands("reservations"):
            shown.pop("reservations", None)
        elif self.client.properties is not None:
            stays = shown.get("reservations", [])
            shown["reservations"] = [stay for stay in stays if self.client.sees(property_of(stay))]
        return self._censor(shown)

    def _censor(self, shown: Document) -> Document:
        if not self.client.personal_data:
            for member in shown.keys() & {"primaryGuest", "booker"}:
                shown[member] = {}
            if "additionalGuests" in shown:
                shown["additionalGuests"] = [{} for _ in shown["additionalGuests"]]
        return shown

    def _expands(self, member: str) -> bool:
        return member in self.query.get("expand", "").split(",")

    def _values(self, name: str) -> frozenset[str] | None:
        text = self.query.get(name)
        if not text:
            return None
        return frozenset(text.split(","))

    def _paging(self) -> tuple[int, int]:
        size = min(self._number("pageSize", DEFAULT_PAGE, LARGEST_PAGE), self.page_cap)
        page_number = self._number("pageNumber", 1, 2**31 - 1)
        offset = (page_number - 1) * size
        return offset, size

    def _number(self, name: str, default: int, largest: int) -> int:
        text = self.query.get(name, str(default))
        if not (text.isdecimal() and 1 <= int(text) <= largest):
            raise invalid(f"{name}: '{text}' is not between 1 and {largest}.")
        return int(text)

    def _window(self) -> tuple[float, float]:
        start = self._time("from", -inf)
        end = self._time("to", inf)
        if start >= end:
            raise invalid(f"to: '{self.query['to']}' is not later than '{self.query['from']}'.")

        is_bounded = (start, end) != (-inf, inf)
        expected_filter = "Modification" if is_bounded else None
        date_filter = self.query.get("dateFilter")
        if date_filter != expected_filter:
            raise invalid(f"dateFilter: '{date_filter}' is not Modification with from or to.")
        return start, end

    def _time(self, name: str, default: float) -> float:
        if name not in self.query:
            return default
        text = self.query[name]
        instant = read_instant(text)
        if instant is None or "." in text:
            raise invalid(f"{name}: '{text}' needs a zone and whole seconds.")
        return instant


def _page(name: str, items: list[Document], count: int) -> Response:
    if not items:
        return Response(204)
    return Response(200, {name: items, "count": count})
