"""A reading is what Apaleo said about one object, and when it was asked."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from connections.clients.apaleo import Apaleo, Document
from connections.clients.errors import RemoteError, Side, Throttled
from connections.clients.http import RequestTime
from connections.clients.threads import in_parallel
from sync.mapping import documents
from sync.mapping.versions import RESERVATION, Key, Version

# Apaleo's `Date` header is cut to the second, so a version passes this at about 2 s of age.
SETTLED_AFTER = 1.5
FAR_FUTURE = 60
PARALLEL_READS = 4
MALFORMED = "gave it in a form that cannot be read"


@dataclass(frozen=True)
class Fetched:
    key: Key
    asked: RequestTime
    version: Version | None
    """None if it is gone, malformed, or at a property that the connection does not cover."""
    gone: bool = False
    malformed: bool = False

    @property
    def age(self) -> float:
        if self.version is None or self.version.instant is None:
            return math.inf
        return (self.asked.theirs - self.version.instant).total_seconds()

    @property
    def from_the_future(self) -> bool:
        return self.age < -FAR_FUTURE

    @property
    def wait(self) -> timedelta | None:
        """How long until the version's second is surely over; None if it was when it was read.

        The engine keeps the first record under a key, and a second edit in that second would
        share the key.
        """
        if self.age >= SETTLED_AFTER or self.from_the_future:
            return None
        return timedelta(seconds=min(math.ceil(SETTLED_AFTER - self.age), 3))


def of_documents(
    object_type: str, given: Iterable[Document], asked: RequestTime, apaleo: Apaleo
) -> list[Fetched]:
    to_version = documents.reservation if object_type == RESERVATION else documents.booking
    found = []
    for document in given:
        key = documents.key(object_type, document)
        try:
            found.append(Fetched(key, asked, to_version(document, apaleo.covers)))
        except (AttributeError, TypeError, RecursionError):
            found.append(Fetched(key, asked, None, malformed=True))
    return found


def fetch(apaleo: Apaleo, keys: Sequence[Key]) -> tuple[list[Fetched], dict[Key, str]]:
    """Read objects singly. Also gives why some failed, and raises if Apaleo is down for all."""
    once = apaleo.without_retries()

    def attempt(key: Key) -> Fetched | str:
        try:
            return fetch_one(once, key)
        except Throttled:
            raise
        except RemoteError as error:
            return str(error)

    def read(key: Key) -> Fetched | str:
        found = attempt(key)
        if isinstance(found, Fetched) and not found.gone:
            return found
        # An error or a 404 is this object's own only if Apaleo answers otherwise, and repeats it.
        apaleo.first_reservation()
        return attempt(key)

    found = dict(zip(keys, in_parallel(read, keys, PARALLEL_READS), strict=True))
    failures = {key: reason for key, reason in found.items() if isinstance(reason, str)}
    return [fetched for fetched in found.values() if isinstance(fetched, Fetched)], failures


def fetch_one(apaleo: Apaleo, key: Key) -> Fetched:
    answer = apaleo.read(*key)
    if answer.body is None:
        return Fetched(key, answer.asked, None, gone=True)
    [fetched] = of_documents(key.type, [answer.body], answer.asked, apaleo)
    if fetched.malformed:
        raise RemoteError(Side.APALEO, MALFORMED)
    return fetched
