"""The list of objects that the engine refused, or that Apaleo failed to give."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from guestgraph_apaleo.console import display, filters
from guestgraph_apaleo.console.lists import FEW_NEWEST_FIRST
from guestgraph_apaleo.console.retrying import Retryable
from sync.models import ApaleoObject


class ByState(filters.ByCondition):
    title = parameter_name = "state"
    conditions = {
        "waiting": Q(dismissed_by=""),
        "refused": Q(dismissed_by="", state=ApaleoObject.State.REFUSED),
        "unreadable": Q(dismissed_by="", state=ApaleoObject.State.UNREADABLE),
        "dismissed": ~Q(dismissed_by=""),
    }


class RefusedObjects(Retryable):
    heading = "Refused objects"
    lead = "Reservations and bookings that the engine refused, or that Apaleo failed to give."
    when_empty = "Nothing is refused. To look at any other object, search for its id above."
    dismissing_means = (
        "A dismissed object is kept but this version is not retried, so its people stay out of "
        "the graph. Its next version is submitted as usual. You can take this back."
    )
    list_display = ["status", "about", "object_type", "of_connection", "failures", "next", "why"]
    list_filter = [filters.ByConnection, ByState, filters.ByReason]
    search_fields = ["object_id__exact"]
    search_help_text = "Reservation or booking id"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return ApaleoObject.objects.filter(attempts__gt=0).order_by(FEW_NEWEST_FIRST)

    def waiting(self, rows: Any) -> Any:
        return rows.awaiting_retry()

    def revive(self, rows: Any) -> int:
        return int(rows.retry_now())

    @admin.display(description="state")
    def status(self, row: ApaleoObject) -> str:
        return display.badge("DISMISSED" if row.dismissed_by else row.state)

    @admin.display(description="object")
    def about(self, row: ApaleoObject) -> str:
        return display.object_link(row)

    @admin.display(description="next attempt")
    def next(self, row: ApaleoObject) -> str:
        return display.due(row.due_at)
