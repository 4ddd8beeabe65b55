"""Filters for the lists. None reads a whole table to find its choices."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

from django.contrib.admin import SimpleListFilter
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from connections.admin.scope import connection_names
from connections.templatetags.console import untracked

Choices = list[tuple[str, str]]

SAMPLE = 1000
REASONS_OFFERED = CONNECTIONS_OFFERED = 12


class ByConnection(SimpleListFilter):
    """Of many connections it offers a few, and a field that finds the others."""

    title = parameter_name = "connection"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        names = connection_names(request)
        self.has_field = len(names) > CONNECTIONS_OFFERED
        typed = (super().value() or "").strip()
        same = [name for name in names if name.casefold() == typed.casefold()]
        self.chosen = same[0] if same and typed not in same else typed
        if self.has_field:
            names = same + [n for n in names if typed.casefold() in n.casefold() and n not in same]
        return [(name, name) for name in names[:CONNECTIONS_OFFERED]]

    def has_output(self) -> bool:
        """Django would otherwise ignore a name that has no match, and show every row."""
        return True

    def value(self) -> str:
        return self.chosen

    def choices(self, changelist: Any) -> Any:
        everything, *names = super().choices(changelist)
        return [{**everything, "selected": not self.chosen}, *names]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(connection=self.chosen) if self.chosen else queryset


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
        sampled = Counter(map(untracked, filter(None, self.sample(rows))))
        reasons = {reason for reason, _ in sampled.most_common(REASONS_OFFERED)}
        return [(reason, reason) for reason in sorted(reasons | {self.value() or ""}) if reason]

    def sample(self, rows: Any) -> Iterable[str]:
        return list(rows.unsettled().values_list("reason", flat=True)[:SAMPLE])

    def matches(self, field: str) -> Q:
        """With any tracking id, which stands after the cause and before the advice."""
        reason = self.value() or ""
        cause, separator, advice = reason.partition("; ")
        tracked = {
            f"{field}__startswith": f"{cause} (tracking id ",
            f"{field}__endswith": f"){separator}{advice}",
        }
        return Q(**{field: reason}) | Q(**tracked)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.matches("reason")) if self.value() else queryset
