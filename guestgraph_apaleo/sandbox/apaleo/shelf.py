"""An account's reservations or bookings, kept in the orders that their lists are read in."""

import zlib
from bisect import bisect_left, insort
from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

from ..clock import read_instant
from ..messages import Document
from .documents import property_of

Order = Literal["updated", "id", "arbitrary"]
Key = tuple[float, int, str]
MOST_INDEXES = 16


class Listed(NamedTuple):
    id: str
    modified: float
    # Stands in for the order that Apaleo does not document.
    tiebreak: int
    property_id: str | None
    status: object


@dataclass(frozen=True, slots=True)
class Selection:
    order: Order = "arbitrary"
    properties: frozenset[str] | None = None
    statuses: frozenset[str] | None = None
    start: float = -inf
    end: float = inf

    def admits(self, entry: Listed) -> bool:
        return (
            self.start <= entry.modified < self.end
            and (self.properties is None or entry.property_id in self.properties)
            and (self.statuses is None or entry.status in self.statuses)
        )

    def key(self, entry: Listed) -> Key:
        if self.order == "updated":
            return entry.modified, entry.tiebreak, entry.id
        if self.order == "id":
            return 0, 0, entry.id
        return 0, entry.tiebreak, entry.id


class Shelf:
    """An index is sorted when first read and kept up after that. The caller holds the lock."""

    def __init__(self) -> None:
        self.documents: dict[str, Document] = {}
        self._entries: dict[str, Listed] = {}
        self._indexes: dict[Selection, list[Key]] = {}

    def put(self, document: Document, written: float) -> None:
        """A document whose `modified` is unreadable is filed under the time it was `written`."""
        id = document["id"]
        self._unfile(id)
        modified = read_instant(document.get("modified"))
        if modified is None:
            modified = written

        entry = Listed(
            id,
            modified,
            zlib.crc32(id.encode()),
            property_of(document),
            document.get("status"),
        )
        self._entries[id] = entry
        self.documents[id] = document

        for selection, index in self._indexes.items():
            if selection.admits(entry):
                insort(index, selection.key(entry))

    def put_many(self, documents: list[Document], written: float) -> None:
        self._indexes.clear()
        for document in documents:
            self.put(document, written)

    def remove(self, id: str) -> Document:
        self._unfile(id)
        return self.documents.pop(id)

    def reshuffle(self) -> None:
        self._indexes.clear()
        for id, entry in self._entries.items():
            tiebreak = entry.tiebreak * 2_654_435_761 % 4_294_967_291
            self._entries[id] = entry._replace(tiebreak=tiebreak)

    def page(
        self, selection: Selection, offset: int, size: int, descending: bool = False
    ) -> tuple[list[Document], int]:
        """The documents at that offset right now, and how many there are in all."""
        if selection.order == "updated":
            index, first, last = self._window(selection)
        else:
            index = self._index(selection)
            first = 0
            last = len(index)

        places = range(first, last)
        if descending:
            places = places[::-1]

        documents = []
        for place in places[offset : offset + size]:
            _, _, id = index[place]
            documents.append(self.documents[id])
        return documents, last - first

    def _window(self, selection: Selection) -> tuple[list[Key], int, int]:
        index = self._index(Selection("updated", selection.properties, selection.statuses))
        first = bisect_left(index, (selection.start,))
        last = bisect_left(index, (selection.end,))
        return index, first, last

    def _index(self, selection: Selection) -> list[Key]:
        index = self._indexes.pop(selection, None)
        if index is None:
            if (selection.start, selection.end) == (-inf, inf):
                entries = list(filter(selection.admits, self._entries.values()))
            else:
                by_time, first, last = self._window(selection)
                entries = [self._entries[key[2]] for key in by_time[first:last]]
            index = sorted(map(selection.key, entries))

        # Put back last, so that the first index is always the one that was used longest ago.
        self._indexes[selection] = index
        if len(self._indexes) > MOST_INDEXES:
            del self._indexes[next(iter(self._indexes))]
        return index

    def _unfile(self, id: str) -> None:
        if entry := self._entries.pop(id, None):
            for selection, index in self._indexes.items():
                if selection.admits(entry):
                    del index[bisect_left(index, selection.key(entry))]
