"""Starting, advancing, cancelling and ending runs, for tasks, commands, the API and the console."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django import db
from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Cause, Paused, Stopped, Unavailable
from connections.clients.retry import RetryPolicy
from connections.config import configs
from connections.jobs import NOT_WAITING
from connections.leases import Lease, lease, unleased
from connections.models import Connection
from sync.erasure import left_in_engine
from sync.models import Run, SyncState
from sync.runs import points
from sync.runs.refresh import refresh
from sync.runs.slices import RunSlice
from sync.runs.sync_account import sync_account
from sync.tenant.check import require_may_work

log = logging.getLogger(__name__)


class RunInProgress(Exception):
    def __init__(self, run: Run) -> None:
        self.run = run
        super().__init__(f"A {run} is in progress, as run {run.id}.")


def start(connection: Connection, kind: str, by: str, why: str = "") -> Run:
    """Makes the run's row, for any process to take. An open refresh serves for a new one."""
    if connection.is_paused_now():
        raise Paused
    run: Run
    try:
        with transaction.atomic():
            run = Run.objects.create(connection=connection, kind=kind, started_by=by, why=why)
    except db.IntegrityError:
        rival: Run | None = Run.objects.filter(connection=connection).rivals_of(kind).first()
        if rival is None:
            # It has ended this very moment, unless the connection was purged, which raises.
            connection.refresh_from_db()
            return start(connection, kind, by, why)
        if kind == Run.Kind.REFRESH:
            return rival
        raise RunInProgress(rival) from None

    log.info("%s: %s started by %s", connection, run.get_kind_display(), by)
    return run


def advance(
    run: Run,
    should_end: Callable[[], bool] = lambda: False,
    show_progress: Callable[[Run], None] = lambda run: None,
    within: float = math.inf,
) -> bool:
    """Works on the run until it ends, has to wait, or `should_end`.

    Returns False if another process has it, or if this one cannot work on it now.
    """
    connection = Connection.objects.select_related("tenant").get(name=run.connection_id)

    def has_to_end() -> bool:
        return should_end() or connection.is_paused_now()

    try:
        require_may_work(connection)
        with lease(run.row) as held_lease:
            if not held_lease or not run.row.due().exists():
                return False
            run.refresh_from_db()
            work_one_slice(connection, run, held_lease, has_to_end, show_progress, within)
    except Stopped:
        return False
    return True


def work_one_slice(
    connection: Connection,
    run: Run,
    held_lease: Lease,
    should_end: Callable[[], bool],
    show_progress: Callable[[Run], None],
    within: float,
) -> None:
    began = timezone.now()
    try:
        clients = clients_for(connection, run, RetryPolicy.within(within))
        run_slice = RunSlice(run, clients, held_lease, should_end, show_progress)
        work = refresh if run.kind == Run.Kind.REFRESH else sync_account
        if work(run_slice):
            complete(connection, run, held_lease)
    except (Stopped, db.OperationalError, db.InterfaceError):
        # The run stays as it is, for whoever can work on it.
        raise
    except Unavailable as error:
        if run.wait_after(error, held_lease, max(began, run.progressed_at or began)):
            connection.report(f"the {run.get_kind_display()} waits", error)
    except Exception as error:
        failure = connection.report(f"the {run.get_kind_display()} failed", error)
        with transaction.atomic():
            held_lease.update(**values_at_end(failure.reason))
            state = SyncState.lock(run.connection_id)
            if run.kind == Run.Kind.REFRESH:
                state.store(last_refresh_error=failure.reason, last_refresh_cause=failure.cause)
            else:
                state.note_failed(run, failure)


def clients_for(connection: Connection, run: Run, retry: RetryPolicy) -> Clients:
    if run.kind == Run.Kind.REFRESH:
        clients = Clients.unchecked(connection, retry)
    else:
        clients = Clients.open(connection, retry, recheck=run.began_at is None)

    # Runs on one engine divide its capacity for reads among them.
    others_at_work = Run.objects.open().exclude(unleased()).exclude(pk=run.pk)
    others_on_its_engine = 0
    for name in others_at_work.values_list("connection", flat=True):
        config = configs().get(name)
        if config and config.engine_base_url == clients.config.engine_base_url:
            others_on_its_engine += 1
    share = max(clients.engine.parallel_reads // (others_on_its_engine + 1), 1)
    return replace(clients, engine=replace(clients.engine, parallel_reads=share))


def values_at_end(error: str) -> dict[str, Any]:
    """The lease goes too, so whichever process is at work on the run stops."""
    return NOT_WAITING | {
        "finished_at": timezone.now(),
        "outcome": Run.Outcome.FAILED if error else Run.Outcome.SUCCEEDED,
        "last_error": error,
        "cursor": None,
        "lease_token": None,
        "queued_at": None,
    }


def cancel(run: Run, by: str) -> None:
    with transaction.atomic():
        was_open = run.row.open().update(**values_at_end(f"Cancelled by {by}"), cancelled_by=by)
        if was_open:
            log.info("%s: %s cancelled by %s", run.connection_id, run.get_kind_display(), by)
        if was_open and run.kind != Run.Kind.REFRESH:
            SyncState.lock(run.connection_id).note_cancelled(run)
    run.refresh_from_db()


@transaction.atomic
def complete(connection: Connection, run: Run, held_lease: Lease) -> None:
    run.refresh_from_db()
    if run.kind == Run.Kind.FULL:
        connection.tenant.store(may_adopt=False)
        left_in_engine.follow_leads(connection)

    # A run that has reached its end may still not have succeeded.
    error = ""
    has_left_retries = False
    if run.kind == Run.Kind.REFRESH:
        if run.errors:
            error = f"Guest ids that the engine does not know or failed to give: {run.errors}"
    elif connection.unknown_property_ids:
        error = f"The account has no property {', '.join(connection.unknown_property_ids)}"
    elif run.errors:
        error = "Some people could not be sent, and will be tried again"
        has_left_retries = True
    held_lease.update(**values_at_end(error), total=run.done, has_left_retries=has_left_retries)

    state = SyncState.lock(connection.name)
    if run.kind == Run.Kind.REFRESH:
        state.store(
            last_refresh_at=timezone.now(),
            last_refresh_error=error,
            last_refresh_cause=Cause.UNKNOWN_GUESTS,
        )
    else:
        points.move(connection, run)
        state.note_completed(run)

    counts = f"{run.done} read, {run.versions_submitted} versions submitted, {run.errors} errors"
    log.info("%s: %s ended: %s", connection, run.get_kind_display(), counts)
