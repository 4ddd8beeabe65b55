"""The last step of a submission: hash, held guest ids and counters are stored together."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from connections.batches import Among
from connections.clients.errors import Side, Stopped
from connections.models import Connection
from sync.erasure import left
from sync.guest_ids.hold import Stored
from sync.models import ApaleoObject, Change, Run, TenantState
from sync.models.objects import SETTLED
from sync.signals import objects_settled
from sync.submit.claim import Claim
from sync.submit.edit import editing
from sync.submit.send import Sent
from sync.submit.stored import note_stored

log = logging.getLogger(__name__)
State = ApaleoObject.State

# A change that is older than this when a run first meets it had time to be delivered.
ANNOUNCED_WITHIN = 120
COUNTERS = {
    "CREATED_GUEST": "guests_created",
    "ATTACHED": "guests_attached",
    "MERGED": "guests_merged",
    "DUPLICATE_IGNORED": "duplicates",
}


@transaction.atomic
def record(connection: Connection, made: Claim, batch: Sequence[Sent], run: Run | None) -> None:
    """Skips each object that a later claim has taken."""
    state = TenantState.lock(connection)
    if state.dropped_through is not None:
        raise Stopped
    by_pk = {sent.claimed.row.pk: sent for sent in batch}
    rows = ApaleoObject.objects.filter(connection=connection, claim=made.token)
    current = list(
        rows.filter(Among("pk", by_pk)).locked().values_list("pk", "read_after", "announced_at")
    )
    ours = [by_pk[pk] for pk, _, _ in current]

    settled, overtaken, announced = [], [], []
    for pk, read_after, announced_at in current:
        if by_pk[pk].refusal:
            continue
        if read_after and read_after > by_pk[pk].claimed.fetched.asked.ours:
            overtaken.append(pk)
        else:
            settled.append(pk)
            if announced_at:
                announced.append(pk)
    now = timezone.now()
    stored = {"hash": F("claimed_hash"), "submitted_version": F("claimed_version")}
    values = SETTLED | stored | {"claim": None, "submitted_at": now, "state": State.SUBMITTED}
    rows.filter(Among("pk", settled)).update(**values)
    if overtaken:
        still_due = {
            "due_at": now,
            "read_after": F("read_after"),
            "announced_at": F("announced_at"),
        }
        rows.filter(pk__in=overtaken).update(**values | still_due)
    if clashed := [s.claimed.row.pk for s in ours if s.claimed.clashes and not s.refusal]:
        ApaleoObject.objects.filter(pk__in=clashed).update(state=State.CLASHED)
    if announced:
        objects_settled.send(ApaleoObject, connection=connection, pks=announced)

    merges = {absorbed: survivor for sent in batch for absorbed, survivor in sent.merges.items()}
    note_people(connection, state, [sent for sent in ours if not sent.refusal], made, merges)
    count(connection, run, tally(ours))
    if refused := {sent.claimed.version.key: sent for sent in ours if sent.refusal}:
        with editing(connection, refused) as failed:
            for key, sent in refused.items():
                failed[key].fail(State.REFUSED, sent.reason, sent.claimed.fetched.asked.ours)
        report(connection, Side.ENGINE, list(failed.values()))


def note_people(
    connection: Connection,
    state: TenantState,
    batch: Sequence[Sent],
    made: Claim,
    merges: Mapping[str, str],
) -> None:
    objects = []
    withheld = {}
    returned = []
    most_records = state.most_records
    for sent in batch:
        version = sent.claimed.version
        objects.append(Stored(sent.claimed.row, version, sent.answers))
        for slot, planned in sent.claimed.plan.items():
            withheld[version.key, slot] = planned.withheld
            returned += planned.earlier_record_ids
            most_records = max(most_records, planned.guest.current.record_count)

    note_stored(connection, objects, withheld, Change.Cause.SUBMITTED, made.at, merges)
    left.note_returned(connection, returned)
    state.store(most_records=most_records)


def report(connection: Connection, side: Side, failed: Sequence[ApaleoObject]) -> None:
    for row in failed:
        log.warning("%s: %s will be retried: %s", connection, row, row.reason)
    if failed:
        connection.note_error(side, f"{failed[-1]}: {failed[-1].reason}")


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
                counts["contacts_withheld"] += len(sent.claimed.plan[slot].withheld)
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
