"""After a 429, a client's requests keep to what even a developer account allows."""

import time
from functools import cache
from threading import Lock

# 200 requests a minute.
INTERVAL = 0.31
PACED_FOR = 600


class Pace:
    def __init__(self) -> None:
        self.lock = Lock()
        self.slow_until = 0.0
        self.next_turn = 0.0

    @property
    def is_slow(self) -> bool:
        return time.monotonic() < self.slow_until

    def slow_down(self, seconds_ago: float = 0) -> None:
        self.slow_until = max(self.slow_until, time.monotonic() - seconds_ago + PACED_FOR)

    def take_turn(self) -> None:
        if self.is_slow:
            with self.lock:
                time.sleep(max(self.next_turn - time.monotonic(), 0))
                self.next_turn = time.monotonic() + INTERVAL


@cache
def pace_of(client_id: str) -> Pace:
    return Pace()
