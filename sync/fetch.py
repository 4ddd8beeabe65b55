"""Reads objects from Apaleo. Each read keeps what Apaleo said, and when it was asked."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.utils import timezone

from connections.clients.apaleo import Apaleo, Document
from connections.clients.errors import OutOfTime, RemoteError, Side, Throttled
from connections.clients.http import RequestTime
from connections.clients.threads import in_parallel
from sync.mapping import documents
from sync.mapping.versions import RESERVATION, Key, Version

# Seconds. Apaleo's `Date` header is cut to the second, so a version passes this at about 2 s.
SECOND_IS_OVER_AFTER = 1.5
# Seconds by which a version may be dated ahead of both clocks before it is reported.
FAR_FUTURE = 60
PARALLEL_READS = 4
MALFORMED = "Apaleo gave it in a form that cannot be read"


@dataclass(frozen=True)
class Fetched:
    """One read of one object."""

    key: Key
    asked: RequestTime
    version: Version | None
    """None if it is gone, failed, or at a property that the connection does not cover."""
    gone: bool = False
    failure: str = ""
    failed_at: Side = Side.APALEO

    @property
    def ages(self) -> tuple[float, float]:
        """Seconds from the edit to the read, by our clock and by Apaleo's. Either may be off."""
        if self.version is None or self.version.instant is None:
            return math.inf, math.inf
        by_our_clock = self.asked.ours - self.version.instant
        by_their_clock = self.asked.theirs - self.version.instant
        return by_our_clock.total_seconds(), by_their_clock.total_seconds()

    @property
    def age(self) -> float:
        return min(self.ages)

    @property
    def edited_by(self) -> datetime | None:
        """When the version was made at the latest, by our clock. `modified` is cut to a second."""
        if self.age == math.inf:
            return None
        return self.asked.ours - timedelta(seconds=self.age - 1)

    @property
    def from_the_future(self) -> bool:
        return max(self.ages) < -FAR_FUTURE

    @property
    def wait(self) -> timedelta:
        """How long to wait before reading it again for sending. Zero if it can be sent now.

        `modified` has one-second resolution, and is part of a record's key. Another edit in the
        same second would get the same key, and the engine would drop it.
        """
        seconds_left = SECOND_IS_OVER_AFTER - self.age
        if seconds_left <= 0:
            return timedelta()
        return timedelta(seconds=min(math.ceil(seconds_left), 2))


def fetch(apaleo: Apaleo, keys: Sequence[Key], begin_by: float = math.inf) -> list[Fetched]:
    """Reads objects singly. Raises if Apaleo is down for all of them.

    No read begins after `begin_by` of the monotonic clock, so the last keys may be left out.
    """
    without_retries = apaleo.without_retries()

    def read(key: Key) -> Fetched | None:
        if time.monotonic() > begin_by:
            return None
        fetched = read_once(without_retries, key)
        if not fetched.gone and not fetched.failure:
            return fetched

        # Blame the object only if another request works, and the object then fails again.
        apaleo.probe()
        if fetched.failure and time.monotonic() > begin_by:
            return fetched
        return read_once(without_retries, key)

    reads = in_parallel(read, keys, PARALLEL_READS)
    return [fetched for fetched in reads if fetched]


def read_once(apaleo: Apaleo, key: Key) -> Fetched:
    began = timezone.now()
    try:
        answer = apaleo.read(key.type, key.id)
    except (Throttled, OutOfTime):
        raise
    except RemoteError as error:
        return Fetched(key, RequestTime(began, began), None, failure=str(error))

    gone = Fetched(key, answer.asked, None, gone=True)
    if answer.body is None:
        return gone
    [fetched] = of_documents(key.type, [answer.body], answer.asked, apaleo)
    # Apaleo may answer an id in another spelling. There is no object under the one asked for.
    return fetched if fetched.key == key else gone


def of_documents(
    object_type: str, listed: Iterable[Document], asked: RequestTime, apaleo: Apaleo
) -> list[Fetched]:
    to_version = documents.reservation if object_type == RESERVATION else documents.booking
    reads = []
    for document in listed:
        key = documents.key(object_type, document)
        try:
            reads.append(Fetched(key, asked, to_version(document, apaleo.covers, apaleo.countries)))
        except (AttributeError, TypeError, RecursionError):
            reads.append(Fetched(key, asked, None, failure=MALFORMED))
    return reads


def with_engine_failures(reads: Sequence[Fetched], errors: Mapping[Key, object]) -> list[Fetched]:
    """The same reads, as failed where the engine would not tell about that one object."""
    checked = []
    for fetched in reads:
        if fetched.key in errors:
            failure = str(errors[fetched.key])
            fetched = replace(fetched, version=None, failure=failure, failed_at=Side.ENGINE)
        checked.append(fetched)
    return checked
