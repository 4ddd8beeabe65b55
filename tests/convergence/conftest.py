import itertools
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone


@pytest.fixture
def stopped_world(world, monkeypatch):
    """The connector shares Apaleo's stopped clock, so a slow machine lets no term run out."""
    clock, ticks = world.apaleo.clock, itertools.count()
    clock.freeze()
    clock.advance(1.25 - clock.time() % 1)

    def now(tz):
        # Never twice the same: the connector orders reads and requests for them by this clock.
        return clock.now() + timedelta(microseconds=next(ticks))

    # `timezone.now` itself is bound early, as the default of several fields.
    monkeypatch.setattr(timezone, "datetime", SimpleNamespace(now=now))
    return world
