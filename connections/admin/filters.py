"""Filters for the lists. None reads a whole table to find its choices."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

from django.contrib.admin import SimpleListFilter
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from connections.admin.base import connection_names

Choices = list[tuple[str, str]]

SAMPLE = 1000
REASONS_OFFERED = 12


class ByConnection(SimpleListFilter):
    title = parameter_name = "connection"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(name, name) for name in connection_names(request)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(connection=self.value()) if self.value() else queryset


class ByCondition(SimpleListFilter):
    conditions: ClassVar[dict[str, Q]]

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(name, name.capitalize()) for name in self.conditions]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        name = self.value()
        return queryset.filter(self.conditions.get(name, Q(pk=None))) if name else queryset


class ByReason(SimpleListFilter):
    """Offers the commonest reasons of a sample. Any other is a link on its row."""

    title = parameter_name = "reason"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        rows = model_admin.get_queryset(request).order_by()
        if connection := request.GET.get("connection"):
            rows = rows.filter(connection=connection)
        common = Counter(filter(None, self.sample(rows))).most_common(REASONS_OFFERED)
        reasons = {reason for reason, _ in common} | {self.value() or ""}
        return [(reason, reason) for reason in sorted(reasons) if reason]

    def sample(self, rows: Any) -> Iterable[str]:
        return list(rows.unsettled().values_list("reason", flat=True)[:SAMPLE])

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(reason=self.value()) if self.value() else queryset
