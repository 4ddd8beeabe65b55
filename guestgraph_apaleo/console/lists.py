"""Read-only admin lists that count nothing, and so cost the same at any size."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, cast

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, path

from guestgraph_apaleo.console import display
from guestgraph_apaleo.console.actions import may_view

if TYPE_CHECKING:
    from guestgraph_apaleo.console.site import Console

LAST_PAGE = 100_000
# Newest first, for a few rows out of many. By plain `id`, a database may walk the whole table in
# that order instead of using the index that finds them.
FEW_NEWEST_FIRST = (F("id") + 0).desc()


class UncountedList(ChangeList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return list(queryset.query.order_by)

    def get_results(self, request: HttpRequest) -> None:
        page, size = min(max(self.page_num, 1), LAST_PAGE), self.list_per_page
        rows = list(self.queryset[(page - 1) * size : page * size + 1])
        self.result_list = rows[:size]
        self.result_count = len(self.result_list)
        self.newer = page > 1 and self.get_query_string({PAGE_VAR: page - 1})
        self.older = len(rows) > size and self.get_query_string({PAGE_VAR: page + 1})


class Rows(admin.ModelAdmin[Any]):
    heading: ClassVar[str]
    lead: ClassVar[str]
    when_empty: ClassVar[str]

    change_list_template = "console/list.html"
    actions: Sequence[Any] | None = None
    empty_value_display = ""
    list_display_links = None
    list_per_page = 50
    ordering = ["-id"]
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()

    def get_urls(self) -> list[URLPattern]:
        """There is no page to add, change or delete a row."""
        name = f"{self.opts.app_label}_{self.opts.model_name}_changelist"
        view = cast("Console", self.admin_site).page(self.changelist_view)
        return [path("", view, {"extra_context": {"title": self.heading}}, name=name)]

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[ChangeList]:
        return UncountedList

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the list's own filters: any other could scan the table."""
        return any(lookup == getattr(one, "parameter_name", None) for one in self.list_filter)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_view(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="connection")
    def of_connection(self, row: Any) -> str:
        return display.connection_link(row.connection_id)
