"""A full sync or a reconciliation: list, submit page by page, then serve what is due."""

from dataclasses import asdict
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.utils import timezone

from connections import subscriptions
from sync import listing, mapping, owing, points, tenant
from sync.listing import Cursor, Step
from sync.models import ApaleoObject, Run
from sync.pipeline import submit_steps
from sync.shift import Shift
from sync.submitting import fetch_and_submit, take_due
from sync.versions import BOOKING

SOON = timedelta(seconds=4)
# Enough for a version that is dated up to a minute ahead.
MOST_WAITS = 25


def walk(shift: Shift) -> bool:
    """True once the walk is complete; False if the shift ended first."""
    run, link = shift.run, shift.link
    reservation_count = begin(shift)
    steps = listing.steps(link.apaleo, Cursor(**run.cursor or {}))
    recorded = partial(checkpoint, shift, reservation_count)
    if not submit_steps(link, run, steps, recorded, shift.should_end):
        return False
    shift.checkpoint(0, 0, cursor=asdict(Cursor(listed_all=True)))
    return serve_due(shift)


def begin(shift: Shift) -> int:
    """Runs at the start of every shift. Gives the number of reservations in all."""
    run, link, connection = shift.run, shift.link, shift.link.connection
    if run.kind == Run.Kind.RECONCILE and run.cursor is None and settings.PUBLIC_URL:
        subscriptions.confirm(connection)
    owing.note_age(connection, run)
    for check in (
        partial(tenant.drop_state_if_void, link),
        partial(owing.note_properties, connection),
    ):
        if reason := check():
            shift.store(kind=Run.Kind.FULL, why=reason, cursor=None, done=0)
    if run.kind == Run.Kind.FULL:
        link.engine.register_source_system()
    if run.cursor is not None:
        # What the last process had claimed need not wait out its term.
        unfinished = ApaleoObject.objects.filter(connection=connection, attempts=0)
        unfinished.filter(due_at__gt=timezone.now() + SOON).update(due_at=timezone.now() + SOON)
        return link.apaleo.first_reservation().count
    property_ids = points.properties(link)
    first = link.apaleo.first_reservation()
    if run.kind == Run.Kind.FULL:
        cursor = Cursor(booking_page=1)
    else:
        cursor = Cursor(since=points.reconcile_since(connection, property_ids))
    shift.store(
        cursor=asdict(cursor),
        property_ids=property_ids,
        began_at=first.asked.ours,
        began_at_apaleo=first.asked.theirs,
    )
    return first.count


def checkpoint(shift: Shift, reservation_count: int, step: Step) -> None:
    run, seen = shift.run, len(step.documents)
    cursor = asdict(step.cursor) if step.cursor else run.cursor
    if step.type == BOOKING:
        left = step.left + reservation_count
        shift.checkpoint(seen, left, cursor=cursor, bookings_seen=run.bookings_seen + seen)
        return
    # A client that may not list the properties learns of them here.
    named = {*run.property_ids, *filter(None, map(mapping.property_id, step.documents))}
    shift.checkpoint(
        seen,
        step.left,
        cursor=cursor,
        reservations_seen=run.reservations_seen + seen,
        property_ids=list(shift.link.apaleo.config.apaleo_property_ids) or sorted(named),
    )


def serve_due(shift: Shift) -> bool:
    """Missed bookings, retries and deferred versions. What stays due is left to the workers."""
    link = shift.link
    rows = ApaleoObject.objects.filter(connection=link.connection)
    awaited = None
    for _ in range(MOST_WAITS):
        # What fails during this pass falls due later, and must not keep the pass going.
        until = timezone.now()
        while keys := take_due(link.connection, 100, until):
            fetch_and_submit(link, keys, shift.run)
            shift.checkpoint(0 if awaited else len(keys), rows.filter(due_at__lte=until).count())
            if shift.should_end():
                return False
        soon = set(rows.filter(attempts=0, due_at__lte=timezone.now() + SOON).as_keys())
        # Not those that come later, or a busy hotel would hold the run open.
        awaited = soon if awaited is None else awaited & soon
        if not awaited:
            break
        link.apaleo.patience.wait(3)
    return True
