"""The one path to the engine, for runs, deliveries and repairs alike.

1. `prepare` leaves erased people out, and asks the engine who is who.
2. `claim` notes on each object's row, under lock, whether its version is to be sent.
3. `send` posts the records.
4. `record` stores what the engine answered.

When step 2 or 4 finds that an object needs no further read, the signal `objects_settled` marks its
deliveries as processed.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import Self

from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import LeaseLost, MarksLapsed, Paused, Side, Stopped
from sync.fetch import Fetched
from sync.mapping.versions import Key
from sync.models import Run
from sync.submit import counters, marks
from sync.submit.claim import Outgoing, claim
from sync.submit.prepare import Prepared, prepare
from sync.submit.record import record
from sync.submit.send import Sent, in_requests, send
from sync.submit.withdraw import withdraw
from sync.tenant.compare import Comparison

log = logging.getLogger(__name__)


class Submission:
    """Making one prepares and claims. Each of its `batches` is then sent and recorded."""

    def __init__(
        self,
        clients: Clients,
        reads: Sequence[Fetched],
        run: Run | None = None,
        comparisons: Mapping[Key, Comparison] | None = None,
        previous: Prepared | None = None,
    ) -> None:
        self.clients = clients
        self.run = run

        self.prepared = prepare(clients, reads, comparisons, previous)
        self.marked_at = self.prepared.marked_at
        try:
            self.decisions = claim(clients, self.prepared, run)
        except Stopped:
            marks.close(self.prepared.token)
            raise

        self.batches = in_requests(self.decisions.versions)
        self.unanswered = {outgoing.version.key for outgoing in self.decisions.versions}
        self.unsent = set(self.unanswered)
        self.stored: dict[Key, Sent] = {}
        self.failed = {row.key: row.reason for row in self.decisions.failed}
        if self.prepared.plans and not self.unanswered:
            marks.close(self.decisions.token)

        connection = clients.connection
        to_be_retried = [row for row in self.decisions.failed if not row.dismissed_by]
        counters.report_failed(connection, to_be_retried)
        counters.add(connection, run, {"errors": len(to_be_retried)})
        for outgoing in self.decisions.versions:
            if outgoing.fetched.from_the_future:
                reason = (
                    f"{outgoing.version.key} is dated in the future; "
                    "the engine ignores its later edits until that date"
                )
                log.warning("%s: %s", connection, reason)
                connection.note_error(Side.APALEO, reason)

    def complete(self) -> Self:
        try:
            for batch in self.batches:
                answered = send(self.clients.engine, batch, gate=self)
                self.record_answers(answered)
        except Stopped:
            self.withdraw()
            raise
        return self

    def begin(self, batch: Sequence[Outgoing]) -> None:
        """Comes right before the batch's request. It raises if that must no longer be made."""
        self.require_go_ahead()

        # If the marks have lapsed, as in a process that was frozen, the lookups are out of date.
        now = timezone.now()
        if now - self.marked_at > marks.RENEW_AFTER:
            if not marks.renew(self.decisions.token):
                raise MarksLapsed
            self.marked_at = now
        self.unsent -= {outgoing.version.key for outgoing in batch}

    def require_go_ahead(self) -> None:
        if self.clients.connection.is_paused_now():
            raise Paused
        if self.run and not self.run.row.open().exists():
            raise LeaseLost

    def withdraw(self) -> None:
        """Leaves what is not done to whoever asked for it: a delivery, a retry or the run."""
        undone = [
            outgoing
            for outgoing in self.decisions.versions
            if outgoing.version.key not in self.failed
        ]
        withdraw(self.clients.connection, self.decisions.token, undone, self.unsent)
        self.unanswered -= self.unsent
        self.close_or_renew_marks()

    def record_answers(self, answered: Sequence[Sent]) -> None:
        if not answered:
            return

        # A withheld contact may belong to a guest who has only now got an id.
        for sent in answered:
            for slot, result in sent.answers.items():
                sent.outgoing.plan[slot].guest.note_id(result.guest_id)
        record(self.clients.connection, self.decisions, answered, self.run)

        for sent in answered:
            key = sent.outgoing.version.key
            if sent.refusal:
                self.failed[key] = sent.reason
            else:
                self.stored[key] = sent
            if not sent.may_still_be_stored:
                self.unanswered.discard(key)
        self.close_or_renew_marks()

    def close_or_renew_marks(self) -> None:
        now = timezone.now()
        if not self.unanswered:
            marks.close(self.decisions.token)
        elif marks.renew(self.decisions.token):
            self.marked_at = now
