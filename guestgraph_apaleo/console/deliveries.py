"""The list of deliveries, and the page of one."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import In
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from deliveries.models import Delivery, Inbox
from guestgraph_apaleo.console import display, filters
from guestgraph_apaleo.console.actions import standing
from guestgraph_apaleo.console.lists import FEW_NEWEST_FIRST
from guestgraph_apaleo.console.retrying import Retryable

State = Delivery.State
OPEN = [State.PENDING, State.DISMISSED]
MANY = 5000


def in_state(rows: QuerySet[Any], states: Sequence[str]) -> QuerySet[Any]:
    """A few are found by the index on state and sorted. Of many, the newest are soon met by id."""
    matching = rows.filter(state__in=states)
    if matching.order_by()[:MANY].count() < MANY:
        return matching.order_by(FEW_NEWEST_FIRST)
    # The cast hides that index from SQLite, which would sort them all.
    return rows.filter(In(Cast("state", TextField()), states))


def with_id(rows: QuerySet[Any], wanted: str, connections: list[str]) -> QuerySet[Any]:
    ours = Q(connection__in=connections)
    found = Delivery.objects.filter(ours, object_id=wanted).values("id")
    found = found.union(Delivery.objects.filter(ours, event_id=wanted).values("id"), all=True)
    return rows.filter(id__in=found).order_by(FEW_NEWEST_FIRST)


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


class Deliveries(Retryable):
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
    list_display = [
        "status",
        "event",
        "about",
        "of_connection",
        "received",
        "failures",
        "next",
        "why",
    ]
    list_filter = [filters.ByConnection, ByState, ByReason]
    search_fields = ["object_id", "event_id"]
    search_help_text = "Reservation, booking or event id"

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        wanted = search_term.strip()
        return with_id(queryset, wanted, filters.connection_names()) if wanted else queryset, False

    def is_open(self, row: Delivery) -> bool:
        return row.state in OPEN

    def waiting(self, rows: Any) -> Any:
        return rows.pending()

    def revive(self, rows: Any) -> int:
        return int(rows.take_back())

    def same_reason(self, row: Delivery) -> dict[str, str]:
        return {"state": row.state, "reason": row.reason}

    @admin.display(description="state")
    def status(self, row: Delivery) -> str:
        return display.badge(row.state)

    def event(self, row: Delivery) -> str:
        return display.link(reverse("admin:delivery", args=[row.pk]), row.event_type)

    @admin.display(description="object")
    def about(self, row: Delivery) -> str:
        return display.object_link(row)

    def received(self, row: Delivery) -> str:
        return display.ago(row.received_at)

    @admin.display(description="next attempt")
    def next(self, row: Delivery) -> str:
        return display.next_attempt(row)


@require_safe
def page(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=pk)
    context = {
        "title": f"Delivery of {delivery.event_type}",
        "delivery": delivery,
        "inbox": Inbox.objects.get(connection=delivery.connection_id),
    }
    context |= standing(request, delivery.connection_id)
    return TemplateResponse(request, "console/delivery.html", context)
