"""The last step of a submission: hash, held guest ids and counters are stored together."""

import logging
from collections import Counter
from collections.abc import Container, Mapping, Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from connections.clients.errors import Side
from connections.clients.retry import backoff
from connections.models import Connection
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Run, TenantState
from sync.submit import hold
from sync.submit.claim import Claim
from sync.submit.edit import edit
from sync.submit.send import MAYBE_AN_OUTAGE, Sent

log = logging.getLogger(__name__)
State = ApaleoObject.State

# A change that is older than this when a walk first meets it had time to be delivered.
ANNOUNCED_WITHIN = 120
COUNTERS = {
    "CREATED_GUEST": "guests_created",
    "ATTACHED": "guests_attached",
    "MERGED": "guests_merged",
    "DUPLICATE_IGNORED": "duplicates",
}


@transaction.atomic
def record(
    connection: Connection, made: Claim, batch: Sequence[Sent], run: Run | None
) -> dict[Key, str]:
    """Skips each object that a later claim has taken. Gives the refused ones, with the reason."""
    state = TenantState.lock(connection)
    by_key = {sent.claimed.version.key: sent for sent in batch}
    rows = ApaleoObject.objects.named(connection, by_key).filter(claim=made.token).locked()
    owed_at = {
        Key(*key): at for *key, at in rows.values_list("object_type", "object_id", "owed_at")
    }
    ours = [by_key[key] for key in owed_at]
    stored = [sent.claimed for sent in ours if not sent.refusal]

    now = timezone.now()
    stored_keys = [claimed.version.key for claimed in stored]
    ApaleoObject.objects.named(connection, stored_keys).update(
        claim=None,
        hash=F("claimed_hash"),
        submitted_version=F("claimed_version"),
        submitted_at=now,
        state=State.SUBMITTED,
        reason="",
        attempts=0,
        due_at=None,
        owed_at=None,
    )
    owed_since_the_read = [
        claimed.version.key
        for claimed in stored
        if (at := owed_at[claimed.version.key]) and at > claimed.fetched.asked.ours
    ]
    if owed_since_the_read:
        ApaleoObject.objects.named(connection, owed_since_the_read).update(due_at=now, owed_at=now)
    hold.hold(
        connection,
        [hold.Stored(s.claimed.row, s.answers, s.claimed.withheld) for s in ours if not s.refusal],
        made.at,
        {absorbed: survivor for sent in batch for absorbed, survivor in sent.merges.items()},
    )
    queued = [result.pending_review_ids for sent in ours for result in sent.results]
    state.note_reviews([len(reviews) for reviews in queued if reviews])
    refused = {
        key: f"The engine refused it ({sent.refusal})"
        for key, sent in by_key.items()
        if sent.refusal
    }
    count(connection, run, tally(ours))
    soon = {key for key, sent in by_key.items() if sent.refusal in MAYBE_AN_OUTAGE}
    reasons = {key: refused[key] for key in owed_at if key in refused}
    postpone(connection, reasons, State.REFUSED, soon)
    return refused


def postpone(
    connection: Connection, reasons: Mapping[Key, str], state: State, soon: Container[Key] = ()
) -> None:
    """Remember failed objects, each with its reason and its next attempt."""
    if not reasons:
        return

    def mark(rows: Mapping[Key, ApaleoObject]) -> None:
        for key, row in rows.items():
            row.state, row.reason, row.attempts = state, reasons[key], row.attempts + 1
            row.due_at = timezone.now() + backoff(row.attempts, 30 if key in soon else 3600)

    edit(connection, reasons, mark)
    for key, reason in reasons.items():
        log.warning("%s: %s will be retried: %s", connection, key, reason)
    side = Side.ENGINE if state == State.REFUSED else Side.APALEO
    connection.note_error(side, f"{key}: {reason}")


def tally(batch: Sequence[Sent]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for sent in batch:
        stored = {slot: result for slot, result in sent.answers.items() if not result.refusal}
        counts["errors"] += len(sent.claimed.version.people) - len(stored)
        counts["records_submitted"] += len(stored)
        for slot, result in stored.items():
            counts[COUNTERS.get(result.status, "guests_attached")] += 1
            counts["flagged_for_review"] += result.needs_review
            if result.status != "DUPLICATE_IGNORED":
                counts["reviews_queued"] += len(result.pending_review_ids or [])
                counts["contacts_withheld"] += len(sent.claimed.withheld.get(slot, ()))
        if not sent.refusal:
            counts["versions_submitted"] += 1
            late = sent.claimed.fetched.age > ANNOUNCED_WITHIN and not sent.claimed.row.attempts
            counts["unannounced"] += late
    return counts


def count(connection: Connection, run: Run | None, counts: Mapping[str, int]) -> None:
    raised = {name: F(name) + number for name, number in counts.items() if number}
    if raised and run:
        run.row.update(**raised)
    raised.pop("unannounced", None)
    if raised:
        Connection.objects.filter(name=connection.name).update(**raised)
