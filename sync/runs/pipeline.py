"""Submits a list page by page so that the engine, which is the limit, never waits.

One thread reads the next page and another sends, while the caller's thread claims and records.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from multiprocessing.pool import AsyncResult, ThreadPool

from connections.access import Clients
from connections.clients.threads import OneAhead
from sync import fetch
from sync.models import Run
from sync.runs.listing import Step
from sync.submit import record, send
from sync.submit.adopt import survey
from sync.submit.claim import Claim
from sync.submit.path import claim_readings, set_aside

# The next page is claimed when this many batches of the last are still to be answered.
OVERLAP = 2
# Answers that follow each other faster than this are recorded together.
GATHER_FOR = 0.2


@dataclass
class PageInFlight:
    clients: Clients
    run: Run
    step: Step
    claim: Claim
    answers: deque["AsyncResult[list[send.Sent]]"]
    unrecorded: list[send.Sent] = field(default_factory=list)

    def gather(self, leave: int = 0) -> None:
        """Wait for all but the last answers, recording meanwhile so that no claim runs out."""
        while len(self.answers) > leave:
            answer = self.answers.popleft()
            answer.wait(GATHER_FOR)
            if not (answer.ready() and answer.successful()):
                self.record()
            self.unrecorded += answer.get()

    def record(self) -> None:
        if self.unrecorded:
            record.record(self.clients.connection, self.claim, self.unrecorded, self.run)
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
    checkpoint: Callable[[Step], None],
    should_end: Callable[[], bool],
) -> bool:
    """Calls `checkpoint` once a step is recorded whole. False if it ended before the list did."""

    def claim_and_send(step: Step, read: list[fetch.Fetched]) -> PageInFlight:
        malformed = [fetched.key for fetched in read if fetched.malformed]
        set_aside(clients.connection, dict.fromkeys(malformed, f"Apaleo {fetch.MALFORMED}"), run)
        ours = [fetched for fetched in read if fetched.version]
        made = claim_readings(clients, ours, run, survey(clients, ours))
        batches = send.batches(made.versions)
        answers = deque(sender.apply_async(send.send, [clients.engine, batch]) for batch in batches)
        return PageInFlight(clients, run, step, made, answers)

    def finish(page: PageInFlight) -> None:
        page.gather()
        page.record()
        checkpoint(page.step)

    apaleo, earlier = clients.apaleo, None
    mapped = ((s, fetch.of_documents(s.type, s.documents, s.asked, apaleo)) for s in steps)
    with ThreadPool(1) as sender, OneAhead(mapped) as pages:
        for step, read in pages:
            page = claim_and_send(step, read)
            if earlier:
                finish(earlier)
            if step.cursor and should_end():
                finish(page)
                return False
            earlier = None if page.is_answered_before(pages.has_next_ready) else page
            if not earlier:
                finish(page)
    return True
