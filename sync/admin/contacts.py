"""The values that were withheld most often. The list shows neither a value nor its digest."""

from collections import defaultdict
from typing import Any

from django.contrib import admin
from django.db.models import Count, Max, Min, Q, Window
from django.db.models.functions import DenseRank
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join

from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin
from connections.admin.changelist import UncountedList, column
from sync.models import WithheldContact
from sync.templatetags.objects import object_link

EXAMPLES = 3


class ByKind(filters.ByCondition):
    title = parameter_name = "kind"
    conditions = {label: Q(kind=kind) for kind, label in WithheldContact.KINDS.items()}


class MostShared(UncountedList):
    """One row for each value of a connection, with `slots` and `examples` added."""

    def get_results(self, request: HttpRequest) -> None:
        withheld = self.queryset
        values = withheld.values("connection_id", "kind", "guest_id")
        # Of a value's reasons, SHARED sorts last and says most.
        counted = values.annotate(slots=Count("*"), why=Max("reason"), first=Min("pk"))
        self.queryset = counted.order_by("-slots", "first")
        super().get_results(request)

        shown = withheld.filter(
            connection__in={value["connection_id"] for value in self.result_list},
            guest_id__in={value["guest_id"] for value in self.result_list},
        )
        rank = Window(DenseRank(), partition_by=["connection", "guest_id"], order_by="-object_id")
        examples: dict[tuple[str, str], dict[int, Any]] = defaultdict(dict)
        for one in shown.annotate(rank=rank).filter(rank__lte=EXAMPLES).select_related("object"):
            examples[one.connection_id, one.guest_id][one.object_id] = one.object

        def as_row(value: dict[str, Any]) -> Any:
            name = value["connection_id"]
            row: Any = WithheldContact(connection_id=name, kind=value["kind"], reason=value["why"])
            row.slots, row.examples = value["slots"], examples[name, value["guest_id"]].values()
            return row

        self.result_list = [as_row(value) for value in self.result_list]


@admin.register(WithheldContact)
class WithheldAdmin(ReadOnlyAdmin):
    heading = "Shared contacts"
    lead = (
        "Emails, phones and id documents that were kept from records so that they join no "
        "strangers, the most shared first. To see a value, open an example in Apaleo."
    )
    when_empty = "Nothing is withheld. Each contact that was sent identifies one person."
    list_display = ["what", "times", "why", "of_connection", "example_objects"]
    list_filter = [filters.ByConnection, ByKind]
    page_links = ("More shared", "Less shared")
    views = ["changelist"]

    slot_name = column("slot", lambda row: format_html('<span class="id">{}</span>', row.slot))
    what = column("kind", lambda row: row.get_kind_display().capitalize())
    why = column("why", lambda row: row.get_reason_display())
    times = column("withheld from", lambda row: f"{row.slots:,} slot{pluralize(row.slots)}")

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[UncountedList]:
        return MostShared

    def example_objects(self, row: Any) -> str:
        return format_html_join(", ", "{}", zip(map(object_link, row.examples)))
