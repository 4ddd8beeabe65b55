"""One child of `serve`: a fork, in a process group of its own so that all of it can be ended."""

import logging
import math
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_double
from dataclasses import dataclass, field
from multiprocessing import get_context
from threading import Thread

from django import db

from connections.jobs import shared_number

log = logging.getLogger(__name__)

RESTART_PAUSE = 2


@dataclass
class Child:
    title: str
    work: Callable[[c_double], None]
    """Takes the pulse, which it keeps setting to the monotonic time to show that it works."""
    lifeline: tuple[int, int]
    """A pipe that closes when `serve` is gone, even after kill -9."""
    stalled_after: float = math.inf
    pulse: c_double = field(default_factory=shared_number)

    def start(self) -> None:
        db.connections.close_all()
        self.started = self.pulse.value = time.monotonic()
        self.process = get_context("fork").Process(target=self.run)
        self.process.start()
        log.info("%s runs as process %s", self.title, self.process.pid)

    def run(self) -> None:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.close(self.lifeline[1])
        self.end_with_serve()
        # Each of its forks does so too, since this process may be killed along with `serve`.
        os.register_at_fork(after_in_child=self.end_with_serve)
        self.work(self.pulse)

    def end_with_serve(self) -> None:
        def wait() -> None:
            os.read(self.lifeline[0], 1)
            os.killpg(0, signal.SIGKILL)

        Thread(target=wait, daemon=True).start()

    def keep_alive(self) -> None:
        now = time.monotonic()
        if now - self.started <= RESTART_PAUSE:
            return
        if now - self.pulse.value > self.stalled_after:
            log.error("%s is silent; starting it again", self.title)
        elif not self.process.is_alive():
            log.error("%s has died; starting it again", self.title)
        else:
            return
        self.end()
        self.start()

    def end(self, deadline: float = 0) -> None:
        while self.process.is_alive() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert self.process.pid
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()
