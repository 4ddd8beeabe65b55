"""The list of deliveries, and the page of one."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.safestring import SafeString

from connections.admin import filters
from connections.admin.base import connection_names
from connections.admin.changelist import FEW_NEWEST_FIRST, column
from connections.templatetags.console import NOTHING, admin_url, ago, badge, due, link
from deliveries.models import Delivery
from sync.admin.objects import fetched_again
from sync.admin.retry import RetryMixin
from sync.models import ApaleoObject

State = Delivery.State
OPEN = [State.PENDING, State.DISMISSED]
MANY = 5000


def in_state(rows: QuerySet[Any], states: Sequence[str]) -> QuerySet[Any]:
    """A few are found by the index on state and sorted. Of many, the newest are soon met by id."""
    matching = rows.filter(state__in=states)
    few = matching.order_by()[:MANY].count() < MANY
    return matching.order_by(FEW_NEWEST_FIRST) if few else matching


class ByState(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> filters.Choices:
        return [(state.value, state.label) for state in State]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        state = self.value()
        return in_state(queryset, [state.upper()]) if state else queryset


class ByReason(filters.ByReason):
    def sample(self, rows: QuerySet[Any]) -> Iterable[str]:
        """A processed delivery has no reason."""
        as_indexed = rows.order_by("connection_id", "next_attempt_at")
        reasons = as_indexed.values_list("reason", flat=True)
        self.reasons_to_ignore = set(reasons.filter(state=State.IGNORED)[: filters.SAMPLE])
        samples = [reasons.filter(state=state)[: filters.SAMPLE] for state in OPEN]
        return [*self.reasons_to_ignore, *(reason for some in samples for reason in some)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        rows = super().queryset(request, queryset)
        if not self.value() or request.GET.get("state"):
            return rows
        return in_state(rows, [State.IGNORED] if self.value() in self.reasons_to_ignore else OPEN)


@admin.register(Delivery)
class DeliveryAdmin(RetryMixin):
    heading = "Deliveries"
    lead = "Each event that Apaleo posted, newest first. A pending one is retried until it works."
    when_empty = (
        "No delivery has arrived yet. Check on the overview that the subscription is active, "
        "then edit a reservation in Apaleo."
    )
    dismissing_means = (
        "A dismissed delivery is kept but not tried again, and can be taken back. If the engine "
        "refused its object, that has retries of its own, under Refused objects."
    )
    list_display = ["status", "event", "about", "of_connection", "at", "failures", "next", "why"]
    list_filter = [filters.ByConnection, ByState, ByReason]
    search_fields = ["object_id", "event_id"]
    search_help_text = "Reservation, booking or event id"

    status = column("state", lambda row: badge(row.state))
    event = column("event", lambda row: link(admin_url(row), row.event_type))
    at = column("received", lambda row: ago(row.received_at))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (wanted := search_term.strip()):
            return queryset, False
        # Both indexes lead with the connection, so the search names them all.
        ids = Delivery.objects.filter(connection__in=connection_names(request)).values("id")
        found = ids.filter(object_id=wanted).union(ids.filter(event_id=wanted), all=True)
        return queryset.filter(id__in=found).order_by(FEW_NEWEST_FIRST), False

    def targets(self, selected: Any) -> Any:
        return selected.filter(state__in=OPEN)

    def action_checkbox(self, obj: Delivery) -> SafeString:
        return super().action_checkbox(obj) if obj.state in OPEN else SafeString()

    def same_reason(self, row: Delivery) -> dict[str, str]:
        return {"state": row.state, "reason": row.reason}

    @admin.display(description="next attempt")
    def next(self, row: Delivery) -> str:
        return due(row.next_attempt_at) if row.state == State.PENDING else NOTHING

    def page(self, request: HttpRequest, row: Delivery) -> dict[str, Any]:
        return {"title": f"Delivery of {row.event_type}", "delivery": row, "next": self.next(row)}


@receiver(fetched_again)
def retry_its_deliveries(row: ApaleoObject, **signal: Any) -> None:
    """They would otherwise wait out their backoff, with a reason that no longer holds."""
    Delivery.objects.filter(connection=row.connection_id).about(row.key).retry_now()
