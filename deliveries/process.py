"""Works off a connection's due deliveries and due objects, one read for each object."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from django import db
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q
from django.template.defaultfilters import pluralize
from django.utils import timezone

from connections import file
from connections.access import Clients
from connections.clients.errors import Failure, Stopped, Throttled
from connections.clients.retry import RetryPolicy, backoff
from connections.leases import Lease, lease, unleased
from connections.models import Connection
from deliveries.models import Delivery, DeliveryQuerySet, Inbox, Tally
from sync import owing
from sync.mapping.versions import Key
from sync.models import ApaleoObject, TenantState
from sync.runs.rebuild import make_ready
from sync.submit import record
from sync.submit.path import Outcome, fetch_and_submit, take_due

log = logging.getLogger(__name__)

OBJECTS_PER_ROUND = 50
# Short enough that a backlog moves within a minute of an outage's end.
LONGEST_PAUSE = 30
# A longer wait for a 429 becomes a pause, which frees the thread and shows in the status.
LONGEST_WAIT = 10


def due_inboxes() -> dict[str, bool]:
    """Spans connections: those with work to do now, and whether each is failing."""
    ours = OuterRef("connection")
    inboxes = Inbox.objects.filter(unleased(), connection__in=list(file.configs())).filter(
        Q(paused_until=None) | Q(paused_until__lte=timezone.now()),
        Q(failures__gt=0)
        | Exists(Delivery.objects.filter(connection=ours).due())
        | Exists(ApaleoObject.objects.filter(connection=ours).due()),
    )
    return {name: failures > 0 for name, failures in inboxes.values_list("connection", "failures")}


def drain(name: str, should_end: Callable[[], bool] = lambda: False) -> None:
    if TenantState.objects.get(connection=name).outdates(file.configs()[name]):
        return
    inbox = Inbox.objects.filter(connection=name)
    with lease(inbox) as held, suppress(Stopped):
        if not held or inbox.filter(paused_until__gt=timezone.now()).exists():
            return
        while drain_round(Connection.objects.get(name=name), held) and not should_end():
            pass


def drain_round(connection: Connection, held: Lease) -> bool:
    """False when nothing was due, or when the connection has to pause."""
    deliveries = Delivery.objects.filter(connection=connection)
    delivered = oldest_due(deliveries)
    # Deliveries come first, but a steady stream of them must not starve the due objects.
    owed = take_due(connection, max(OBJECTS_PER_ROUND - len(delivered), 10), timezone.now())
    keys = list(dict.fromkeys(delivered + owed))
    if not keys:
        # What an outage held up may have been dismissed, or settled by a walk.
        held.row.filter(failures__gt=0).update(failures=0, paused_until=None, pause_reason="")
        return False
    # One that arrives after this gets a read of its own, since this one may miss its change.
    token, began = uuid4(), timezone.now()
    waiting = deliveries.pending().about(*keys)
    waiting.update(claim=token)
    claimed = waiting.filter(claim=token)
    retry = RetryPolicy(for_throttling=LONGEST_WAIT, stop=held.ended)
    try:
        clients = Clients.open(connection, retry)
        make_ready(clients)
        outcome = fetch_and_submit(clients, keys)
    except (Stopped, db.OperationalError, db.InterfaceError):
        # Nothing can be written about these; the rows stay due.
        raise
    except Exception as error:
        pause(connection, held, claimed, error)
        ApaleoObject.objects.named(connection, keys).exclude(due_at=None).update(
            due_at=timezone.now()
        )
        return False
    dismiss_with_their_objects(connection, claimed, keys)
    answered = finish(connection, held, claimed, outcome)
    tell(connection, keys, answered, began)
    return True


def dismiss_with_their_objects(
    connection: Connection, claimed: DeliveryQuerySet, keys: list[Key]
) -> None:
    """The read gave a version that an operator dismissed, so nothing was processed."""
    refused = ApaleoObject.objects.named(connection, keys).filter(state=ApaleoObject.State.REFUSED)
    for row in refused.exclude(dismissed_by=""):
        claimed.about(row.key).dismiss(row.dismissed_by, row.dismissal_reason)


def oldest_due(deliveries: DeliveryQuerySet) -> list[Key]:
    oldest = deliveries.due().order_by("next_attempt_at")[: OBJECTS_PER_ROUND * 20]
    keys = dict.fromkeys(Key(*key) for key in oldest.values_list("object_type", "object_id"))
    return list(keys)[:OBJECTS_PER_ROUND]


@transaction.atomic
def finish(
    connection: Connection, held: Lease, claimed: DeliveryQuerySet, outcome: Outcome
) -> dict[Key, int]:
    """Gives the number of deliveries that were processed, by object."""
    held.update(failures=0, paused_until=None, pause_reason="")
    now, failed = timezone.now(), 0
    for key, reason in outcome.failed.items():
        for attempts in set(claimed.about(key).values_list("attempts", flat=True)):
            failed += (
                claimed.about(key)
                .filter(attempts=attempts)
                .update(
                    claim=None,
                    reason=reason,
                    attempts=attempts + 1,
                    next_attempt_at=now + backoff(attempts + 1),
                )
            )
    for at in set(outcome.deferred.values()):
        alike = [key for key, due_at in outcome.deferred.items() if due_at == at]
        claimed.about(*alike).update(claim=None, next_attempt_at=at)
    counts = claimed.values_list("object_type", "object_id").annotate(Count("pk"))
    answered = {Key(object_type, object_id): number for object_type, object_id, number in counts}
    processed = claimed.update(
        claim=None, state=Delivery.State.PROCESSED, reason="", next_attempt_at=None, finished_at=now
    )
    tally(connection, processed, failed)
    if processed:
        owing.note_delivery(connection)
    return answered


def tell(
    connection: Connection, keys: list[Key], answered: dict[Key, int], since: datetime
) -> None:
    """A line for each object that was submitted, or whose deliveries needed no submission."""
    rows = ApaleoObject.objects.named(connection, keys).filter(submitted_at__gte=since)
    submitted = {row.key for row in rows.filter(state=ApaleoObject.State.SUBMITTED)}
    for key in keys:
        number = answered.get(key, 0)
        if number or key in submitted:
            what = "submitted" if key in submitted else "had nothing to submit"
            why = f" ({number} deliver{pluralize(number, 'y,ies')})" if number else ""
            log.info("%s: %s %s%s", connection, key, what, why)


@transaction.atomic
def pause(connection: Connection, held: Lease, claimed: DeliveryQuerySet, error: Exception) -> None:
    """The fault is not these deliveries' own, so they stay due and the connection waits."""
    failures = Inbox.objects.get(connection=connection).failures + 1
    failure = Failure.of(error)
    asked_for = error.retry_after if isinstance(error, Throttled) else None
    length = timedelta(seconds=asked_for) if asked_for else backoff(failures, LONGEST_PAUSE)
    held.update(
        failures=failures,
        paused_until=timezone.now() + length,
        pause_reason=failure.reason,
    )
    # To the back of the queue, in case one of them is the cause after all.
    failed = claimed.update(claim=None, reason=failure.reason, next_attempt_at=timezone.now())
    tally(connection, 0, failed)
    connection.report("deliveries are paused", error)
    record.count(connection, None, {"errors": 1})


def tally(connection: Connection, processed: int, failed: int) -> None:
    """Only the holder of the inbox writes these rows."""
    if processed or failed:
        hour = timezone.now().astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        row = Tally.objects.filter(connection=connection, hour=hour)
        if not row.update(processed=F("processed") + processed, failed=F("failed") + failed):
            row.create(connection=connection, hour=hour, processed=processed, failed=failed)
