"""Submits a list page by page so that the engine, which is the limit, never waits.

One thread reads the next page and another sends, while the caller's thread claims and records.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult, ThreadPool

from connections.link import Link
from sync import readings, recording, sending
from sync.claiming import Claim
from sync.listing import Step
from sync.models import Run
from sync.submitting import claim_readings, set_aside
from sync.threads import OneAhead

# The next page is claimed when this many batches of the last are still to be answered.
OVERLAP = 2


@dataclass(frozen=True)
class PageInFlight:
    step: Step
    claim: Claim
    answers: list["AsyncResult[list[sending.Sent]]"]

    def is_answered_before(self, other_work: Callable[[], bool]) -> bool:
        for answer in self.answers[:-OVERLAP]:
            answer.wait()
            if not answer.successful():
                return True
        while not all(answer.ready() for answer in self.answers):
            if other_work():
                return False
            self.answers[-1].wait(0.02)
        return True


def submit_steps(
    link: Link,
    run: Run,
    steps: Iterator[Step],
    checkpoint: Callable[[Step], None],
    should_end: Callable[[], bool],
) -> bool:
    """Calls `checkpoint` once a step is recorded whole. False if it ended before the list did."""

    def claim_and_send(step: Step, read: list[readings.Reading]) -> PageInFlight:
        malformed = [reading.key for reading in read if reading.malformed]
        set_aside(link.connection, dict.fromkeys(malformed, f"Apaleo {readings.MALFORMED}"), run)
        made = claim_readings(link, [r for r in read if r.version], run, from_list=True)
        batches = sending.batches(made.versions)
        answers = [sender.apply_async(sending.send, [link.engine, batch]) for batch in batches]
        return PageInFlight(step, made, answers)

    def record(page: PageInFlight) -> None:
        sent = []
        try:
            for answer in page.answers:
                sent += answer.get()
        finally:
            if sent:
                recording.record(link.connection, page.claim.token, sent, run)
        checkpoint(page.step)

    earlier = None
    config = link.apaleo.config
    mapped = ((s, readings.of_documents(s.type, s.documents, s.asked, config)) for s in steps)
    with ThreadPool(1) as sender, OneAhead(mapped) as pages:
        for step, read in pages:
            page = claim_and_send(step, read)
            if earlier:
                record(earlier)
            if step.cursor and should_end():
                record(page)
                return False
            earlier = None if page.is_answered_before(pages.has_next_ready) else page
            if not earlier:
                record(page)
    return True
