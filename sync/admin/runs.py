"""The list of runs, and the page of one with its progress."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.text import capfirst

from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin
from connections.admin.changelist import column
from connections.admin.confirm import Confirmation
from connections.templatetags.console import admin_url, ago, badge, link
from sync.models import Run
from sync.runs import lifecycle


def run_badge(run: Run) -> str:
    if not run.finished_at:
        return badge("WAITING" if run.waits_for else "RUNNING")
    if run.cancelled_by:
        return badge("CANCELLED")
    if run.has_left_retries:
        return badge("WARNING", "Done, some to retry")
    return badge(run.outcome)


class ByKind(filters.ByCondition):
    title = parameter_name = "kind"
    conditions = {str(kind.label): Q(kind=kind) for kind in Run.Kind}


class ByState(filters.ByCondition):
    title = parameter_name = "state"
    conditions = {
        "running": Q(finished_at=None),
        "succeeded": Q(outcome=Run.Outcome.SUCCEEDED),
        "done, some to retry": Q(has_left_retries=True),
        "failed": Q(outcome=Run.Outcome.FAILED, cancelled_by="", has_left_retries=False),
        "cancelled": ~Q(cancelled_by=""),
    }


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    heading = "Runs"
    lead = (
        "A full sync reads everything in Apaleo, and a reconciliation reads recent changes. "
        "A refresh checks the stored guest ids with the engine. Newest first."
    )
    when_empty = "Nothing has run yet. Open a connection from the overview and start a full sync."
    list_display = ["status", "run", "of_connection", "started", "by", "progress", "errors"]
    list_filter = [filters.ByConnection, ByState, ByKind]
    ordering = ["-started_at"]
    list_select_related = ["connection"]
    buttons = ["cancel"]

    status = column("state", run_badge)
    started = column("started", lambda run: ago(run.started_at))
    by = column("by", lambda run: format_html("{}<small>{}</small>", run.started_by, run.why))

    def run(self, run: Run) -> str:
        name = link(admin_url(run), capfirst(run.get_kind_display()))
        return format_html("{}<small>{}</small>", name, run.last_error or run.waits_for)

    def progress(self, run: Run) -> str:
        objects_read = f"{run.done:,}"
        if run.total and run.total != run.done:
            objects_read += f" of {run.total:,}"
        return f"{objects_read} read, {run.versions_submitted:,} sent"

    def page(self, request: HttpRequest, run: Run) -> dict[str, Any]:
        return {"title": capfirst(str(run)), "run": run, "state": run_badge(run)}

    def cancel(self, request: HttpRequest, run: Run) -> HttpResponse | None:
        if run.finished_at:
            messages.info(request, "The run had already ended.")
            return None

        form = Confirmation(request)
        if not form.is_valid():
            effect = "What it has sent stays in the engine. The next run starts from the beginning."
            if run.kind == Run.Kind.FULL:
                effect += (
                    " What it has not reached may wait for the next full sync. If the connector "
                    "itself had requested this one, it starts again with the next reconciliation."
                )
            return form.ask(f"Cancel the {run}?", effect, "Cancel the run")

        lifecycle.cancel(run, request.user.get_username())
        self.record(request, run.connection_id, f"cancelled the {run.get_kind_display()}", run=run)
        messages.success(request, f"You cancelled the {run}.")
        return None
