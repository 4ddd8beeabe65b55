"""The page of one connection, and its buttons."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from connections import subscriptions
from connections.admin.base import ReadOnlyAdmin, telling_faults, visible
from connections.admin.confirm import Confirmation
from connections.models import Connection
from connections.templatetags.console import admin_url
from guestgraph_apaleo.admin.chart import charts
from guestgraph_apaleo.monitoring.status import statuses
from sync.models import HeldGuestId, Run
from sync.runs import lifecycle
from sync.runs.refill import refill

RECENT_RUNS = 10


class FullSync(Confirmation):
    why = forms.CharField(required=False, max_length=300, help_text="Optional; shown on the run.")


class Refill(Confirmation):
    name = forms.CharField(label="Type the connection's name")

    def __init__(self, request: HttpRequest, connection: Connection) -> None:
        super().__init__(request)
        self.connection = connection

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.connection.name:
            raise forms.ValidationError("That is not its name.")
        return self.connection.name


@admin.register(Connection)
class ConnectionAdmin(ReadOnlyAdmin):
    # The overview is its list.
    views = ["change", "history"]
    ordering = ["name"]
    buttons = ["full_sync", "reconcile", "refresh", "remove", "restore", "refill"]
    object_history_template = "admin/history.html"

    def page(self, request: HttpRequest, connection: Connection) -> dict[str, Any]:
        status = next(iter(statuses([connection.name])), None)
        return {
            "title": connection.name,
            "connection": connection,
            "status": status,
            "stopped": status and connection.tenant.reason_to_stop(connection.config),
            "points": status.sync_points if status else connection.sync_points.all(),
            "chart": charts([connection.name])[connection.name],
            "runs": list(visible(request, Run).filter(connection=connection)[:RECENT_RUNS]),
        }

    def full_sync(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        form = FullSync(request)
        if form.is_valid():
            return self.start(request, connection, Run.Kind.FULL, form.cleaned_data["why"])
        return form.ask(
            f"Start a full sync of {connection}?",
            "It reads every reservation and booking from Apaleo, and submits those whose people "
            "changed. Deliveries go on meanwhile; reconciliations wait for it.",
            "Start the full sync",
        )

    def reconcile(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        return self.start(request, connection, Run.Kind.RECONCILE)

    def refresh(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        return self.start(request, connection, Run.Kind.REFRESH)

    def start(
        self, request: HttpRequest, connection: Connection, kind: Run.Kind, why: str = ""
    ) -> HttpResponse:
        by = request.user.get_username()
        try:
            run = lifecycle.start(connection, kind, by, why or "asked in the console")
        except lifecycle.RunInProgress as busy:
            messages.warning(request, f"This {busy.run} is in progress. Wait for it, or cancel it.")
            return redirect(admin_url(busy.run))
        self.record(request, connection.name, f"asked for a {kind.label}", why)
        messages.success(request, f"The {run} is under way.")
        return redirect(admin_url(run))

    def remove(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        form = Confirmation(request)
        if not form.is_valid():
            return form.ask(
                f"Remove the subscription of {connection}?",
                "Apaleo stops posting changes, so they arrive only with runs. This holds until you "
                "restore it or the web server next starts. Restoring it brings a full sync.",
                "Remove the subscription",
            )
        self.record(request, connection.name, "asked to remove the subscription")
        with telling_faults(request, "The subscription was not removed."):
            subscriptions.remove(connection)
            messages.success(request, "The subscription is removed.")
        return None

    def restore(self, request: HttpRequest, connection: Connection) -> None:
        self.record(request, connection.name, "asked to restore the subscription")
        with telling_faults(request, "The subscription was not restored."):
            subscriptions.restore(connection)
            messages.success(request, "The subscription is active.")

    def refill(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        form, config = Refill(request, connection), connection.config
        if not form.is_valid():
            held = HeldGuestId.objects.filter(connection=connection).count()
            return form.ask(
                f"Refill {connection}?",
                f"This drops its {held:,} held guest id{pluralize(held)}, all decisions on splits, "
                "its dismissed objects and its record of what was sent. Deliveries stay. A full "
                f"sync then sends the account {config.apaleo_account} to the tenant of its "
                f"engineApiKey at {config.engine_base_url}. That sync cannot be undone: the engine "
                "deletes nothing.",
                "Drop the state and refill",
            )
        with telling_faults(request, "Nothing was dropped."):
            run = refill(connection, request.user.get_username())
            messages.success(request, f"The state is dropped, and the {run} is under way.")
            return redirect(admin_url(run))
        return None
