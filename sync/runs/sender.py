"""The thread that posts a run's batches one after another, and none after one has failed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import AsyncResult, ThreadPool
from threading import Lock
from typing import Self

from django import db
from django.db.backends.base.base import BaseDatabaseWrapper

from connections.clients.errors import Stopped
from sync.submit.claim import Outgoing
from sync.submit.path import Submission
from sync.submit.send import Sent, send


class Sender:
    """It asks the database before each request whether to go on, over a connection of its own."""

    def __enter__(self) -> Self:
        self.failure: Exception | None = None
        self.beginning = Lock()
        self.thread = ThreadPool(1)
        self.database = self.thread.apply(share_database_connection)
        return self

    def __exit__(self, *error: object) -> None:
        self.halt()
        self.database.close()
        self.thread.terminate()

    def halt(self) -> None:
        """No request begins once this has returned."""
        with self.beginning:
            self.failure = self.failure or Stopped()

    def enqueue(self, submission: Submission, batch: Sequence[Outgoing]) -> AsyncResult[list[Sent]]:
        return self.thread.apply_async(self.send, [submission, batch])

    def send(self, submission: Submission, batch: Sequence[Outgoing]) -> list[Sent]:
        self.submission = submission
        try:
            return send(submission.clients.engine, batch, gate=self)
        except Exception as error:
            self.failure = error
            raise

    def require_go_ahead(self) -> None:
        with self.unless_halted():
            self.submission.require_go_ahead()

    def begin(self, batch: Sequence[Outgoing]) -> None:
        with self.unless_halted():
            self.submission.begin(batch)

    @contextmanager
    def unless_halted(self) -> Iterator[None]:
        with self.beginning:
            if self.failure:
                raise self.failure
            yield


def share_database_connection() -> BaseDatabaseWrapper:
    """Lets another thread close this thread's connection, even while a request hangs here."""
    connection = db.connections[db.DEFAULT_DB_ALIAS]
    connection.inc_thread_sharing()
    return connection
