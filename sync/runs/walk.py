"""A full sync or a reconciliation: list, submit page by page, then read what is still due."""

from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone

from connections import subscriptions
from connections.batches import in_batches
from sync.mapping import documents
from sync.mapping.versions import BOOKING, RESERVATION
from sync.models import ApaleoObject, Run
from sync.models.state import GAP, PROPERTIES_CHANGED, older
from sync.runs import listing, points
from sync.runs.listing import Cursor, Step
from sync.runs.pipeline import submit_steps
from sync.runs.slices import RunSlice
from sync.submit.path import submit_taken, take_due
from sync.submit.ready import make_ready

SOON = timedelta(seconds=3)
# Enough for a version that is dated up to a minute ahead.
MOST_WAITS = 25
# Objects read at once. A 429 loses them all, so they are fewer after the first.
ROUND, PACED_ROUND = 100, 8


def walk(run_slice: RunSlice) -> bool:
    """True once the run is complete; False if the slice ended first."""
    run, clients = run_slice.run, run_slice.clients
    state = clients.connection.sync_state
    if not make_ready(clients, run_slice.should_end, thorough=run.cursor is None):
        run_slice.checkpoint(0, 0)
        return False
    if run.began_at and older(run.progressed_at or run.began_at, settings.RESYNC_AFTER_GAP):
        state.request_full_sync(GAP)
    if state.note_properties():
        afresh = {"cursor": None, "bookings_seen": 0, "reservations_seen": 0}
        run_slice.store(kind=Run.Kind.FULL, why=PROPERTIES_CHANGED, **afresh)
    reservation_count = begin(run_slice) if run.cursor is None else None
    cursor = Cursor(**run.cursor or {})
    if not cursor.listed_all:
        # What was listed after the cursor was stored is listed again.
        run.done = run.bookings_seen + run.reservations_seen
        if not cursor.since and reservation_count is None:
            reservation_count = clients.apaleo.first_reservation().count
        recorded = partial(checkpoint, run_slice, reservation_count or 0, Counter())
        steps = listing.steps(clients.apaleo, cursor, reservation_count or 0)
        if not submit_steps(clients, run, steps, recorded, run_slice.should_end):
            return False
        run_slice.checkpoint(0, 0, cursor=asdict(Cursor(listed_all=True)))
    if run.kind == Run.Kind.FULL:
        request_unmet(run)
    return read_due(run_slice, cursor)


def begin(run_slice: RunSlice) -> int:
    """Gives the number of reservations in all."""
    run, clients, connection = run_slice.run, run_slice.clients, run_slice.clients.connection
    if run.kind == Run.Kind.RECONCILE and settings.PUBLIC_URL and not run.failures:
        subscriptions.confirm(connection)
    connection.sync_state.note_age()
    threshold = clients.engine.matching().review_threshold
    if threshold != connection.tenant.review_threshold:
        connection.tenant.store(review_threshold=threshold, most_records=0)
    left_out = connection.left_out_property_ids
    property_ids = points.properties(clients)
    if gone_live := [one for one in left_out if one in property_ids]:
        reason = f"{', '.join(gone_live)} is no longer left out"
        connection.sync_state.request_full_sync(reason)
        run_slice.store(kind=Run.Kind.FULL, why=reason)
    first = clients.apaleo.first_reservation()
    if run.kind == Run.Kind.FULL:
        cursor = Cursor(booking_page=1)
    else:
        cursor = Cursor(since=points.reconcile_since(connection, property_ids))
    run_slice.store(
        cursor=asdict(cursor),
        property_ids=property_ids,
        began_at=first.asked.ours,
        began_at_apaleo=first.asked.theirs,
    )
    return first.count


def checkpoint(
    run_slice: RunSlice, reservation_count: int, seen: Counter[str], step: Step, has_sent: bool
) -> None:
    """What was `seen` is stored with a cursor, since without one it may be listed again."""
    run, apaleo = run_slice.run, run_slice.clients.apaleo
    seen[step.type] += len(step.documents)
    values: dict[str, Any] = {}
    if step.cursor:
        values = {
            "cursor": asdict(step.cursor),
            "bookings_seen": run.bookings_seen + seen.pop(BOOKING, 0),
            "reservations_seen": run.reservations_seen + seen.pop(RESERVATION, 0),
        }
    if step.type == RESERVATION and not apaleo.config.apaleo_property_ids:
        # A client that may not list the properties learns of them here.
        named = {*run.property_ids, *filter(None, map(documents.property_id, step.documents))}
        values["property_ids"] = sorted(filter(apaleo.covers, named))
    left = step.left + (reservation_count if step.type == BOOKING else 0)
    run_slice.checkpoint(len(step.documents), left, has_sent or bool(step.cursor), **values)


def request_unmet(run: Run) -> None:
    """An object that neither list had may be gone, which only reading it tells."""
    rows = ApaleoObject.objects.filter(connection=run.connection_id, read_after=None)
    present = rows.exclude(state__in=[ApaleoObject.State.GONE, ApaleoObject.State.ELSEWHERE])
    for some in in_batches(present.filter(seen_at__lt=run.began_at)):
        some.update(read_after=timezone.now(), due_at=timezone.now())


def read_due(run_slice: RunSlice, cursor: Cursor) -> bool:
    """Missed bookings, retries and fresh edits. What stays due is left to the deliveries' task."""
    clients, run = run_slice.clients, run_slice.run
    rows = ApaleoObject.objects.filter(connection=clients.connection).unsettled()
    # What fails during this pass falls due later, and must not keep the pass going.
    until = timezone.now()
    while left := rows.filter(due_at__lte=until).count():
        keys = take_due(
            clients.connection, PACED_ROUND if clients.apaleo.pace.is_slow else ROUND, until
        )
        submit_taken(clients, keys, run)
        run_slice.checkpoint(0 if cursor.waits else len(keys), left - len(keys))
        if run_slice.should_end():
            return False
    soon = rows.filter(attempts=0, due_at__lte=timezone.now() + SOON)
    # After a wait, not those that came since, or a busy hotel would keep the run open.
    awaited = soon.filter(pk__in=cursor.awaited) if cursor.waits else soon
    pks = list(awaited.values_list("pk", flat=True)[:1000])
    if not pks or cursor.waits >= MOST_WAITS:
        return True
    later = Cursor(listed_all=True, awaited=pks, waits=cursor.waits + 1)
    run_slice.checkpoint(0, 0, cursor=asdict(later), waits_until=timezone.now() + SOON)
    return False
