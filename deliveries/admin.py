"""The list of deliveries, and the page of one."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from connections.admin import filters
from connections.admin.base import spellings
from connections.admin.changelist import column
from connections.admin.scope import connection_names
from connections.config import configs
from connections.templatetags.console import admin_url, ago, badge, due, link
from deliveries.models import Delivery
from sync.admin.retry import RetryMixin

State = Delivery.State
MANY = 5000


def newest_first(rows: QuerySet[Any]) -> QuerySet[Any]:
    """A few are found by an index, and sorted. Of many, the newest are soon met by id."""
    few = rows.order_by()[:MANY].count() < MANY
    return rows.order_by("-received_at", "-pk") if few else rows


class ByState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> filters.Choices:
        return [(status, status.capitalize()) for status in Delivery.STATUSES]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        status = self.value()
        return newest_first(queryset.with_status(status.upper())) if status else queryset


class ByReason(filters.ByReason):
    def sample(self, rows: Any) -> Iterable[str]:
        """A processed delivery has no reason."""
        ignored = rows.filter(state=State.IGNORED).values_list("ignored_because", flat=True)
        waiting = rows.unfinished().values_list("target__reason", "connection__inbox__wait_reason")
        reasons = [own or shared for own, shared in waiting[: filters.SAMPLE]]
        return [*ignored[: filters.SAMPLE], *reasons]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (reason := self.value()):
            return queryset
        ignored = Q(state=State.IGNORED, ignored_because=reason)
        has_none = Q(target=None) | Q(target__reason="", target__dismissed_by="")
        waits = has_none & self.matches("connection__inbox__wait_reason")
        failed = Q(state=State.PENDING) & (self.matches("target__reason") | waits)
        return newest_first(queryset.filter(ignored | failed))


@admin.register(Delivery)
class DeliveryAdmin(RetryMixin):
    heading = "Deliveries"
    lead = "Each event that Apaleo posted, newest first. A pending one is retried until it works."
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

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (wanted := spellings(search_term)):
            return queryset, False
        # Both indexes lead with the connection, so the search names them all.
        ids = Delivery.objects.filter(connection__in=connection_names(request)).values("id")
        found = ids.filter(object_id__in=wanted).union(ids.filter(event_id__in=wanted), all=True)
        return queryset.filter(id__in=found).order_by("-received_at"), False

    def targets(self, selected: Any) -> Any:
        return selected.targets()

    def action_checkbox(self, obj: Delivery) -> SafeString:
        return super().action_checkbox(obj) if obj.state == State.PENDING else SafeString()

    def same_state(self, row: Delivery) -> dict[str, str]:
        return {"state": row.status}

    @admin.display(description="next attempt")
    def next(self, row: Delivery) -> str:
        rests = row.connection.paused_at or row.connection_id not in configs()
        return (
            "when the connection goes on"
            if rests and row.next_attempt_at
            else due(row.next_attempt_at)
        )

    def page(self, request: HttpRequest, row: Delivery) -> dict[str, Any]:
        return {"title": f"Delivery of {row.event_type}", "delivery": row, "next": self.next(row)}
