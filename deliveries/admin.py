"""The list of deliveries, and the page of one."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from connections.admin import filters
from connections.admin.changelist import column
from connections.admin.scope import connection_names
from connections.config import configs
from connections.templatetags.console import admin_url, ago, badge, due, link
from deliveries.models import Delivery
from sync.admin.retry import RetryMixin

State = Delivery.State
MANY = 5000


def newest_first(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Sorts a few rows by time. Many would be slow to sort, so they stay in the order of id."""
    if rows.order_by()[:MANY].count() < MANY:
        return rows.order_by("-received_at", "-pk")
    return rows


class ByState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> filters.Choices:
        return [(status, status.capitalize()) for status in Delivery.STATUSES]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        status = self.value()
        if not status:
            return queryset
        return newest_first(queryset.with_status(status.upper()))


class ByReason(filters.ByReason):
    def sample(self, rows: Any) -> Iterable[str]:
        """A processed delivery has no reason."""
        ignored = rows.filter(state=State.IGNORED).values_list("ignored_because", flat=True)
        waiting = rows.unfinished().values_list("target__reason", "connection__inbox__wait_reason")
        reasons = [own or of_inbox for own, of_inbox in waiting[: filters.SAMPLE]]
        return [*ignored[: filters.SAMPLE], *reasons]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        reason = self.value()
        if not reason:
            return queryset

        ignored = Q(state=State.IGNORED, ignored_because=reason)
        object_has_no_reason = Q(target=None) | Q(target__reason="", target__dismissed_by="")
        inbox_waits = object_has_no_reason & self.matches("connection__inbox__wait_reason")
        failed = Q(state=State.PENDING) & (self.matches("target__reason") | inbox_waits)
        return newest_first(queryset.filter(ignored | failed))


@admin.register(Delivery)
class DeliveryAdmin(RetryMixin):
    heading = "Deliveries"
    lead = (
        "Each change that Apaleo reported, newest first. A pending one is retried until it works."
    )
    when_empty = (
        "No delivery has arrived yet. Check on the overview that the subscription is active, "
        "then edit a reservation in Apaleo."
    )
    list_display = ["status", "event", "about", "of_connection", "at", "failures", "next", "why"]
    list_filter = [filters.ByConnection, ByState, ByReason]
    search_fields = ["object_id", "event_id"]
    search_help_text = "Reservation, booking or event id"

    status = column("state", lambda row: badge(row.status))
    event = column("event", lambda row: link(admin_url(row), row.event_type))
    at = column("received", lambda row: ago(row.received_at))

    def get_queryset(self, request: HttpRequest) -> Any:
        rows: Any = super().get_queryset(request)
        return rows.shown()

    def search(self, request: HttpRequest, rows: QuerySet[Any], wanted: set[str]) -> QuerySet[Any]:
        # Both indexes start with the connection, so the search names every connection.
        ids = Delivery.objects.filter(connection__in=connection_names(request)).values("id")
        by_object = ids.filter(object_id__in=wanted)
        by_event = ids.filter(event_id__in=wanted)
        return rows.filter(id__in=by_object.union(by_event, all=True)).order_by("-received_at")

    def targets(self, selected: Any) -> Any:
        return selected.targets()

    def action_checkbox(self, obj: Delivery) -> SafeString:
        if obj.state != State.PENDING:
            return SafeString()
        return super().action_checkbox(obj)

    def same_state(self, row: Delivery) -> dict[str, str]:
        return {"state": row.status}

    @admin.display(description="next attempt")
    def next(self, row: Delivery) -> str:
        if row.next_attempt_at and row.connection.paused_at:
            return "when you resume the connection"
        if row.next_attempt_at and row.connection_id not in configs():
            return "when the connection works again"
        return due(row.next_attempt_at)

    def page(self, request: HttpRequest, row: Delivery) -> dict[str, Any]:
        return {"title": f"Delivery of {row.event_type}", "delivery": row, "next": self.next(row)}
