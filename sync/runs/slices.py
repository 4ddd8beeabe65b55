"""A slice is the time that one task or command spends on a run, under the run's lease."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from connections.access import Clients
from connections.jobs import NOT_WAITING
from connections.leases import Lease
from sync.models import Run


@dataclass
class RunSlice:
    run: Run
    clients: Clients
    lease: Lease
    should_end: Callable[[], bool]
    show: Callable[[Run], None]
    began: float = field(default_factory=time.monotonic)
    done: int = 0

    def store(self, **values: Any) -> None:
        self.lease.update(**values)
        for name, value in values.items():
            setattr(self.run, name, value)

    def checkpoint(self, more_done: int, left: int, got_ahead: bool = True, **values: Any) -> None:
        """What is only done over again ends no wait, or an outage would never come to show."""
        self.done += more_done
        self.store(
            done=self.run.done + more_done,
            total=self.run.done + more_done + left,
            rate=self.done / (time.monotonic() - self.began),
            progressed_at=timezone.now(),
            **(NOT_WAITING if got_ahead else {}) | values,
        )
        self.show(self.run)
