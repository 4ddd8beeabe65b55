"""Reads Apaleo's two lists to their ends. Its pages are offsets, which shift under an edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from connections.clients.apaleo import Apaleo, Document, Page
from connections.clients.errors import RemoteError, Side
from connections.clients.http import RequestTime
from sync.mapping import documents
from sync.mapping.versions import BOOKING, RESERVATION

SECOND = timedelta(seconds=1)
FRUITLESS_PASSES = 5


@dataclass(frozen=True)
class Cursor:
    """Where a run goes on: a page of bookings, else a second of reservations, else the end."""

    booking_page: int | None = None
    bookings_listed: int = 0
    since: str | None = None
    given: Sequence[str] = ()
    """The reservations of that second that have been listed."""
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


def steps(apaleo: Apaleo, cursor: Cursor) -> Iterator[Step]:
    """Bookings come first, so that each reservation can tell whether the listing missed its own."""
    if cursor.booking_page:
        yield from bookings(apaleo, cursor.booking_page, cursor.bookings_listed)
    if not cursor.listed_all:
        since = datetime.fromisoformat(cursor.since) if cursor.since else None
        yield from reservations(apaleo, since, cursor.given)


def bookings(apaleo: Apaleo, number: int, listed: int) -> Iterator[Step]:
    count = 0
    previous: list[str] = []
    while (page := apaleo.bookings(number)).items:
        if ids(page) == previous:
            raise broken("repeats a page of bookings")
        number, listed, count, previous = (
            number + 1,
            listed + len(page.items),
            page.count,
            ids(page),
        )
        left = max(count - listed, 0)
        yield Step(
            BOOKING, page.items, page.asked, left, Cursor(number, listed) if left else Cursor()
        )
        if not left:
            return
    check_end("bookings", max(count, page.count) - listed)


def reservations(apaleo: Apaleo, since: datetime | None, listed: Sequence[str]) -> Iterator[Step]:
    """Walk by key: always page 1, from the last second seen. An edit only moves a row ahead."""
    left = 0
    given = {(one, since) for one in listed}

    def news(page: Page) -> list[Document]:
        """Pages overlap by a second, and a crowded second is read more than once."""
        fresh = [item for item in page.items if (item["id"], documents.modified(item)) not in given]
        given.update((item["id"], documents.modified(item)) for item in fresh)
        return fresh

    while (page := apaleo.reservations(since)).items:
        left = max(page.count - len(page.items), 0)
        if not left:
            yield Step(RESERVATION, news(page), page.asked, 0, Cursor(listed_all=True))
            return
        last = last_second(page, since)
        if last == since:
            for tied in crowded_second(apaleo, last):
                fresh = news(tied)
                left = max(left - len(fresh), 0)
                yield Step(RESERVATION, fresh, tied.asked, left, None)
            since, left = last + SECOND, 0
            yield Step(RESERVATION, [], page.asked, left, Cursor(since=since.isoformat()))
        else:
            since, fresh = last, news(page)
            cursor = Cursor(since=since.isoformat(), given=[i for i, at in given if at == since])
            yield Step(RESERVATION, fresh, page.asked, left, cursor)
        given.difference_update([seen for seen in given if not seen[1] or seen[1] < since])
    check_end("reservations", max(left, page.count))


def crowded_second(apaleo: Apaleo, second: datetime) -> Iterator[Page]:
    """Page through one second by id, again and again until no edit disturbed a pass."""
    fewest, fruitless = None, 0
    while fruitless < FRUITLESS_PASSES:
        counts: set[int] = set()
        distinct: set[str] = set()
        number = listed = 0
        while not counts or listed < min(counts):
            number += 1
            page = apaleo.reservations(second, second + SECOND, number)
            counts.add(page.count)
            distinct.update(ids(page))
            listed += len(page.items)
            if not page.items:
                break
            yield page
        if counts == {len(distinct)}:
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


def check_end(name: str, missing: int) -> None:
    """A few may be deleted between two pages. Many mean that the list broke off."""
    if missing > 20:
        raise broken(f"ended its list of {name} {missing} short of its count")


def ids(page: Page) -> list[str]:
    return [item["id"] for item in page.items]


def broken(what: str) -> RemoteError:
    return RemoteError(Side.APALEO, what)
