"""The list of runs, and the page of one with its progress."""

from uuid import UUID

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from guestgraph_apaleo.console import display, filters
from guestgraph_apaleo.console.actions import Confirmation, record, standing
from guestgraph_apaleo.console.lists import Rows
from sync.models import Run
from sync.runs import lifecycle


class ByKind(filters.ByCondition):
    title = parameter_name = "kind"
    conditions = {str(kind.label): Q(kind=kind) for kind in Run.Kind}


class ByState(filters.ByCondition):
    title = parameter_name = "state"
    conditions = {"running": Q(finished_at=None)} | {o.lower(): Q(outcome=o) for o in Run.Outcome}


class Runs(Rows):
    heading = "Runs"
    lead = "Full syncs, reconciliations and refreshes, newest first."
    when_empty = "Nothing has run yet. Open a connection from the overview and start a full sync."
    list_display = ["status", "run", "of_connection", "started", "by", "progress", "errors"]
    list_filter = [filters.ByConnection, ByState, ByKind]
    ordering = ["-started_at"]

    @admin.display(description="state")
    def status(self, run: Run) -> str:
        return display.run_state(run)

    def run(self, run: Run) -> str:
        return display.link(reverse("admin:run", args=[run.id]), capfirst(run.get_kind_display()))

    def started(self, run: Run) -> str:
        return display.ago(run.started_at)

    def by(self, run: Run) -> str:
        return format_html("{}<small>{}</small>", run.started_by, run.why)

    def progress(self, run: Run) -> str:
        total = f" of {run.total:,}" if run.total and run.total != run.done else ""
        return f"{run.done:,}{total} read, {run.versions_submitted:,} submitted"


def page(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    rights = standing(request, run.connection_id)
    if request.method != "POST":
        context = {"title": capfirst(str(run)), "run": run, **rights}
        return TemplateResponse(request, "console/run.html", context)
    if not rights["may_act"]:
        raise PermissionDenied
    return cancel(request, run)


def cancel(request: HttpRequest, run: Run) -> HttpResponse:
    form = Confirmation(request)
    if run.finished_at:
        messages.warning(request, "The run had already ended.")
    elif form.is_valid():
        lifecycle.cancel(run, request.user.get_username())
        record(request, run.connection_id, f"cancelled the {run.get_kind_display()} {run.id}")
        messages.success(request, f"The {run} is cancelled.")
    else:
        effect = (
            "What it has submitted stays in the engine. The next run starts from the beginning."
        )
        if run.kind == Run.Kind.FULL:
            effect += " A full sync that is owed takes the place of the next reconciliation."
        return form.ask(f"Cancel the {run}?", effect, "Cancel the run", request.path)
    return HttpResponseRedirect(request.path)
