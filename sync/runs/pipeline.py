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
from sync.submit.prepare import Prepared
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
    with Sender() as sender, OneAhead(steps) as steps_ahead:
        pipeline = Pipeline(clients, run, sender, on_page_recorded)
        try:
            for step in steps_ahead:
                pipeline.start(step)
                pipeline.finish_pages(leave=1)

                # A run can go on only from a step that has a cursor.
                if step.cursor and should_end():
                    pipeline.finish_pages()
                    return False
                pipeline.wait_until_time_for_next_page(steps_ahead.has_next_ready)
            pipeline.finish_pages()
        except (RemoteError, Stopped):
            # If only Apaleo has failed, the pages that were read still go out.
            with suppress(RemoteError, Stopped):
                pipeline.finish_pages()
            pipeline.abandon_pages()
            raise
    return True


class Pipeline:
    def __init__(
        self, clients: Clients, run: Run, sender: Sender, on_page_recorded: OnPageRecorded
    ) -> None:
        self.clients = clients
        self.run = run
        self.sender = sender
        self.on_page_recorded = on_page_recorded
        self.pages: deque[PageInFlight] = deque()
        self.previous: Prepared | None = None

    def start(self, step: Step) -> None:
        """Looks up and claims a page, and hands its requests to the sender."""
        reads = fetch.of_documents(step.type, step.documents, step.asked, self.clients.apaleo)
        at_our_properties = [fetched for fetched in reads if fetched.version or fetched.failure]
        submission = Submission(self.clients, at_our_properties, self.run, previous=self.previous)
        self.previous = submission.prepared
        self.pages.append(PageInFlight(step, submission, self.sender))

    def finish_pages(self, leave: int = 0) -> None:
        """Waits for the oldest pages, until only `leave` are in flight."""
        while len(self.pages) > leave:
            page = self.pages[0]
            page.wait_for_answers()
            page.record_answers()
            self.pages.popleft()
            self.on_page_recorded(page.step, bool(page.submission.batches))

    def abandon_pages(self) -> None:
        """Withdraws at once, since the request that is on its way may hang. Then records that."""
        self.sender.halt()
        # The later page goes first, since its claim on an object replaced the earlier page's.
        for page in reversed(self.pages):
            page.submission.withdraw()

        for page in self.pages:
            for request in page.requests:
                request.wait()
            with suppress(RemoteError, Stopped):
                page.wait_for_answers()
            page.record_answers()

    def wait_until_time_for_next_page(self, is_next_page_read: Callable[[], bool]) -> None:
        """Looking it up too early would hold its claims and marks open for nothing."""
        page = self.pages[0]
        page.wait_for_answers(leave=REQUESTS_AHEAD)
        while page.requests and not is_next_page_read():
            page.take_next_answer()
        if not page.requests:
            self.finish_pages()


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
