"""What Apaleo said about one object, and when it was asked."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from django.utils import timezone

from connections.clients.apaleo import Apaleo, Document
from connections.clients.errors import OutOfTime, RemoteError, Side, Throttled
from connections.clients.http import RequestTime
from connections.clients.threads import in_parallel
from sync.mapping import documents
from sync.mapping.versions import RESERVATION, Key, Version

# Apaleo's `Date` header is cut to the second, so a version passes this at about 2 s of age.
SETTLED_AFTER = 1.5
FAR_FUTURE = 60
PARALLEL_READS = 4
MALFORMED = "Apaleo gave it in a form that cannot be read"


@dataclass(frozen=True)
class Fetched:
    key: Key
    asked: RequestTime
    version: Version | None
    """None if it is gone, failed, or at a property that the connection does not cover."""
    gone: bool = False
    failure: str = ""
    failed_at: Side = Side.APALEO

    @cached_property
    def ages(self) -> list[float]:
        """Seconds since the edit, by Apaleo's `Date` header and by our clock. Either may be off."""
        edited = self.version and self.version.instant
        clocks = (self.asked.theirs, self.asked.ours)
        return [(now - edited).total_seconds() if edited else math.inf for now in clocks]

    @property
    def age(self) -> float:
        return min(self.ages)

    @property
    def from_the_future(self) -> bool:
        return max(self.ages) < -FAR_FUTURE

    @property
    def wait(self) -> timedelta | None:
        """How long until the version's second is surely over; None if it was when it was read.

        The engine keeps the first record under a key, and a second edit in that second would
        share the key.
        """
        left = SETTLED_AFTER - self.age
        return timedelta(seconds=min(math.ceil(left), 2)) if left > 0 else None


def with_engine_failures(read: Sequence[Fetched], errors: Mapping[Key, object]) -> list[Fetched]:
    """The same reads, as failed where the engine would not tell about that one object."""
    checked = []
    for fetched in read:
        if fetched.key in errors:
            failure = str(errors[fetched.key])
            fetched = replace(fetched, version=None, failure=failure, failed_at=Side.ENGINE)
        checked.append(fetched)
    return checked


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
            found.append(Fetched(key, asked, None, failure=MALFORMED))
    return found


def fetch(apaleo: Apaleo, keys: Sequence[Key]) -> list[Fetched]:
    """Read objects singly. Raises if Apaleo is down for all of them."""
    once = apaleo.without_retries()

    def read(key: Key) -> Fetched:
        found = attempt(once, key)
        if not (found.gone or found.failure):
            return found
        # An error or a 404 is this object's own only if Apaleo answers otherwise, and repeats it.
        apaleo.first_reservation()
        return attempt(once, key)

    return in_parallel(read, keys, PARALLEL_READS)


def attempt(apaleo: Apaleo, key: Key) -> Fetched:
    began = timezone.now()
    try:
        answer = apaleo.read(*key)
    except (Throttled, OutOfTime):
        raise
    except RemoteError as error:
        return Fetched(key, RequestTime(began, began), None, failure=str(error))
    if answer.body is None:
        return Fetched(key, answer.asked, None, gone=True)
    [fetched] = of_documents(key.type, [answer.body], answer.asked, apaleo)
    # Apaleo may answer an id in another spelling. There is no object under the one asked for.
    return fetched if fetched.key == key else Fetched(key, answer.asked, None, gone=True)
