"""Submits a list page by page so that the engine, which is the limit, never waits.

One thread reads the next page and another sends, while the caller's thread claims and records.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.pool import AsyncResult, ThreadPool

from connections.link import Link
from sync import readings, recording, sending
from sync.claiming import Claim
from sync.listing import Step
from sync.models import Run
from sync.submitting import claim_readings, set_aside
from sync.threads import OneAhead

# What may still be unrecorded when the next page is claimed: two batches and their checkpoint.
OVERLAP = 3


def submit_steps(
    link: Link,
    run: Run,
    steps: Iterator[Step],
    checkpoint: Callable[[Step], None],
    should_end: Callable[[], bool],
) -> bool:
    """Calls `checkpoint` once a step is recorded whole. False if it ended before the list did."""

    def record(made: Claim, answer: "AsyncResult[list[sending.Sent]]") -> None:
        recording.record(link.connection, made.token, answer.get(), run)

    to_do: deque[Callable[[], None]] = deque()
    with ThreadPool(1) as sender, OneAhead(steps) as pages:
        for step in pages:
            read = readings.of_documents(step.type, step.documents, step.asked, link.apaleo.config)
            malformed = [reading.key for reading in read if reading.malformed]
            set_aside(
                link.connection, dict.fromkeys(malformed, f"Apaleo {readings.MALFORMED}"), run
            )
            ours = [reading for reading in read if reading.version]
            made = claim_readings(link, ours, run, from_list=True)
            for batch in sending.batches(made.versions):
                answer = sender.apply_async(sending.send, [link.engine, batch])
                to_do.append(partial(record, made, answer))
            to_do.append(partial(checkpoint, step))
            ending = step.cursor is not None and should_end()
            while to_do and (ending or len(to_do) > OVERLAP or not pages.has_next_ready()):
                to_do.popleft()()
            if ending:
                return False
    return True
