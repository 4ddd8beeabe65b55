"""The one path to the engine, for runs, deliveries and repairs alike: claim, send, record."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Self

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import RemoteError, Side, Stopped
from connections.models import Connection
from sync import fetch
from sync.erasure.leave_out import without_erased
from sync.fetch import Fetched
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Run
from sync.submit import marks, record, send
from sync.submit.claim import FAILED, Claimed, claim
from sync.submit.prepare import Prepared, prepare
from sync.submit.send import Sent
from sync.tenant import adopt
from sync.tenant.compare import Comparison

log = logging.getLogger(__name__)

# How long others leave a due object to the process that took it.
READ_TERM = timedelta(seconds=15)


class Submission:
    """Making one is the claim. Each batch is then sent, from any thread, and recorded."""

    def __init__(
        self,
        clients: Clients,
        read: Sequence[Fetched],
        run: Run | None = None,
        comparisons: Mapping[Key, Comparison] | None = None,
        earlier: Prepared | None = None,
    ) -> None:
        self.clients, self.run, connection = clients, run, clients.connection
        read = list({fetched.key: fetched for fetched in read}.values())
        read = without_erased(clients, read)
        if comparisons is None:
            read, comparisons = adopt.survey(clients, read)
        self.prepared = prepare(clients, read, comparisons, earlier)

        listed_since = run.began_at if run and run.kind == Run.Kind.FULL else None
        try:
            self.claim = claim(clients, self.prepared, comparisons, listed_since)
        except Stopped:
            marks.close(self.prepared.token)
            raise
        self.marked_at = self.prepared.marked_at
        self.unanswered = {claimed.version.key for claimed in self.claim.versions}
        if self.prepared.plans and not self.unanswered:
            marks.close(self.claim.token)

        self.batches = send.batches(self.claim.versions)
        self.failed = {row.key: row.reason for row in self.claim.failed}
        self.stored: dict[Key, Sent] = {}

        retried = [row for row in self.claim.failed if not row.dismissed_by]
        for side, state in FAILED.items():
            record.report(connection, side, [row for row in retried if row.state == state])
        record.count(connection, run, {"errors": len(retried)})
        for key in (one.version.key for one in self.claim.versions if one.fetched.from_the_future):
            reason = (
                f"{key} is dated in the future; the engine ignores its later edits until that date"
            )
            log.warning("%s: %s", connection, reason)
            connection.note_error(Side.APALEO, reason)

    def send(self, batch: Sequence[Claimed]) -> list[Sent]:
        # A process that was frozen must look its people up again.
        if timezone.now() - self.marked_at > marks.SEND_WITHIN:
            raise Stopped
        return send.send(self.clients.engine, batch)

    def record(self, answered: Sequence[Sent]) -> None:
        if not answered:
            return
        for sent in answered:
            for slot, result in sent.answers.items():
                sent.claimed.plan[slot].guest.note_id(result.guest_id)
        record.record(self.clients.connection, self.claim, answered, self.run)

        for sent in answered:
            key = sent.claimed.version.key
            if sent.refusal:
                self.failed[key] = sent.reason
            else:
                self.stored[key] = sent
            if not sent.may_still_be_stored:
                self.unanswered.discard(key)

        now = timezone.now()
        if not self.unanswered:
            marks.close(self.claim.token)
        elif marks.renew(self.claim.token):
            self.marked_at = now

    def complete(self) -> Self:
        for batch in self.batches:
            self.record(self.send(batch))
        return self


@transaction.atomic
def take_due(connection: Connection, most: int, until: datetime) -> list[Key]:
    """For the caller to read, fresh deliveries first. They fall due again if it never does."""
    due = ApaleoObject.objects.filter(connection=connection).unsettled().filter(due_at__lte=until)
    first = due.order_by("attempts", F("announced_at").asc(nulls_last=True), "due_at")[:most]
    keys = due.filter(pk__in=list(first.values_list("pk", flat=True))).locked().as_keys()
    due.named(connection, keys).update(due_at=timezone.now() + READ_TERM)
    return keys


def submit_taken(clients: Clients, keys: Sequence[Key], run: Run | None = None) -> Submission:
    submission = None
    try:
        submission = Submission(clients, fetch.fetch(clients.apaleo, keys), run)
        return submission.complete()
    except (RemoteError, Stopped):
        # The fault is not these objects' own, so they go as soon as the connection does.
        cut_off = set(keys) - set(submission.failed if submission else ())
        rows = ApaleoObject.objects.named(clients.connection, cut_off)
        rows.exclude(due_at=None).update(due_at=timezone.now())
        raise
