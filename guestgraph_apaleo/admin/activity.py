"""The list of what was done, in the console or elsewhere."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from connections import activity
from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin
from connections.admin.changelist import column
from connections.templatetags.console import badge, exact
from guestgraph_apaleo.models import Action


def of_connections(rows: QuerySet[Any], names: list[str]) -> QuerySet[Any]:
    return rows.exclude(content_type__model="user").filter(object_id__in=names)


class ByConnection(filters.ByConnection):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.chosen:
            return queryset
        return of_connections(queryset, [self.chosen])


@admin.register(Action)
class Activity(ReadOnlyAdmin):
    heading = "Activity"
    lead = "What was done and by whom, newest first."
    when_empty = "Nobody has done anything yet. Each action in the console will be listed here."
    list_display = ["when", "user", "on", "what"]
    list_filter = [ByConnection]
    list_select_related = ["user", "content_type"]
    views = ["changelist"]

    when = column("when", lambda action: exact(action.action_time))

    def limited(self, rows: QuerySet[Any], names: list[str]) -> QuerySet[Any]:
        return of_connections(rows, names)

    def on(self, action: Action) -> str:
        if action.content_type and action.content_type.model == "user":
            return f"user {action.object_repr}"
        return action.object_repr

    def what(self, action: Action) -> str:
        message = action.get_change_message()
        if action.action_flag == activity.FAILED:
            return format_html("{} {}", badge("FAILED"), message)
        return message
