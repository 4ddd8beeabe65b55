"""Submits a list page by page so that the engine, which is the limit, never waits.

One thread reads the next page and another sends, while the caller's thread looks people up,
claims and records.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool

from connections.access import Clients
from connections.clients.errors import RemoteError
from connections.clients.threads import OneAhead
from sync import fetch
from sync.models import Run
from sync.runs.listing import Step
from sync.submit.claim import Claimed
from sync.submit.path import Submission
from sync.submit.send import Sent

# The next page is looked up when this many batches of the last are still to be answered.
OVERLAP = 5
# Answers that follow each other faster than this are recorded together.
GATHER_FOR = 0.2


class Sender(ThreadPool):
    """Sends one batch after another, and none after one has failed."""

    failure: Exception | None = None

    def send(self, submission: Submission, batch: Sequence[Claimed]) -> list[Sent]:
        if self.failure:
            raise self.failure
        try:
            return submission.send(batch)
        except Exception as error:
            self.failure = error
            raise


class PageInFlight:
    def __init__(self, step: Step, submission: Submission, sender: Sender) -> None:
        self.step, self.submission = step, submission
        self.answers = deque(
            sender.apply_async(sender.send, [submission, batch]) for batch in submission.batches
        )
        self.unrecorded: list[Sent] = []

    def gather(self, leave: int = 0) -> None:
        """Wait for all but the last answers, recording meanwhile so that no claim runs out."""
        while len(self.answers) > leave:
            answer = self.answers[0]
            answer.wait(GATHER_FOR)
            if not (answer.ready() and answer.successful()):
                self.record()
            self.unrecorded += answer.get()
            self.answers.popleft()

    def record(self) -> None:
        self.submission.record(self.unrecorded)
        self.unrecorded = []

    def is_answered_before(self, other_work: Callable[[], bool]) -> bool:
        self.gather(leave=OVERLAP)
        while self.answers and not other_work():
            self.answers[0].wait(GATHER_FOR)
            if self.answers[0].ready():
                self.gather(leave=len(self.answers) - 1)
            else:
                self.record()
        return not self.answers


def submit_steps(
    clients: Clients,
    run: Run,
    steps: Iterator[Step],
    checkpoint: Callable[[Step, bool], None],
    should_end: Callable[[], bool],
) -> bool:
    """Calls `checkpoint` once a step is recorded whole, with whether it had anything to send.

    False if it ended before the list did.
    """
    in_flight: deque[PageInFlight] = deque()

    def finish(leave: int = 0) -> None:
        while len(in_flight) > leave:
            in_flight[0].gather()
            in_flight[0].record()
            done = in_flight.popleft()
            checkpoint(done.step, bool(done.submission.batches))

    def mapped(step: Step) -> tuple[Step, list[fetch.Fetched]]:
        return step, fetch.of_documents(step.type, step.documents, step.asked, clients.apaleo)

    earlier = None
    with Sender(1) as sender, OneAhead(map(mapped, steps)) as pages:
        try:
            for step, read in pages:
                ours = [fetched for fetched in read if fetched.version or fetched.failure]
                submission = Submission(clients, ours, run, earlier=earlier)
                earlier = submission.prepared
                in_flight.append(PageInFlight(step, submission, sender))
                finish(leave=1)
                if step.cursor and should_end():
                    finish()
                    return False
                if in_flight[0].is_answered_before(pages.has_next_ready):
                    finish()
        except RemoteError:
            # What is on its way is still recorded, so that it need not be sent twice.
            with suppress(RemoteError):
                finish()
            raise
    return True
