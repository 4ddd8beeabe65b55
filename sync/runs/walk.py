"""A full sync or a reconciliation: list, submit page by page, then serve what is due."""

from dataclasses import asdict
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.utils import timezone

from connections import subscriptions
from sync import owing
from sync.mapping import documents
from sync.mapping.versions import BOOKING
from sync.models import ApaleoObject, Run
from sync.runs import listing, points
from sync.runs.listing import Cursor, Step
from sync.runs.pipeline import submit_steps
from sync.runs.rebuild import make_ready
from sync.runs.slices import RunSlice
from sync.submit.path import fetch_and_submit, take_due

SOON = timedelta(seconds=4)
# Enough for a version that is dated up to a minute ahead.
MOST_WAITS = 25


def walk(run_slice: RunSlice) -> bool:
    """True once the walk is complete; False if the shift ended first."""
    run, clients = run_slice.run, run_slice.clients
    if not make_ready(clients, run_slice.should_end, thorough=True):
        return False
    reservation_count = begin(run_slice)
    steps = listing.steps(clients.apaleo, Cursor(**run.cursor or {}))
    recorded = partial(checkpoint, run_slice, reservation_count)
    if not submit_steps(clients, run, steps, recorded, run_slice.should_end):
        return False
    run_slice.checkpoint(0, 0, cursor=asdict(Cursor(listed_all=True)))
    return serve_due(run_slice)


def begin(run_slice: RunSlice) -> int:
    """Runs at the start of every shift. Gives the number of reservations in all."""
    run, clients, connection = run_slice.run, run_slice.clients, run_slice.clients.connection
    if run.kind == Run.Kind.RECONCILE and run.cursor is None and settings.PUBLIC_URL:
        subscriptions.confirm(connection)
    owing.note_age(connection, run)
    if reason := owing.note_properties(connection):
        run_slice.store(kind=Run.Kind.FULL, why=reason, cursor=None, done=0)
    threshold = clients.engine.matching().review_threshold
    if threshold != connection.tenant.review_threshold:
        connection.tenant.store(review_threshold=threshold, reviews_since=None)
    if run.cursor is not None:
        # What the last process had claimed need not wait out its term.
        unfinished = ApaleoObject.objects.filter(connection=connection, attempts=0)
        unfinished.filter(due_at__gt=timezone.now() + SOON).update(due_at=timezone.now() + SOON)
        return clients.apaleo.first_reservation().count
    left_out = connection.left_out_property_ids
    property_ids = points.properties(clients)
    if gone_live := [one for one in left_out if one in property_ids]:
        reason = f"{', '.join(gone_live)} is no longer left out"
        connection.owe_full_sync(reason)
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


def checkpoint(run_slice: RunSlice, reservation_count: int, step: Step) -> None:
    run, seen = run_slice.run, len(step.documents)
    cursor = asdict(step.cursor) if step.cursor else run.cursor
    if step.type == BOOKING:
        left = step.left + reservation_count
        run_slice.checkpoint(seen, left, cursor=cursor, bookings_seen=run.bookings_seen + seen)
        return
    # A client that may not list the properties learns of them here.
    named = {*run.property_ids, *filter(None, map(documents.property_id, step.documents))}
    apaleo = run_slice.clients.apaleo
    run_slice.checkpoint(
        seen,
        step.left,
        cursor=cursor,
        reservations_seen=run.reservations_seen + seen,
        property_ids=list(apaleo.config.apaleo_property_ids)
        or sorted(filter(apaleo.covers, named)),
    )


def serve_due(run_slice: RunSlice) -> bool:
    """Missed bookings, retries and deferred versions. What stays due is left to the workers."""
    clients = run_slice.clients
    rows = ApaleoObject.objects.filter(connection=clients.connection)
    awaited = None
    for _ in range(MOST_WAITS):
        # What fails during this pass falls due later, and must not keep the pass going.
        until = timezone.now()
        while keys := take_due(clients.connection, 100, until):
            fetch_and_submit(clients, keys, run_slice.run)
            run_slice.checkpoint(
                0 if awaited else len(keys), rows.filter(due_at__lte=until).count()
            )
            if run_slice.should_end():
                return False
        soon = set(rows.filter(attempts=0, due_at__lte=timezone.now() + SOON).as_keys())
        # Not those that come later, or a busy hotel would hold the run open.
        awaited = soon if awaited is None else awaited & soon
        if not awaited:
            break
        clients.apaleo.retry.wait(3)
    return True
