"""The list of what was done, in the console or elsewhere."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from connections import activity
from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin
from connections.admin.changelist import UncountedList, column
from connections.admin.scope import visible
from connections.templatetags.console import admin_url, badge, exact, link
from guestgraph_apaleo.models import Action
from sync.admin.runs import run_badge
from sync.models import Run


def show_history(**chosen: str) -> HttpResponse:
    """The history of a connection or a user is this list, filtered."""
    return redirect(f"{admin_url(Action)}?{urlencode(chosen)}")


def of_connections(rows: QuerySet[Any], names: list[str]) -> QuerySet[Any]:
    return rows.exclude(content_type__model="user").filter(object_repr__in=names)


def is_about(action: Action, model_name: str) -> bool:
    return action.content_type is not None and action.content_type.model == model_name


class ByConnection(filters.ByConnection):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.chosen:
            return queryset
        return of_connections(queryset, [self.chosen, activity.EVERY_CONNECTION])


class ByAccount(filters.SetByLink):
    title = "changes to"
    parameter_name = "account"
    label = "One user"

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(content_type__model="user", object_id=self.value())


class ListWithRuns(UncountedList):
    def get_results(self, request: HttpRequest) -> None:
        """Gives each entry that is about a run that run, in one query."""
        super().get_results(request)
        actions = [action for action in self.result_list if is_about(action, "run")]
        runs = visible(request, Run).filter(pk__in=[action.object_id for action in actions])
        runs_by_id = {str(run.pk): run for run in runs.select_related("connection")}
        for action in actions:
            action.run = runs_by_id.get(action.object_id)


@admin.register(Action)
class Activity(ReadOnlyAdmin):
    heading = "Activity"
    lead = "What was done and by whom, newest first."
    when_empty = "Nobody has done anything yet. Each action in the console will be listed here."
    list_display = ["when", "user", "on", "what", "result"]
    list_filter = [ByConnection, ByAccount]
    list_select_related = ["user", "content_type"]
    views = ["changelist"]

    when = column("when", lambda action: exact(action.action_time))

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[UncountedList]:
        return ListWithRuns

    def limited(self, rows: QuerySet[Any], names: list[str]) -> QuerySet[Any]:
        return of_connections(rows, names)

    def on(self, action: Action) -> str:
        if is_about(action, "user"):
            return f"user {action.object_repr}"
        return action.object_repr

    def what(self, action: Action) -> str:
        message = action.get_change_message()
        if action.action_flag == activity.FAILED:
            return format_html("{} {}", badge("FAILED"), message)
        return message

    @admin.display(description="run")
    def result(self, action: Any) -> str:
        if not is_about(action, "run"):
            return ""
        if not action.run:
            return "No longer kept"
        return format_html("{} {}", run_badge(action.run), link(admin_url(action.run), "Open"))
