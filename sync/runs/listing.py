"""Reads Apaleo's two lists to their ends. Its pages are offsets, which shift under an edit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from connections.clients.apaleo import PAGE_SIZE, Apaleo, Document, Page
from connections.clients.errors import RemoteError, Side, Unavailable
from connections.clients.http import RequestTime
from sync.mapping import documents
from sync.mapping.versions import BOOKING, RESERVATION, instant

SECOND = timedelta(seconds=1)
FRUITLESS_PASSES = 5


@dataclass(frozen=True)
class Cursor:
    """Where a run goes on: a page of bookings, else a second of reservations, else the end."""

    page_size: int = PAGE_SIZE
    booking_page: int | None = None
    bookings_listed: int = 0
    since: str | None = None
    given: Sequence[str] = ()
    """The reservations of that second that have been listed."""
    before: tuple[str | None, int] | None = None
    """If more were counted: the `since` of the last page, and how many of its list were read."""
    listed_all: bool = False
    awaited: Sequence[int] = ()
    """After the lists: the objects that were too fresh to send, and how often it waited."""
    waits: int = 0


@dataclass(frozen=True)
class Step:
    type: str
    documents: list[Document]
    asked: RequestTime
    left: int
    """How many of this list are still to come."""
    cursor: Cursor | None
    """None inside a crowded second, which has to be read again as a whole."""


def steps(apaleo: Apaleo, cursor: Cursor, counted: int = 0) -> Iterator[Step]:
    """Bookings come first, so that each reservation can tell whether the listing missed its own."""
    if cursor.booking_page:
        yield from bookings(apaleo, cursor.booking_page, cursor.page_size, cursor.bookings_listed)
        cursor = Cursor()
    if not cursor.listed_all:
        yield from reservations(apaleo, cursor, counted)


def insisting(ask: Callable[[], Page]) -> Page:
    """Apaleo's 204 means the end of a list, but may also come in its middle."""
    page = ask()
    return page if page.items else ask()


def bookings(apaleo: Apaleo, number: int, size: int, listed: int) -> Iterator[Step]:
    previous: list[str] = []
    while (page := insisting(partial(apaleo.bookings, number, size))).items:
        if ids(page) == previous:
            raise broken("repeats a page of bookings")
        number, size, previous = page.number + 1, page.size, ids(page)
        listed += len(page.items)
        left = max(page.count - listed, 0)
        cursor = Cursor(size, number, listed) if left else Cursor()
        yield Step(BOOKING, page.items, page.asked, left, cursor)
        if not left:
            return
    check_end("bookings", apaleo.bookings(size=1), listed)


def reservations(apaleo: Apaleo, cursor: Cursor, counted: int) -> Iterator[Step]:
    """Walk by key: always page 1, from the last second seen. An edit only moves a row ahead."""
    since = instant(cursor.since)
    given = {(one, since) for one in cursor.given}

    def news(page: Page) -> list[Document]:
        """Pages overlap by a second, and a crowded second is read more than once."""
        fresh = [item for item in page.items if (item["id"], documents.modified(item)) not in given]
        given.update((item["id"], documents.modified(item)) for item in fresh)
        return fresh

    while (page := insisting(partial(apaleo.reservations, since, size=cursor.page_size))).items:
        if page.count <= len(page.items):
            yield Step(RESERVATION, news(page), page.asked, 0, Cursor(listed_all=True))
            return
        last, read, fresh = last_second(page, since), len(page.items), []
        if last == since:
            left = page.count
            for tied in crowded_second(apaleo, last, page.size):
                read, left = tied.count, max(left - len(tied.items), 0)
                yield Step(RESERVATION, news(tied), tied.asked, left, None)
            since = last + SECOND
        else:
            since, fresh = last, news(page)
        given.difference_update([seen for seen in given if not seen[1] or seen[1] < since])
        cursor = Cursor(page.size, since=since.isoformat(), before=(cursor.since, read))
        cursor = replace(cursor, given=[one for one, at in given if at == since])
        yield Step(RESERVATION, fresh, page.asked, max(page.count - read, 0), cursor)
    if counted and not since:
        raise Unavailable(Side.APALEO, f"listed none of the {counted} reservations that it counts")
    if cursor.before or not since:
        earlier, read = cursor.before or (None, 0)
        check_end("reservations", apaleo.reservations(instant(earlier), size=1), read)


def crowded_second(apaleo: Apaleo, second: datetime, size: int) -> Iterator[Page]:
    """Page through one second by id, again and again until no edit disturbed a pass."""
    fewest, fruitless = None, 0
    while fruitless < FRUITLESS_PASSES:
        counts: set[int] = set()
        distinct: set[str] = set()
        number = listed = 0
        while not counts or listed < min(counts):
            page = insisting(
                partial(apaleo.reservations, second, second + SECOND, number + 1, size)
            )
            number, size = page.number, page.size
            counts.add(page.count)
            distinct.update(ids(page))
            listed += len(page.items)
            if not page.items:
                break
            yield page
        if counts == {len(distinct)} and (distinct or has_emptied(apaleo, second)):
            return
        # Edits only ever take rows out of a second, so a list that stays as long is broken.
        if fewest is None or max(counts) < fewest:
            fewest, fruitless = max(counts), 0
        fruitless += 1
    raise broken(f"never gives all the reservations it counts at {second.isoformat()}")


def last_second(page: Page, since: datetime | None) -> datetime:
    seconds = [at.replace(microsecond=0) for item in page.items if (at := documents.modified(item))]
    seconds = [since, *seconds] if since else seconds
    if not seconds or seconds != sorted(seconds):
        raise broken("does not list reservations in order of modification, or repeats a page")
    return seconds[-1]


def has_emptied(apaleo: Apaleo, second: datetime) -> bool:
    """A 204 has no count, so it takes a later reservation at the head of the list to show it."""
    head = apaleo.reservations(second, size=1)
    if head.items and last_second(head, second) > second:
        return True
    raise Unavailable(Side.APALEO, f"gave none of the reservations of {second.isoformat()}")


def check_end(name: str, recount: Page, listed: int) -> None:
    """Takes a fresh count, since only deletions explain a list that ends early."""
    if (missing := recount.count - listed) > 0:
        raise Unavailable(Side.APALEO, f"ended its list of {name} {missing} short of its count")
    if listed and not recount.items:
        raise Unavailable(Side.APALEO, f"says midway that its list of {name} is empty")


def ids(page: Page) -> list[str]:
    return [item["id"] for item in page.items]


def broken(what: str) -> RemoteError:
    return RemoteError(Side.APALEO, what)
