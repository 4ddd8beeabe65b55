"""Stores the engine's answers: the hash, the held guest ids and the counters, all at once."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from connections.models import Connection
from sync.guest_ids.hold import Stored
from sync.mapping.versions import Key
from sync.models import ApaleoObject, Change, LeftGuestId, Run, TenantState
from sync.models.objects import SETTLED
from sync.signals import objects_settled
from sync.submit import counters
from sync.submit.claim import Decisions
from sync.submit.edit import editing
from sync.submit.send import Sent
from sync.submit.stored import note_stored

State = ApaleoObject.State


@transaction.atomic
def record(
    connection: Connection, decisions: Decisions, answered: Sequence[Sent], run: Run | None
) -> None:
    tenant = TenantState.lock(connection)

    # An object that a later claim has taken is left to that one.
    pks = [sent.outgoing.row.pk for sent in answered]
    still_claimed = ApaleoObject.objects.filter(pk__in=pks, claim=decisions.token)
    rows = still_claimed.locked().by_key()
    ours = [sent for sent in answered if sent.outgoing.version.key in rows]
    stored = [sent for sent in ours if not sent.refusal]
    refused = [sent for sent in ours if sent.refusal]

    mark_submitted(connection, stored, rows)

    objects = []
    withheld = {}
    earlier_record_ids = []
    most_records = tenant.most_records
    for sent in stored:
        version = sent.outgoing.version
        objects.append(Stored(rows[version.key], version, sent.answers))
        for slot, planned in sent.outgoing.plan.items():
            withheld[version.key, slot] = planned.withheld
            earlier_record_ids += planned.earlier_record_ids
            most_records = max(most_records, planned.guest.current.record_count)
    merges = {}
    for sent in answered:
        merges.update(sent.merges)
    note_stored(connection, objects, withheld, Change.Cause.SUBMITTED, decisions.at, merges)

    # Whoever is on an object again under their own name is no longer left behind in the engine.
    LeftGuestId.objects.filter(
        connection=connection, source_record_id__in=earlier_record_ids
    ).delete()
    # Health warns before a regular guest passes the review threshold.
    if most_records > tenant.most_records:
        tenant.store(most_records=most_records)
    counters.count_answers(connection, run, ours)

    if refused:
        with editing(connection, [sent.outgoing.version.key for sent in refused]) as rows:
            for sent in refused:
                row = rows[sent.outgoing.version.key]
                row.fail(State.REFUSED, sent.reason, sent.outgoing.fetched.asked.ours)
        counters.report_failed(connection, list(rows.values()))


def mark_submitted(
    connection: Connection, stored: Sequence[Sent], rows: dict[Key, ApaleoObject]
) -> None:
    settled_pks = []
    announced_pks = []
    due_again_pks = []
    clashed_pks = []
    for sent in stored:
        row = rows[sent.outgoing.version.key]
        if sent.outgoing.clashes:
            clashed_pks.append(row.pk)
        if row.needs_read_after(sent.outgoing.fetched.asked.ours):
            due_again_pks.append(row.pk)
            continue
        settled_pks.append(row.pk)
        if row.announced_at:
            announced_pks.append(row.pk)

    now = timezone.now()
    submitted = SETTLED | {
        "state": State.SUBMITTED,
        "claim": None,
        "hash": F("claimed_hash"),
        "submitted_version": F("claimed_version"),
        "submitted_at": now,
    }
    # Another read was asked for while these were on their way.
    due_again = {"due_at": now, "read_after": F("read_after"), "announced_at": F("announced_at")}

    objects = ApaleoObject.objects
    objects.filter(pk__in=settled_pks).update(**submitted)
    objects.filter(pk__in=due_again_pks).update(**submitted | due_again)
    objects.filter(pk__in=clashed_pks).update(state=State.CLASHED)
    if announced_pks:
        objects_settled.send(ApaleoObject, connection=connection, pks=announced_pks)
