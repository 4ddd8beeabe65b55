"""Reads Apaleo's two lists to their ends.

Its pages are offsets. An edited reservation moves to the end of the list, and all after it move
forward by one. So reservations are always read from page 1, starting at the last second seen.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from connections.clients.apaleo import PAGE_SIZE, Apaleo, Document, Page
from connections.clients.errors import RemoteError, Side, Unavailable
from connections.clients.http import RequestTime
from sync.mapping import documents
from sync.mapping.versions import BOOKING, RESERVATION, instant

SECOND = timedelta(seconds=1)
MOST_FRUITLESS_PASSES = 5


@dataclass(frozen=True)
class Cursor:
    """Where a run goes on: a page of bookings, else a second of reservations, else the end.

    It is stored on the run as JSON, under these names.
    """

    page_size: int = PAGE_SIZE
    booking_page: int | None = None
    bookings_listed: int = 0
    since: str | None = None
    given: Sequence[str] = ()
    """The ids of that second's reservations that have been listed already."""
    before: tuple[str | None, int] | None = None
    """The previous page's `since`, and how many were read from there, to check an early end."""
    listed_all: bool = False
    awaited: Sequence[int] = ()
    """After the lists: the objects that were too fresh to send."""
    waits: int = 0
    """How often the run has waited for those."""


START_OF_RESERVATIONS = Cursor()


@dataclass(frozen=True)
class Step:
    """One page, without what earlier pages had."""

    type: str
    documents: list[Document]
    asked: RequestTime
    left: int
    """How many of this list are still to come."""
    cursor: Cursor | None
    """None inside a second that fills several pages. That has to be read again as a whole."""


def steps(apaleo: Apaleo, cursor: Cursor, reservation_count: int = 0) -> Iterator[Step]:
    """Bookings come first, so that each reservation can tell whether the listing missed its own."""
    if cursor.booking_page:
        yield from bookings(apaleo, cursor.booking_page, cursor.page_size, cursor.bookings_listed)
        cursor = START_OF_RESERVATIONS
    if not cursor.listed_all:
        yield from reservations(apaleo, cursor, reservation_count)


def twice_if_empty(ask: Callable[[], Page]) -> Page:
    """Apaleo's 204 means the end of a list, but may also come in its middle."""
    page = ask()
    return page if page.items else ask()


def bookings(apaleo: Apaleo, number: int, size: int, listed: int) -> Iterator[Step]:
    previous_ids: list[str] = []
    while True:
        page = twice_if_empty(partial(apaleo.bookings, number, size))
        if not page.items:
            check_end("bookings", apaleo.bookings(size=1), listed)
            return
        if ids_on(page) == previous_ids:
            raise RemoteError(Side.APALEO, "repeats a page of bookings")

        previous_ids = ids_on(page)
        number = page.number + 1
        size = page.size
        listed += len(page.items)
        left = page.count - listed
        if left <= 0:
            yield Step(BOOKING, page.items, page.asked, 0, START_OF_RESERVATIONS)
            return
        cursor = Cursor(page_size=size, booking_page=number, bookings_listed=listed)
        yield Step(BOOKING, page.items, page.asked, left, cursor)


def reservations(apaleo: Apaleo, cursor: Cursor, reservation_count: int) -> Iterator[Step]:
    since = instant(cursor.since)
    # Pages overlap by a second, and a crowded second is read more than once.
    listed = {(reservation_id, since) for reservation_id in cursor.given}

    def take_new(page: Page) -> list[Document]:
        new = []
        for item in page.items:
            version = (item["id"], documents.modified(item))
            if version not in listed:
                listed.add(version)
                new.append(item)
        return new

    while True:
        page = twice_if_empty(partial(apaleo.reservations, since, size=cursor.page_size))
        if not page.items:
            check_end_of_reservations(apaleo, cursor, reservation_count)
            return
        if page.count <= len(page.items):
            yield Step(RESERVATION, take_new(page), page.asked, 0, Cursor(listed_all=True))
            return

        last = last_second(page, since)
        read_count = len(page.items)
        if last != since:
            new = take_new(page)
            since = last
        else:
            # One second fills the page, so starting from that second again would get no further.
            left = page.count
            for part in crowded_second(apaleo, last, page.size):
                read_count = part.count
                left = max(left - len(part.items), 0)
                yield Step(RESERVATION, take_new(part), part.asked, left, None)
            new = []
            since = last + SECOND

        listed = {(reservation_id, at) for reservation_id, at in listed if at and at >= since}
        cursor = Cursor(
            page_size=page.size,
            since=since.isoformat(),
            given=[reservation_id for reservation_id, at in listed if at == since],
            before=(cursor.since, read_count),
        )
        yield Step(RESERVATION, new, page.asked, max(page.count - read_count, 0), cursor)


def crowded_second(apaleo: Apaleo, second: datetime, size: int) -> Iterator[Page]:
    """Pages through one second by id, again and again until no edit has disturbed a pass."""
    smallest_count = None
    fruitless_passes = 0
    while fruitless_passes < MOST_FRUITLESS_PASSES:
        counts: set[int] = set()
        distinct_ids: set[str] = set()
        for page in one_pass(apaleo, second, size):
            size = page.size
            counts.add(page.count)
            distinct_ids.update(ids_on(page))
            if page.items:
                yield page

        is_undisturbed = counts == {len(distinct_ids)}
        if is_undisturbed and not distinct_ids:
            # A 204 has no count. Only a later reservation at the head of the list confirms it.
            head = apaleo.reservations(second, size=1)
            if not head.items or last_second(head, second) == second:
                message = f"gave none of the reservations of {second.isoformat()}"
                raise Unavailable(Side.APALEO, message)
        if is_undisturbed:
            return

        # Edits only ever take rows out of a second, so a list that stays as long is broken.
        if smallest_count is None or max(counts) < smallest_count:
            smallest_count = max(counts)
            fruitless_passes = 0
        fruitless_passes += 1
    message = f"never gives all the reservations it counts at {second.isoformat()}"
    raise RemoteError(Side.APALEO, message)


def one_pass(apaleo: Apaleo, second: datetime, size: int) -> Iterator[Page]:
    number = 1
    listed = 0
    counts = []
    while True:
        page = twice_if_empty(partial(apaleo.reservations, second, second + SECOND, number, size))
        yield page

        listed += len(page.items)
        counts.append(page.count)
        if not page.items or listed >= min(counts):
            return
        number = page.number + 1
        size = page.size


def last_second(page: Page, since: datetime | None) -> datetime:
    seconds = [since] if since else []
    for item in page.items:
        if modified := documents.modified(item):
            seconds.append(modified.replace(microsecond=0))

    if not seconds or seconds != sorted(seconds):
        message = "does not list reservations in order of modification, or repeats a page"
        raise RemoteError(Side.APALEO, message)
    return seconds[-1]


def check_end_of_reservations(apaleo: Apaleo, cursor: Cursor, reservation_count: int) -> None:
    """The page at the cursor was empty."""
    if cursor.before:
        previous_since, read_count = cursor.before
        recount = apaleo.reservations(instant(previous_since), size=1)
        check_end("reservations", recount, read_count)
    elif cursor.since is None and reservation_count:
        message = f"listed none of the {reservation_count} reservations that it counts"
        raise Unavailable(Side.APALEO, message)
    elif cursor.since is None:
        check_end("reservations", apaleo.reservations(size=1), listed=0)


def check_end(name: str, recount: Page, listed: int) -> None:
    """Takes a fresh count, since only deletions explain a list that ends early."""
    missing = recount.count - listed
    if missing > 0:
        raise Unavailable(Side.APALEO, f"ended its list of {name} {missing} short of its count")
    if listed and not recount.items:
        raise Unavailable(Side.APALEO, f"says midway that its list of {name} is empty")


def ids_on(page: Page) -> list[str]:
    return [item["id"] for item in page.items]
