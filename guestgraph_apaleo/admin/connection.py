"""The page of one connection."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from connections.admin.base import is_served
from connections.admin.scope import visible
from connections.models import LEFT_SUBSCRIBED, Connection
from guestgraph_apaleo.admin.activity import show_history
from guestgraph_apaleo.admin.buttons import ConnectionButtons
from guestgraph_apaleo.admin.chart import charts
from guestgraph_apaleo.admin.guest import views as guest
from guestgraph_apaleo.monitoring.status import statuses
from sync.models import Run

RECENT_RUNS = 10


@admin.register(Connection)
class ConnectionAdmin(ConnectionButtons):
    # The overview is its list.
    views = ["change", "history"]
    ordering = ["name"]

    def limited(self, rows: QuerySet[Any], names: list[str]) -> QuerySet[Any]:
        return rows.filter(name__in=names)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        route = "<str:object_id>/guests/<str:guest_id>/"
        records = f"{route}records.<str:file_format>"
        return [
            path(route, guarded(guest.show), name="connections_connection_guest"),
            path(records, guarded(guest.hand_out), name="connections_connection_guest_records"),
            *super().get_urls(),
        ]

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        connection = self.get_object(request, unquote(object_id))
        return show_history(connection=connection.name)

    def page(self, request: HttpRequest, connection: Connection) -> dict[str, Any]:
        name = connection.name
        runs = visible(request, Run).filter(connection=connection).select_related("connection")
        is_left_subscribed = Connection.objects.left_subscribed().filter(name=name).exists()
        context: dict[str, Any] = {
            "title": name,
            "connection": connection,
            "left_advice": LEFT_SUBSCRIBED if is_left_subscribed else "",
            "runs": list(runs[:RECENT_RUNS]),
        }
        if not is_served(connection):
            return context | {"status": None, "points": connection.sync_points.all()}

        [status] = statuses([name])
        return context | {
            "status": status,
            "stopped": connection.tenant.reason_to_stop,
            "points": status.sync_points,
            "chart": charts([name])[name],
            "offers_raise": any(one.place == "threshold" for one in status.health.findings),
        }
