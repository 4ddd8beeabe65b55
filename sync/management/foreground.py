"""What `full_sync`, `reconcile` and `refresh` share: one run, in this process if it is free."""

import time
from typing import Any

from connections import activity
from connections.access import Clients
from connections.activity import BY_COMMAND
from connections.clients.errors import Paused, Stopped
from connections.clients.retry import PATIENTLY
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.management.progress import progress
from sync.models import ApaleoObject, HeldGuestId, Run, TenantState
from sync.runs import lifecycle
from sync.tenant.check import check_tenant

GIVE_UP_AFTER = 60
STAYS_OPEN = "The same command, or `serve`, goes on with the {}"


class RunCommand(ConnectionsCommand):
    kind: Run.Kind

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        # Before any run, so that a shell with the wrong variables leaves those of `serve` alone.
        is_bound = connection.tenant.is_bound_to(connection.config)
        if not is_bound and HeldGuestId.objects.filter(connection=connection).exists():
            check_tenant(Clients.unchecked(connection, PATIENTLY))
        connection.tenant.require_current(connection.config)
        run = self.open_run(connection)
        activity.record(connection.name, BY_COMMAND, f"asked for a {self.kind.label}")
        self.see_through(run)
        self.stdout.write(summary(run))
        return run.outcome == Run.Outcome.SUCCEEDED

    def open_run(self, connection: Connection) -> Run:
        while True:
            try:
                return lifecycle.start(connection, self.kind, BY_COMMAND)
            except lifecycle.RunInProgress as busy:
                if busy.run.kind == self.kind:
                    self.stdout.write(f"{connection}: going on with the open {self.kind.label}.")
                    return busy.run
                self.stdout.write(
                    f"{connection}: the open {busy.run.get_kind_display()} goes first."
                )
                self.see_through(busy.run)
                connection.refresh_from_db()

    def see_through(self, run: Run) -> None:
        """While the run waits or another process has it, watch it, and take it when it is free."""
        last_well = time.monotonic()
        try:
            with progress(f"{run.connection_id}: {run.get_kind_display()}") as show:

                def show_run(run: Run) -> None:
                    nonlocal last_well
                    if run.wait_kind in ("", Run.Wait.THROTTLED):
                        last_well = time.monotonic()
                    show(run.done, run.total, run.speed)

                while not run.finished_at:
                    show_run(run)
                    if time.monotonic() - last_well > GIVE_UP_AFTER:
                        raise Stopped(f"{run.wait_reason}. {STAYS_OPEN.format(run)}")
                    if not (run.row.due().exists() and lifecycle.advance(run, show=show_run)):
                        state = TenantState.objects.get(connection=run.connection_id)
                        state.require_current(state.connection.config)
                        if state.connection.paused_at:
                            raise Paused
                        time.sleep(0.25)
                    run.refresh_from_db()
        except KeyboardInterrupt:
            self.stderr.write(f"Stopped. {STAYS_OPEN.format(run)}.")
            raise


def summary(run: Run) -> str:
    assert run.finished_at is not None
    took = (run.finished_at - run.started_at).total_seconds()
    if run.kind == Run.Kind.REFRESH:
        splits = HeldGuestId.objects.filter(connection=run.connection_id).awaiting_person().count()
        figures = {"guest ids read": run.done, "awaiting a person": splits, "errors": run.errors}
    else:
        figures = {
            "reservations read": run.reservations_seen,
            "bookings listed": run.bookings_seen,
            "versions submitted": run.versions_submitted,
            "records submitted": run.records_submitted,
            "made a new guest": run.guests_created,
            "joined a known guest": run.guests_attached,
            "merged guests": run.guests_merged,
            "were duplicates": run.duplicates,
            "had flawed data or no identifier": run.flagged_for_review,
            "contacts withheld": run.contacts_withheld,
            "reviews queued": run.reviews_queued,
            "objects with nobody on them": (
                ApaleoObject.objects.filter(connection=run.connection_id).without_people().count()
            ),
            "errors": run.errors,
        }
    head = f"{run.connection_id}: {run.get_kind_display()} {run.outcome.lower()} after {took:.1f} s"
    rows = [f"  {number:>9,}  {name}" for name, number in figures.items()]
    return "\n".join([f"{head}. {run.last_error}".strip(), *rows])
