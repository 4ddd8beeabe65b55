"""A clock that can be moved or stopped, and the reading and writing of instants."""

import re
import time
from datetime import UTC, datetime, tzinfo

INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)")


class Clock:
    def __init__(self) -> None:
        self._offset = 0.0
        self._frozen_at: float | None = None

    def time(self) -> float:
        return (self._frozen_at or time.time()) + self._offset

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.time(), UTC)

    def advance(self, seconds: float) -> None:
        self._offset += seconds

    def freeze(self) -> None:
        """From here on, only `advance` moves the clock."""
        self._frozen_at = self._frozen_at or time.time()


def read_instant(text: object) -> float | None:
    """Epoch seconds, or None for anything but a time with a zone."""
    if not isinstance(text, str) or not INSTANT.fullmatch(text):
        return None
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return None


def spell(seconds: float, zone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(seconds, zone).isoformat().replace("+00:00", "Z")
