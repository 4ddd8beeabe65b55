"""The guests that Apaleo has dropped and the engine still has."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin, as_id, is_served
from connections.admin.changelist import column
from connections.templatetags.console import ago, badge
from sync.models import LeftGuestId, Merge
from sync.templatetags.objects import guest_link, guest_url, slot_link


class ByCause(filters.ByCondition):
    title = parameter_name = "cause"
    conditions = {cause.lower(): Q(cause=cause) for cause in LeftGuestId.Cause}


@admin.register(LeftGuestId)
class LeftAdmin(ReadOnlyAdmin):
    heading = "Left in the engine"
    lead = (
        "Reservations and bookings that were deleted, emptied or anonymised in Apaleo. The engine "
        "still has their guests. Erase a guest here if they must go there too."
    )
    when_empty = "No guest who was sent has been deleted or anonymised in Apaleo."
    list_display = ["in_apaleo", "about", "of_connection", "guest", "noticed", "erasure"]
    list_filter = [filters.ByConnection, ByCause]
    list_select_related = ["object"]
    search_fields = ["guest_id", "object__object_id"]
    search_help_text = "Reservation, booking or guest id"
    views = ["changelist"]

    in_apaleo = column("in Apaleo", lambda row: badge(row.cause))
    guest = column("last guest id", lambda row: guest_link(row.connection_id, row.guest_id))
    about = column("stay and role", slot_link)
    noticed = column("noticed", lambda row: ago(row.at))

    def get_list_display(self, request: HttpRequest) -> Any:
        if self.has_operate_permission(request):
            return self.list_display
        return [name for name in self.list_display if name != "erasure"]

    def search(self, request: HttpRequest, rows: QuerySet[Any], wanted: set[str]) -> QuerySet[Any]:
        """A row keeps the id that it had, also when that guest is merged later."""
        merges = Merge.objects.filter(connection__in=rows.values("connection"))
        survivor = merges.survivor_of(as_id(min(wanted)).lower())
        guests = {*wanted, survivor, *merges.absorbed_by(survivor)}
        return rows.filter(Q(guest_id__in=guests) | Q(object__object_id__in=wanted))

    @admin.display(description="")
    def erasure(self, row: LeftGuestId) -> str:
        if not is_served(row):
            return ""
        url = guest_url(row.connection_id, row.guest_id)
        return format_html('<a class="btn" href="{}">Erase…</a>', url)
