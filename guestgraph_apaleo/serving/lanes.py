"""A lane runs jobs in threads: a few at a time, in turn, and never two for one subject."""

import logging
import time
from collections.abc import Callable
from threading import Lock, Thread

from django import db

from connections import file

log = logging.getLogger(__name__)

Job = Callable[[str, Callable[[], bool]], object]
"""Takes its subject, and a function that tells when it should make way for another."""


class Lane:
    def __init__(self, job: Job, width: int, turn_seconds: float = 0, spare: int = 0) -> None:
        """The connections of one engine leave `spare` threads to others, in case it hangs."""
        self.spare = spare
        self.job, self.width, self.turn_seconds = job, width, turn_seconds
        self.lock = Lock()
        self.waiting: dict[str, None] = {}
        self.running: set[str] = set()

    def add(self, subject: str) -> None:
        with self.lock:
            if subject not in self.running:
                self.waiting[subject] = None
            self.fill()

    def fill(self) -> None:
        for subject in list(self.waiting):
            if len(self.running) >= self.width:
                return
            if self.spare and self.crowds_out_other_engines(subject):
                continue
            del self.waiting[subject]
            self.running.add(subject)
            Thread(target=self.work, args=[subject], daemon=True).start()

    def crowds_out_other_engines(self, name: str) -> bool:
        engines = [file.configs()[one].engine_base_url for one in (name, *self.running)]
        return engines.count(engines[0]) > self.width - self.spare

    def work(self, subject: str) -> None:
        turn_ends = time.monotonic() + self.turn_seconds
        try:
            self.job(subject, lambda: bool(self.waiting) and time.monotonic() > turn_ends)
        except Exception:
            log.exception("%s: a job broke off and will be taken up again", subject or "pruning")
            time.sleep(1)
        finally:
            db.connection.close()
            with self.lock:
                self.running.remove(subject)
                self.fill()
