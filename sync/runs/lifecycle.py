"""Starting, advancing, cancelling and ending runs, for the commands, the API and the console."""

import logging
from collections.abc import Callable
from typing import Any

from django import db
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Stopped, Unavailable, WrongTenant
from connections.clients.retry import RetryPolicy
from connections.leases import Lease, lease
from connections.models import Connection
from sync import owing
from sync.models import Run
from sync.runs import points
from sync.runs.refresh import refresh
from sync.runs.slices import RunSlice
from sync.runs.walk import walk

log = logging.getLogger(__name__)

RETRY_FOR = 60
CANCELLED = "Cancelled"
INHERITED = ["cursor", "property_ids", "began_at", "began_at_apaleo", "done", "total"]


class WalkInProgress(Exception):
    def __init__(self, run: Run) -> None:
        self.run = run
        super().__init__(f"A {run} is in progress, as run {run.id}.")


def start(connection: Connection, kind: str, by: str, why: str = "") -> Run:
    """Put a run on its row for any process to take. An open refresh serves for a new one."""
    while True:
        try:
            with transaction.atomic():
                inherited = cut_off_walk(connection) if kind == Run.Kind.FULL else {}
                run = Run.objects.create(
                    connection=connection, kind=kind, started_by=by, why=why, **inherited
                )
        except db.IntegrityError:
            rival = Run.objects.filter(connection=connection).rivals_of(kind).first()
            if rival and kind == Run.Kind.REFRESH:
                return rival
            if rival:
                raise WalkInProgress(rival) from None
            connection.refresh_from_db()
        else:
            log.info("%s: %s started by %s", connection, run.get_kind_display(), by)
            return run


def cut_off_walk(connection: Connection) -> dict[str, Any]:
    """Where the last full sync stood, if an outage ended it and nothing became owed since."""
    last = Run.objects.filter(connection=connection).walks().order_by("started_at").last()
    if not (last and last.kind == Run.Kind.FULL and last.cursor and last.began_at):
        return {}
    owed_since = connection.full_sync_owed_at and connection.full_sync_owed_at > last.began_at
    if owed_since or owing.older(last.began_at, settings.RESYNC_AFTER_GAP):
        return {}
    return {name: getattr(last, name) for name in INHERITED}


def advance(
    run: Run,
    should_end: Callable[[], bool] = lambda: False,
    show: Callable[[Run], None] = lambda run: None,
) -> bool:
    """Work on the run until it ends or `should_end`. False if it is not free to take."""
    connection = Connection.objects.get(name=run.connection_id)
    if connection.tenant.outdates(connection.config):
        return False
    with lease(run.row.open()) as held:
        if held is None:
            return False
        run.refresh_from_db()
        connection.refresh_from_db()
        retry = RetryPolicy(for_faults=RETRY_FOR, stop=held.ended)
        try:
            if run.kind == Run.Kind.REFRESH:
                clients = Clients.unchecked(connection, retry)
                finished = refresh(RunSlice(run, clients, held, should_end, show))
            else:
                clients = Clients.open(connection, retry, recheck=True)
                finished = walk(RunSlice(run, clients, held, should_end, show))
            if finished:
                complete(connection, run, held)
        except Stopped:
            pass
        except (db.OperationalError, db.InterfaceError):
            # The run stays open, and goes on when the database is back.
            raise
        except Exception as error:
            failure = connection.report(f"the {run.get_kind_display()} failed", error)
            fail(run, held.row, failure.reason, keep_cursor=isinstance(error, Unavailable))
            if isinstance(error, WrongTenant):
                # The stop shows for as long as it lasts, and no longer.
                connection.store(last_walk_error="", last_refresh_error="")
    return True


def cancel(run: Run, by: str) -> None:
    if fail(run, run.row, f"{CANCELLED} by {by}"):
        log.info("%s: %s cancelled by %s", run.connection_id, run.get_kind_display(), by)
    run.refresh_from_db()


@transaction.atomic
def fail(run: Run, row: QuerySet[Run], reason: str, keep_cursor: bool = False) -> bool:
    """Taking the lease away stops whichever process is at work on the run."""
    now = timezone.now()
    ended = row.filter(finished_at=None).update(
        finished_at=now,
        outcome=Run.Outcome.FAILED,
        last_error=reason,
        lease_token=None,
        **({} if keep_cursor else {"cursor": None}),
    )
    row_of_connection = Connection.objects.filter(name=run.connection_id)
    if ended and run.kind == Run.Kind.REFRESH:
        row_of_connection.update(last_refresh_error=reason)
    elif ended:
        held_back = {"full_sync_held_back": True} if run.kind == Run.Kind.FULL else {}
        row_of_connection.update(last_walk_ended_at=now, last_walk_error=reason, **held_back)
    return bool(ended)


@transaction.atomic
def complete(connection: Connection, run: Run, held: Lease) -> None:
    run.refresh_from_db()
    now = timezone.now()
    shortfall = shortfall_of(connection, run)
    held.update(
        finished_at=now,
        outcome=Run.Outcome.FAILED if shortfall else Run.Outcome.SUCCEEDED,
        last_error=shortfall,
        cursor=None,
        total=run.done,
    )
    if run.kind == Run.Kind.REFRESH:
        connection.store(last_refresh_at=now, last_refresh_error=shortfall)
    else:
        points.move(connection, run)
        connection.store(last_activity_at=now, last_walk_ended_at=now, last_walk_error="")
    if run.kind == Run.Kind.FULL:
        owing.clear(connection, run)
        connection.store(last_full_sync_at=now, full_sync_held_back=False)
        connection.tenant.store(may_adopt=False)
    elif run.kind == Run.Kind.RECONCILE:
        streak = connection.unannounced_streak + 1 if run.unannounced else 0
        connection.store(last_reconcile_at=now, unannounced_streak=streak)
    log.info(
        "%s: %s ended: %d read, %d versions submitted, %d errors",
        *(connection, run.get_kind_display(), run.done, run.versions_submitted, run.errors),
    )


def shortfall_of(connection: Connection, run: Run) -> str:
    """Why a run that reached its end did not succeed; empty if it did."""
    if run.kind == Run.Kind.REFRESH:
        return f"Guest ids that the engine does not know: {run.errors}" if run.errors else ""
    if connection.unknown_property_ids:
        return f"The account has no property {', '.join(connection.unknown_property_ids)}"
    return f"Refused records or failed reads, to be retried: {run.errors}" if run.errors else ""
