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
    show_progress: Callable[[Run], None]
    began: float = field(default_factory=time.monotonic)
    done_in_slice: int = 0

    def store(self, **values: Any) -> None:
        self.lease.update(**values)
        for name, value in values.items():
            setattr(self.run, name, value)

    def checkpoint(
        self, newly_done: int, remaining: int, is_progress: bool = True, **values: Any
    ) -> None:
        """Stores how far the run is, with any other `values` of its row."""
        # Reset the backoff only after new progress, or a lasting outage would never show.
        if is_progress:
            values = NOT_WAITING | values

        self.done_in_slice += newly_done
        done = self.run.done + newly_done
        self.store(
            done=done,
            total=done + remaining,
            rate=self.done_in_slice / (time.monotonic() - self.began),
            progressed_at=timezone.now(),
            **values,
        )
        self.show_progress(self.run)
