"""A full sync or a reconciliation: list, submit page by page, then read what is still due."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from connections import subscriptions
from connections.batches import in_batches
from sync.mapping import documents
from sync.mapping.versions import BOOKING, RESERVATION
from sync.models import ApaleoObject, Run
from sync.models.state import GAP, PROPERTIES_CHANGED, older
from sync.models.stays import DELETED, NOT_COVERED
from sync.runs import listing, points
from sync.runs.listing import Cursor, Step
from sync.runs.pipeline import submit_steps
from sync.runs.slices import RunSlice
from sync.submit.due import submit_taken, take_due
from sync.tenant.check import make_ready

OBJECTS_PER_ROUND = 100
# At its end, a run waits this long for objects that were edited too recently to be sent.
SHORT_WAIT = timedelta(seconds=3)
# Enough for a version that is dated up to a minute ahead.
MOST_WAITS = 25
MOST_AWAITED = 1000


def sync_account(run_slice: RunSlice) -> bool:
    """Returns True once the run is complete, and False if the slice ended first."""
    run = run_slice.run
    make_ready(run_slice.clients, thorough=run.cursor is None)

    # A run may have rested for long, or the file may have changed, since its last slice.
    state = run_slice.clients.connection.sync_state
    if run.began_at and older(run.progressed_at or run.began_at, settings.RESYNC_AFTER_GAP):
        state.request_full_sync(GAP)
    if state.note_properties():
        run_slice.store(
            kind=Run.Kind.FULL,
            why=PROPERTIES_CHANGED,
            cursor=None,
            bookings_seen=0,
            reservations_seen=0,
        )

    reservation_count = None
    if run.cursor is None:
        reservation_count = begin(run_slice)
    cursor = Cursor(**run.cursor or {})

    if not cursor.listed_all and not submit_lists(run_slice, cursor, reservation_count):
        return False

    # An object that neither list had may be gone, which only reading it tells.
    if run.kind == Run.Kind.FULL:
        settled = ApaleoObject.objects.filter(connection=run.connection_id, read_after=None)
        expected = settled.exclude(stay_status__in=[DELETED, NOT_COVERED])
        for batch in in_batches(expected.exclude(seen_at__gte=run.began_at)):
            batch.request_read()

    if not submit_due_objects(run_slice, cursor):
        return False
    is_postponed = postpone_for_fresh_edits(run_slice, cursor)
    return not is_postponed


def begin(run_slice: RunSlice) -> int:
    """Gives the run its first cursor. Returns the number of reservations in the account."""
    run = run_slice.run
    clients = run_slice.clients
    connection = clients.connection
    if run.kind == Run.Kind.RECONCILE and settings.PUBLIC_URL and not run.failures:
        subscriptions.confirm(connection)
    connection.sync_state.note_age()

    connection.tenant.note_threshold(clients.engine.matching().review_threshold)

    left_out_before = connection.left_out_property_ids
    property_ids = points.properties(clients)
    gone_live = [property_id for property_id in left_out_before if property_id in property_ids]
    if gone_live:
        reason = f"{', '.join(gone_live)} is no longer left out"
        connection.sync_state.request_full_sync(reason)
        run_slice.store(kind=Run.Kind.FULL, why=reason)

    first_page = clients.apaleo.first_reservation()
    if run.kind == Run.Kind.FULL:
        cursor = Cursor(booking_page=1)
    else:
        cursor = Cursor(since=points.reconcile_since(connection, property_ids))
    run_slice.store(
        cursor=asdict(cursor),
        property_ids=property_ids,
        began_at=first_page.asked.ours,
        began_at_apaleo=first_page.asked.theirs,
    )
    return first_page.count


def submit_lists(run_slice: RunSlice, cursor: Cursor, reservation_count: int | None) -> bool:
    """Returns False if the slice ended first."""
    run = run_slice.run
    clients = run_slice.clients
    # What was listed after the cursor was stored is listed again, so it must not count twice.
    run.done = run.bookings_seen + run.reservations_seen
    if reservation_count is None and not cursor.since:
        reservation_count = clients.apaleo.first_reservation().count
    seen = {BOOKING: run.bookings_seen, RESERVATION: run.reservations_seen}

    def note_step(step: Step, has_sent: bool) -> None:
        values: dict[str, Any] = {}

        # The counts are stored only with a cursor, since a step without one may be listed again.
        seen[step.type] += len(step.documents)
        if step.cursor:
            values["cursor"] = asdict(step.cursor)
            values["bookings_seen"] = seen[BOOKING]
            values["reservations_seen"] = seen[RESERVATION]

        # A client that may not list the properties learns of them here.
        if step.type == RESERVATION and not clients.config.apaleo_property_ids:
            property_ids = {*run.property_ids, *map(documents.property_id, step.documents)} - {""}
            values["property_ids"] = sorted(filter(clients.apaleo.covers, property_ids))

        remaining = step.left
        if step.type == BOOKING:
            remaining += reservation_count or 0
        is_progress = has_sent or step.cursor is not None
        run_slice.checkpoint(len(step.documents), remaining, is_progress, **values)

    steps = listing.steps(clients.apaleo, cursor, reservation_count or 0)
    if not submit_steps(clients, run, steps, note_step, run_slice.should_end):
        return False
    run_slice.checkpoint(0, 0, cursor=asdict(Cursor(listed_all=True)))
    return True


def submit_due_objects(run_slice: RunSlice, cursor: Cursor) -> bool:
    """Missed bookings, retries and fresh edits. Returns False if the slice ended first."""
    clients = run_slice.clients
    # What fails during this pass falls due later, and must not keep the pass going.
    due_by = timezone.now()
    objects = ApaleoObject.objects.filter(connection=clients.connection)
    due = objects.unsettled().filter(due_at__lte=due_by)

    while due_count := due.count():
        keys = take_due(clients, OBJECTS_PER_ROUND, due_by)
        submission = submit_taken(clients, keys, run_slice.run)
        read_count = len(submission.prepared.reads)
        # After a wait, these are objects that were counted before.
        newly_done = 0 if cursor.waits else read_count
        run_slice.checkpoint(newly_done, due_count - read_count)
        if run_slice.should_end():
            return False
    return True


def postpone_for_fresh_edits(run_slice: RunSlice, cursor: Cursor) -> bool:
    """Returns whether it has put the run off. What it leaves due, the deliveries' task takes."""
    objects = ApaleoObject.objects.filter(connection=run_slice.clients.connection)
    awaited = objects.unsettled().filter(attempts=0, due_at__lte=timezone.now() + SHORT_WAIT)
    if cursor.waits:
        # Not those edited since the first wait, or a busy hotel would keep the run open.
        awaited = awaited.filter(pk__in=cursor.awaited)

    pks = list(awaited.values_list("pk", flat=True)[:MOST_AWAITED])
    if not pks or cursor.waits >= MOST_WAITS:
        return False
    next_cursor = Cursor(listed_all=True, awaited=pks, waits=cursor.waits + 1)
    run_slice.checkpoint(0, 0, cursor=asdict(next_cursor), waits_until=timezone.now() + SHORT_WAIT)
    return True
