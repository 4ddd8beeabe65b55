"""What `full_sync`, `reconcile` and `refresh` share: one run, in this process if it is free."""

import time
from typing import Any

from connections import activity
from connections.activity import BY_COMMAND
from connections.clients.errors import Stopped
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.management.progress import Show, progress
from sync.models import ApaleoObject, HeldGuestId, Run
from sync.runs import lifecycle
from sync.tenant.check import require_may_work

# Seconds. A longer outage is too long for an operator to wait.
GIVE_UP_AFTER = 60
STAYS_OPEN = "Run the command again to continue the {}, or leave that to `serve`"


class RunCommand(ConnectionsCommand):
    kind: Run.Kind

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        require_may_work(connection)
        run = self.open_run(connection)
        activity.record(connection.name, BY_COMMAND, f"asked for a {self.kind.label}", run=run)
        self.see_through(run)
        self.stdout.write(summary(run))
        return run.outcome == Run.Outcome.SUCCEEDED or run.has_left_retries

    def open_run(self, connection: Connection) -> Run:
        while True:
            try:
                return lifecycle.start(connection, self.kind, BY_COMMAND)
            except lifecycle.RunInProgress as busy:
                if busy.run.kind == self.kind:
                    self.stdout.write(f"{connection}: continuing the unfinished {self.kind.label}.")
                    return busy.run
                self.stdout.write(
                    f"{connection}: an unfinished {busy.run.get_kind_display()} runs first."
                )
                self.see_through(busy.run)
                connection.refresh_from_db()

    def see_through(self, run: Run) -> None:
        try:
            with progress(f"{run.connection_id}: {run.get_kind_display()}") as show:
                work_until_finished(run, show)
        except KeyboardInterrupt:
            self.stderr.write(f"Stopped. {STAYS_OPEN.format(run)}.")
            raise


def work_until_finished(run: Run, show: Show) -> None:
    """While the run waits or another process has it, this watches, and takes it when it is free."""
    last_without_fault = time.monotonic()

    def show_run(run: Run) -> None:
        nonlocal last_without_fault
        if run.wait_kind in ("", Run.Wait.THROTTLED):
            last_without_fault = time.monotonic()
        show(run.done, run.total, run.speed)

    while not run.finished_at:
        show_run(run)
        if time.monotonic() - last_without_fault > GIVE_UP_AFTER:
            raise Stopped(f"{run.wait_reason}. {STAYS_OPEN.format(run)}")

        has_worked = not run.is_waiting and lifecycle.advance(run, show_progress=show_run)
        if not has_worked:
            require_may_work(Connection.objects.get(name=run.connection_id))
            time.sleep(0.25)
        run.refresh_from_db()


def summary(run: Run) -> str:
    assert run.finished_at is not None
    took = (run.finished_at - run.started_at).total_seconds()
    outcome = "done, with some to retry," if run.has_left_retries else run.outcome.lower()
    head = f"{run.connection_id}: {run.get_kind_display()} {outcome} after {took:.1f} s"
    lines = [f"{head}. {run.last_error}".strip()]

    if run.kind == Run.Kind.REFRESH:
        splits = HeldGuestId.objects.filter(connection=run.connection_id).awaiting_person()
        figures = {
            "guest ids checked": run.done,
            "splits for you to decide, under Splits in the console": splits.count(),
            "errors": run.errors,
        }
    else:
        figures = sync_figures(run)
    for name, number in figures.items():
        lines.append(f"  {number:>9,}  {name}")
    if run.errors or run.outcome == Run.Outcome.FAILED:
        lines.append(f"{run.connection_id}: run `status` to see what to do next.")
    return "\n".join(lines)


def sync_figures(run: Run) -> dict[str, int]:
    """The indented ones are about the records."""
    objects = ApaleoObject.objects.filter(connection=run.connection_id)
    return {
        "reservations read": run.reservations_seen,
        "bookings read": run.bookings_seen,
        "reservations and bookings sent, as new or changed": run.versions_submitted,
        "records sent, one for each person on them": run.records_submitted,
        "  made a new guest": run.guests_created,
        "  joined a known guest": run.guests_attached,
        "  merged several guests into one": run.guests_merged,
        "  had flawed data, or nothing to match on": run.flagged_for_review,
        "records that the engine had already": run.duplicates,
        "emails, phones and id documents withheld from matching": run.contacts_withheld,
        "possible matches to review in the engine": run.reviews_queued,
        "reservations and bookings with nobody on them": objects.without_people().count(),
        "errors": run.errors,
    }
