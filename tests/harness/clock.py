"""One clock for the stand-in Apaleo and the connector in the test's own process."""

import itertools
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

from django.utils import timezone

from guestgraph_apaleo.sandbox.clock import Clock

# Every test starts here, so none meets midnight, a full hour or the nightly refresh by chance.
START = datetime(2026, 12, 15, 12, 10, 0, 250_000, UTC)

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class AnyDatetime(type):
    """Django also uses the class that is replaced here to recognise a datetime."""

    def __instancecheck__(cls, value):
        return isinstance(value, datetime)


class SharedClock(Clock):
    """It runs until `freeze`, and `advance` moves it. Timeouts stay on the monotonic clock."""

    def __init__(self):
        super().__init__()
        self.advance(START.timestamp() - self.time())
        # Seconds by which the connector's machine is ahead of Apaleo's.
        self.connector_ahead = 0
        self.readings = itertools.count()

    def stop(self):
        """Stop early in a second, so that a slow machine lets neither it nor any term run out."""
        self.freeze()
        self.advance(1.25 - self.time() % 1)

    def move_to(self, moment):
        self.advance(moment.timestamp() - self.time())

    def connectors_time(self):
        # Never twice the same: the connector orders reads and requests for them by this clock.
        ahead = timedelta(seconds=self.connector_ahead, microseconds=next(self.readings))
        return self.now() + ahead

    @contextmanager
    def in_the_connector(self):
        class SharedDatetime(metaclass=AnyDatetime):
            @staticmethod
            def now(tz):
                return self.connectors_time().astimezone(tz)

        # `timezone.now` itself is bound early, as the default of several fields.
        with mock.patch.object(timezone, "datetime", SharedDatetime):
            yield
