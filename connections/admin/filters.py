"""Filters for the lists. None reads a whole table to find its choices."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

from django.contrib.admin import SimpleListFilter
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from connections.admin.scope import connection_names, names_matching
from connections.templatetags.console import untracked

Choices = list[tuple[str, str]]

SAMPLE = 1000
REASONS_OFFERED = 12
CONNECTIONS_OFFERED = 12


class ByConnection(SimpleListFilter):
    """With many connections, it offers a few and adds a search field for the others."""

    title = parameter_name = "connection"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        names = connection_names(request)
        self.has_field = len(names) > CONNECTIONS_OFFERED

        typed = (super().value() or "").strip()
        folded = typed.casefold()
        same_names = [name for name in names if name.casefold() == folded]
        self.chosen = typed
        if same_names and typed not in same_names:
            self.chosen = same_names[0]

        containing = [name for name in names if folded in name.casefold()]
        self.meant = [self.chosen] if same_names else containing
        if self.has_field:
            longer_names = [name for name in containing if name not in same_names]
            names = same_names + longer_names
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
        if not self.chosen:
            return queryset
        return queryset.filter(connection__in=self.meant)


class SetByLink(SimpleListFilter):
    """It shows, and filters, only when a link has given it a value."""

    label = ""

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        value = self.value()
        if not value:
            return []
        return [(value, self.label or value)]


class ByOverviewName(SetByLink):
    """The overview's name filter, which its tiles pass on."""

    title = "connections that match"
    parameter_name = "name"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(connection__in=names_matching(request, self.value() or ""))


class ByCondition(SimpleListFilter):
    conditions: ClassVar[dict[str, Q]]

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(name, name.capitalize()) for name in self.conditions]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        name = self.value()
        if not name:
            return queryset

        matches_nothing = Q(pk=None)
        return queryset.filter(self.conditions.get(name, matches_nothing))


class ByReason(SimpleListFilter):
    """Offers the commonest reasons of a sample. Any other is a link on its row."""

    title = parameter_name = "reason"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        rows = model_admin.get_queryset(request).order_by()
        connection = request.GET.get("connection")
        if connection:
            rows = rows.filter(connection=connection)

        counts = Counter(untracked(reason) for reason in self.sample(rows) if reason)
        reasons = {reason for reason, _ in counts.most_common(REASONS_OFFERED)}
        reasons.add(self.value() or "")
        reasons.discard("")
        return [(reason, reason) for reason in sorted(reasons)]

    def sample(self, rows: Any) -> Iterable[str]:
        return list(rows.unsettled().values_list("reason", flat=True)[:SAMPLE])

    def matches(self, field: str) -> Q:
        """Matches the chosen reason with or without a tracking id between cause and advice."""
        reason = self.value() or ""
        cause, separator, advice = reason.partition("; ")
        tracked = {
            f"{field}__startswith": f"{cause} (tracking id ",
            f"{field}__endswith": f"){separator}{advice}",
        }
        return Q(**{field: reason}) | Q(**tracked)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        return queryset.filter(self.matches("reason"))
