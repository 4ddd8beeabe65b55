"""How long a piece of work waits for the other side, and how retries are spaced."""

import logging
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TypeVar

from connections.clients.errors import Throttled, Unavailable

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class RetryPolicy:
    """Seconds that one call may spend on passing faults, and on 429s. A task spends none."""

    for_faults: float = 0
    for_throttling: float = 0
    deadline: float = math.inf
    """No request lasts beyond this time of the monotonic clock."""
    connection: str = ""

    @classmethod
    def within(cls, seconds: float) -> "RetryPolicy":
        return cls(deadline=time.monotonic() + seconds)

    def call(self, request: Callable[[], T]) -> T:
        failures = 0
        left_for_faults = self.for_faults
        left_for_throttling = self.for_throttling
        while True:
            began = time.monotonic()
            try:
                return request()
            except Unavailable as error:
                failures += 1
                pause = pause_after(error, failures).total_seconds()
                cost = time.monotonic() - began + pause
                if isinstance(error, Throttled):
                    left_for_throttling -= cost
                else:
                    left_for_faults -= cost
                if left_for_faults < 0 or left_for_throttling < 0:
                    raise
                log.warning("%s: %s; trying again in %.0f s", self.connection, error, pause)
            time.sleep(pause)

    def without_retries(self) -> "RetryPolicy":
        return replace(self, for_faults=0)


# For a command, whose operator can wait.
PATIENTLY = RetryPolicy(for_faults=60, for_throttling=math.inf)
# For a page or an API call, which should rather report the fault.
BRIEFLY = RetryPolicy(for_throttling=10)


def pause_after(error: Exception, failures: int) -> timedelta:
    """Short enough that work goes on within a minute of an outage's end."""
    if isinstance(error, Throttled) and error.retry_after:
        return timedelta(seconds=error.retry_after)
    return backoff(failures, first=1, longest=30)


def backoff(attempts: int, first: float = 10, longest: float = 3600) -> timedelta:
    """Doubles with each attempt. Jitter keeps retries from arriving as one."""
    seconds = min(first * 2 ** min(attempts - 1, 12), longest)
    return timedelta(seconds=seconds * random.uniform(0.8, 1))
