"""The page of one connection, and its buttons."""

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from connections import subscriptions
from connections.models import Connection
from guestgraph_apaleo.console.actions import Confirmation, record, standing, telling_faults
from guestgraph_apaleo.console.chart import charts
from guestgraph_apaleo.monitoring.status import statuses
from sync.models import Run
from sync.runs import lifecycle

RECENT_RUNS = 10


class FullSync(Confirmation):
    why = forms.CharField(required=False, max_length=300, help_text="Optional; shown on the run.")


def page(request: HttpRequest, name: str) -> HttpResponse:
    connection = get_object_or_404(Connection.objects.select_related("subscription"), name=name)
    rights = standing(request, name)
    if request.method == "POST":
        if not rights["may_act"]:
            raise PermissionDenied
        return act(request, connection)
    status = next(iter(statuses([name])), None)
    context = {
        "title": name,
        "connection": connection,
        "status": status,
        "points": status.sync_points if status else connection.sync_points.all(),
        "chart": charts([name])[name],
        "runs": Run.objects.filter(connection=connection).order_by("-started_at")[:RECENT_RUNS],
    }
    return TemplateResponse(request, "console/connection.html", context | rights)


def act(request: HttpRequest, connection: Connection) -> HttpResponse:
    match request.POST.get("action"):
        case "full_sync":
            return full_sync(request, connection)
        case "reconcile":
            return start(request, connection, Run.Kind.RECONCILE)
        case "refresh":
            return start(request, connection, Run.Kind.REFRESH)
        case "remove":
            return remove(request, connection)
        case "restore":
            return restore(request, connection)
    raise BadRequest


def full_sync(request: HttpRequest, connection: Connection) -> HttpResponse:
    form = FullSync(request)
    if form.is_valid():
        return start(request, connection, Run.Kind.FULL, form.cleaned_data["why"])
    return form.ask(
        f"Start a full sync of {connection}?",
        "It reads every reservation and booking from Apaleo, and submits those whose people "
        "changed. Deliveries go on meanwhile; reconciliations wait for it.",
        "Start the full sync",
        request.path,
    )


def start(
    request: HttpRequest, connection: Connection, kind: Run.Kind, why: str = ""
) -> HttpResponse:
    try:
        run = lifecycle.start(
            connection, kind, request.user.get_username(), why or "asked in the console"
        )
    except lifecycle.WalkInProgress as busy:
        messages.warning(request, f"This {busy.run} is in progress. Wait for it, or cancel it.")
        return redirect("admin:run", busy.run.id)
    record(request, connection.name, f"asked for a {kind.label}", why)
    messages.success(request, f"The {run} is under way.")
    return redirect("admin:run", run.id)


def remove(request: HttpRequest, connection: Connection) -> HttpResponse:
    form = Confirmation(request)
    if not form.is_valid():
        return form.ask(
            f"Remove the subscription of {connection}?",
            "Apaleo stops posting changes, so they arrive only with runs. This holds until you "
            "restore it or the web server next starts. Restoring it brings a full sync.",
            "Remove the subscription",
            request.path,
        )
    record(request, connection.name, "asked to remove the subscription")
    with telling_faults(request, "The subscription was not removed."):
        subscriptions.remove(connection)
        messages.success(request, "The subscription is removed.")
    return HttpResponseRedirect(request.path)


def restore(request: HttpRequest, connection: Connection) -> HttpResponse:
    record(request, connection.name, "asked to restore the subscription")
    with telling_faults(request, "The subscription was not restored."):
        subscriptions.restore(connection)
        messages.success(request, "The subscription is active.")
    return HttpResponseRedirect(request.path)
