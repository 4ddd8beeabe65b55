"""How long a piece of work waits for the other side, and how retries are spaced."""

import logging
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from threading import Event
from typing import TypeVar

from connections.clients.errors import Stopped, Throttled, Unavailable

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class RetryPolicy:
    """Seconds of waiting that one call may spend on passing faults, and on 429s."""

    for_faults: float = 0
    for_throttling: float = math.inf
    stop: Event = field(default_factory=Event)
    connection: str = ""

    def call(self, request: Callable[[], T]) -> T:
        faults = throttles = 0
        lost_to_faults = lost_to_throttling = 0.0
        while True:
            try:
                return request()
            except Throttled as error:
                pause = error.retry_after or min(2**throttles, 60)
                throttles += 1
                lost_to_throttling += pause
                if lost_to_throttling > self.for_throttling:
                    raise
                cause = str(error)
            except Unavailable as error:
                pause = min(0.5 * 2**faults, 10)
                faults += 1
                lost_to_faults += pause + error.took
                if lost_to_faults > self.for_faults:
                    raise
                cause = str(error)
            log.warning("%s: %s; trying again in %g s", self.connection, cause, pause)
            self.wait(pause)

    def without_retries(self) -> "RetryPolicy":
        return replace(self, for_faults=0)

    def wait(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise Stopped


def backoff(attempts: int, longest: float = 3600) -> timedelta:
    """10 s after the first failure, then doubling. Jitter keeps retries from arriving as one."""
    return timedelta(seconds=min(10 * 2 ** min(attempts - 1, 12), longest) * random.uniform(0.8, 1))
