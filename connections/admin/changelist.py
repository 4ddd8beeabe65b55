"""A list that counts nothing, and so costs the same at any size."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.db.models import Model, QuerySet
from django.http import HttpRequest

LAST_PAGE = 100_000


def column(title: str, show: Callable[[Any], object]) -> Any:
    """A column of one expression, as a method of a ModelAdmin."""
    return admin.display(lambda self, row: show(row), description=title)


class UncountedList(ChangeList):
    model_admin: Any

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        rows = super().get_queryset(request, exclude_parameters)
        listed: QuerySet[Any] = self.model_admin.listed(rows)
        return listed

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return list(queryset.query.order_by)

    def get_results(self, request: HttpRequest) -> None:
        page = min(max(self.page_num, 1), LAST_PAGE)
        size = self.list_per_page
        start = (page - 1) * size
        # One row more than fits shows whether there is another page.
        rows = list(self.queryset[start : start + size + 1])

        self.result_list = rows[:size]
        self.result_count = len(self.result_list)
        for row in self.result_list:
            if isinstance(row, Model):
                # For a column whose link keeps the list's filters.
                vars(row)["listed_in"] = self

        self.newer = ""
        if page > 1:
            self.newer = self.get_query_string({PAGE_VAR: page - 1})
        self.older = ""
        if len(rows) > size:
            self.older = self.get_query_string({PAGE_VAR: page + 1})
