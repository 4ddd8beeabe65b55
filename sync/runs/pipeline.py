"""Submits a list page by page, so that the engine, which is the limit, never waits.

Three things go on at once. One thread reads the next page from Apaleo, and another posts records to
the engine. The caller's thread looks people up, claims and records.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from connections.access import Clients
from connections.clients.errors import RemoteError, Stopped
from connections.clients.threads import OneAhead
from sync import fetch
from sync.models import Run
from sync.runs.listing import Step
from sync.runs.sender import Sender
from sync.submit.path import Submission
from sync.submit.send import Sent

# The next page is looked up once at most this many requests of the last are unanswered.
REQUESTS_AHEAD = 5
# Seconds. Answers that follow each other faster than this are recorded together.
GATHER_FOR = 0.2

OnPageRecorded = Callable[[Step, bool], None]
"""Takes a step that is recorded whole, and whether it had anything to send."""


def submit_steps(
    clients: Clients,
    run: Run,
    steps: Iterator[Step],
    on_page_recorded: OnPageRecorded,
    should_end: Callable[[], bool],
) -> bool:
    """Returns False if `should_end` came before the end of the list."""
    pages: deque[PageInFlight] = deque()

    def finish_pages(leave: int = 0) -> None:
        """Waits for the oldest pages, until only `leave` are in flight."""
        while len(pages) > leave:
            page = pages[0]
            page.wait_for_answers()
            page.record_answers()
            pages.popleft()
            on_page_recorded(page.step, bool(page.submission.batches))

    with Sender() as sender, OneAhead(steps) as steps_ahead:
        previous = None
        try:
            for step in steps_ahead:
                # Look the page up and claim it, and hand its requests to the sender.
                reads = fetch.of_documents(step.type, step.documents, step.asked, clients.apaleo)
                ours = [fetched for fetched in reads if fetched.version or fetched.failure]
                submission = Submission(clients, ours, run, previous=previous)
                previous = submission.prepared
                page = PageInFlight(step, submission, sender)
                pages.append(page)
                # After a fault, send before looking further, so that health learns of its end.
                finish_pages(leave=0 if run.failures else 1)

                # A run can go on only from a step that has a cursor.
                if step.cursor and should_end():
                    finish_pages()
                    return False

                # Looking the next page up too early would hold its claims and marks for nothing.
                page.wait_for_answers(leave=REQUESTS_AHEAD)
                while page.requests and not steps_ahead.has_next_ready():
                    page.take_next_answer()
                if not page.requests:
                    finish_pages()
            finish_pages()
        except (RemoteError, Stopped):
            # If only Apaleo has failed, the pages that were read still go out.
            with suppress(RemoteError, Stopped):
                finish_pages()

            # Withdraw the rest at once, since the request that is on its way may hang. The later
            # page goes first, since its claim on an object replaced the earlier page's.
            sender.halt()
            for page in reversed(pages):
                page.submission.withdraw()
            for page in pages:
                for request in page.requests:
                    request.wait()
                with suppress(RemoteError, Stopped):
                    page.wait_for_answers()
                page.record_answers()
            raise
    return True


class PageInFlight:
    def __init__(self, step: Step, submission: Submission, sender: Sender) -> None:
        self.step = step
        self.submission = submission
        self.requests = deque(sender.enqueue(submission, batch) for batch in submission.batches)
        self.unrecorded: list[Sent] = []

    def wait_for_answers(self, leave: int = 0) -> None:
        while len(self.requests) > leave:
            self.take_next_answer()

    def take_next_answer(self) -> None:
        """If it is slow to come or has failed, those before it are recorded meanwhile."""
        request = self.requests[0]
        request.wait(GATHER_FOR)
        is_ready = request.ready()
        if not is_ready or not request.successful():
            self.record_answers()
        if is_ready:
            self.unrecorded += request.get()
            self.requests.popleft()
        else:
            self.submission.require_go_ahead()

    def record_answers(self) -> None:
        self.submission.record_answers(self.unrecorded)
        self.unrecorded = []
