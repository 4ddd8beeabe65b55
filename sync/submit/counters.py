"""What a submission adds to the counters and the last error of its connection and its run."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence

from django.db.models import F

from connections.clients.errors import Side
from connections.jobs import NOT_WAITING
from connections.models import Connection
from sync.models import ApaleoObject, Run
from sync.submit.send import Sent

log = logging.getLogger(__name__)

# Seconds. A change that is older when a run first meets it should have come as a delivery.
DELIVERED_WITHIN = 120
COUNTER_BY_STATUS = {
    "CREATED_GUEST": "guests_created",
    "ATTACHED": "guests_attached",
    "MERGED": "guests_merged",
    "DUPLICATE_IGNORED": "duplicates",
}


def count_answers(connection: Connection, run: Run | None, answered: Sequence[Sent]) -> None:
    counts: Counter[str] = Counter()
    for sent in answered:
        outgoing = sent.outgoing
        stored = {slot: result for slot, result in sent.answers.items() if not result.refusal}
        counts["records_submitted"] += len(stored)
        counts["errors"] += len(outgoing.version.people) - len(stored)
        for slot, result in stored.items():
            counts[COUNTER_BY_STATUS.get(result.status, "guests_attached")] += 1
            counts["flagged_for_review"] += result.needs_review
            if result.status != "DUPLICATE_IGNORED":
                counts["reviews_queued"] += len(result.pending_review_ids or [])
                counts["contacts_withheld"] += len(outgoing.plan[slot].carried.withheld)

        if not sent.refusal:
            counts["versions_submitted"] += 1
            if outgoing.fetched.age > DELIVERED_WITHIN and not outgoing.row.attempts:
                counts["unannounced"] += 1
    add(connection, run, counts)


def add(connection: Connection, run: Run | None, counts: Mapping[str, int]) -> None:
    increases = {name: F(name) + count for name, count in counts.items() if count}
    if increases and run:
        # A stored record ends the run's wait. On a slow engine, its page may take much longer.
        run.row.update(**increases, **(NOT_WAITING if "records_submitted" in increases else {}))

    # Only a run has this counter.
    increases.pop("unannounced", None)
    if increases:
        Connection.objects.filter(name=connection.name).update(**increases)


def report_failed(connection: Connection, rows: Sequence[ApaleoObject]) -> None:
    for row in rows:
        log.warning("%s: %s will be retried: %s", connection, row, row.reason)
    if rows:
        last = rows[-1]
        side = Side.ENGINE if last.state == ApaleoObject.State.REFUSED else Side.APALEO
        connection.note_error(side, f"{last}: {last.reason}")
