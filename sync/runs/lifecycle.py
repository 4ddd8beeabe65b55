"""Starting, advancing, cancelling and ending runs, for tasks, commands, the API and the console."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django import db
from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Paused, Stopped, Unavailable, WrongTenant
from connections.clients.retry import RetryPolicy
from connections.config import configs
from connections.jobs import NOT_WAITING
from connections.leases import Lease, lease, unleased
from connections.models import Connection
from sync.models import Run, SyncState
from sync.runs import points
from sync.runs.refresh import refresh
from sync.runs.slices import RunSlice
from sync.runs.walk import walk

log = logging.getLogger(__name__)


class RunInProgress(Exception):
    def __init__(self, run: Run) -> None:
        self.run = run
        super().__init__(f"A {run} is in progress, as run {run.id}.")


def start(connection: Connection, kind: str, by: str, why: str = "") -> Run:
    """Put a run on its row for any process to take. An open refresh serves for a new one."""
    if connection.is_paused_now():
        raise Paused
    while True:
        try:
            with transaction.atomic():
                run: Run = Run.objects.create(
                    connection=connection, kind=kind, started_by=by, why=why
                )
        except db.IntegrityError:
            rival: Run | None = Run.objects.filter(connection=connection).rivals_of(kind).first()
            if rival and kind == Run.Kind.REFRESH:
                return rival
            if rival:
                raise RunInProgress(rival) from None
            connection.refresh_from_db()
        else:
            log.info("%s: %s started by %s", connection, run.get_kind_display(), by)
            return run


def advance(
    run: Run,
    should_end: Callable[[], bool] = lambda: False,
    show: Callable[[Run], None] = lambda run: None,
    within: float = math.inf,
) -> bool:
    """Work on the run until it ends, has to wait, or `should_end`. False if it is not to be had."""
    connection = Connection.objects.select_related("tenant").get(name=run.connection_id)
    if connection.paused_at or connection.tenant.outdates(connection.config):
        return False

    def has_to_end() -> bool:
        return should_end() or connection.is_paused_now()

    with lease(run.row) as taken, suppress(Stopped):
        if not (taken and run.row.due().exists()):
            return False
        run.refresh_from_db()
        retry = RetryPolicy.within(within)
        try:
            if run.kind == Run.Kind.REFRESH:
                work, clients = refresh, Clients.unchecked(connection, retry)
            else:
                work, clients = walk, Clients.open(connection, retry, recheck=not run.began_at)
            clients = clients.sharing_engine(others_on_its_engine(run))
            if work(RunSlice(run, clients, taken, has_to_end, show)):
                complete(connection, run, taken)
        except (Stopped, db.OperationalError, db.InterfaceError):
            # The run stays as it is, for whoever can work on it.
            raise
        except Unavailable as error:
            if run.wait_out(error, taken):
                connection.report(f"the {run.get_kind_display()} waits", error)
        except Exception as error:
            failure = connection.report(f"the {run.get_kind_display()} failed", error)
            # A stop shows in health by itself, for as long as it lasts and no longer.
            fail(run, taken, failure.reason, is_lasting=not isinstance(error, WrongTenant))
    return True


def others_on_its_engine(run: Run) -> int:
    at_work = Run.objects.open().exclude(unleased()).exclude(pk=run.pk)
    others = filter(None, map(configs().get, at_work.values_list("connection", flat=True)))
    ours = configs()[run.connection_id].engine_base_url
    return sum(config.engine_base_url == ours for config in others)


def ending(error: str) -> dict[str, Any]:
    """Without its lease, whichever process is at work on the run stops."""
    outcome = Run.Outcome.FAILED if error else Run.Outcome.SUCCEEDED
    cleared = NOT_WAITING | {"cursor": None, "lease_token": None, "queued_at": None}
    return cleared | {"finished_at": timezone.now(), "outcome": outcome, "last_error": error}


def cancel(run: Run, by: str) -> None:
    with transaction.atomic():
        if run.row.open().update(**ending(f"Cancelled by {by}"), cancelled_by=by):
            log.info("%s: %s cancelled by %s", run.connection_id, run.get_kind_display(), by)
            if run.kind != Run.Kind.REFRESH:
                SyncState.lock(run.connection_id).note_cancelled(run)
    run.refresh_from_db()


@transaction.atomic
def fail(run: Run, taken: Lease, reason: str, is_lasting: bool) -> None:
    taken.update(**ending(reason))
    state, shown = SyncState.lock(run.connection_id), reason if is_lasting else ""
    if run.kind == Run.Kind.REFRESH:
        state.store(last_refresh_error=shown)
    else:
        state.note_failed(run, shown)


@transaction.atomic
def complete(connection: Connection, run: Run, taken: Lease) -> None:
    run.refresh_from_db()
    if run.kind == Run.Kind.FULL:
        connection.tenant.store(may_adopt=False)
    shortfall = shortfall_of(connection, run)
    taken.update(**ending(shortfall), total=run.done)
    state = SyncState.lock(connection.name)
    if run.kind == Run.Kind.REFRESH:
        state.store(last_refresh_at=timezone.now(), last_refresh_error=shortfall)
    else:
        points.move(connection, run)
        state.note_completed(run)
    log.info(
        "%s: %s ended: %d read, %d versions submitted, %d errors",
        *(connection, run.get_kind_display(), run.done, run.versions_submitted, run.errors),
    )


def shortfall_of(connection: Connection, run: Run) -> str:
    """Why a run that reached its end did not succeed; empty if it did."""
    if run.kind == Run.Kind.REFRESH:
        unknown = f"Guest ids that the engine does not know or failed to give: {run.errors}"
        return unknown if run.errors else ""
    if connection.unknown_property_ids:
        return f"The account has no property {', '.join(connection.unknown_property_ids)}"
    return f"Refused records or failed reads, to be retried: {run.errors}" if run.errors else ""
