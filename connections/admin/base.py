"""The ModelAdmin of the console: rows are never edited, only acted on with buttons."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import BadRequest, ImproperlyConfigured, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern

from connections import activity
from connections.admin import filters
from connections.admin.changelist import UncountedList, column
from connections.admin.scope import limit_of
from connections.clients.errors import Failure, Paused, RemoteError, Stopped
from connections.config import configs
from connections.models import Connection
from connections.templatetags.console import connection_link

VIEW = "guestgraph_apaleo.view_console"
OPERATE = "guestgraph_apaleo.operate"


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    heading: ClassVar[str]
    lead: ClassVar[str]
    when_empty: ClassVar[str]
    page_links: ClassVar[tuple[str, str]] = ("Newer", "Older")
    buttons: ClassVar[Sequence[str]] = ()
    """The methods that a row's page may post to. Each takes the request and the row."""
    views: ClassVar[Sequence[str]] = ("changelist", "change")

    change_list_template = "admin/list.html"
    actions: Sequence[Any] | None = None
    empty_value_display = ""
    list_display_links = None
    list_per_page = 50
    ordering: ClassVar[list[Any]] = ["-pk"]
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()

    of_connection = column("connection", lambda row: connection_link(row.connection_id))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request)
        names = limit_of(request)
        if names is None:
            return rows
        return self.limited(rows, names)

    def limited(self, rows: QuerySet[Any], names: list[str]) -> QuerySet[Any]:
        """The rows that a user who has only these connections may see."""
        return rows.filter(connection__in=names)

    def listed(self, rows: Any) -> Any:
        """The rows that the list shows. The others still have their page."""
        return rows

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        wanted = spellings(search_term)
        return (self.search(request, queryset, wanted) if wanted else queryset), False

    def search(self, request: HttpRequest, rows: QuerySet[Any], wanted: set[str]) -> QuerySet[Any]:
        """The rows that have one of these whole ids."""
        return rows

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(VIEW)

    def has_operate_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if not request.user.has_perms([VIEW, OPERATE]):
            return False
        return obj is None or is_served(obj)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if str(url.name).split("_")[-1] in self.views]

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[UncountedList]:
        return UncountedList

    def get_list_filter(self, request: HttpRequest | None) -> Any:
        if filters.ByConnection in self.list_filter:
            return [*self.list_filter, filters.ByOverviewName]
        return self.list_filter

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the list's own filters: any other could scan the table."""
        offered = self.get_list_filter(request)
        parameters = [getattr(entry, "parameter_name", None) for entry in offered]
        return lookup in parameters

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method == "POST" and not self.has_operate_permission(request):
            raise PermissionDenied
        return super().changelist_view(request, {"title": self.heading})

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied

        row = self.find(request, object_id)
        if not row:
            raise Http404
        return row

    def find(self, request: HttpRequest, object_id: str) -> Any:
        return super().get_object(request, object_id)

    def change_view(self, request: HttpRequest, object_id: str, *more: Any, **named: Any) -> Any:
        """A POST is a button, or an action of the list for this one row.

        Django's own POST would hold a transaction open while Apaleo or the engine is asked.
        """
        if request.method != "POST":
            return super().change_view(request, object_id, *more, **named)

        row = self.get_object(request, unquote(object_id))
        if not self.has_operate_permission(request, row):
            raise PermissionDenied

        action = request.POST.get("action", "")
        if action in self.buttons:
            response = getattr(self, action)(request, row)
        elif action in self.get_actions(request):
            selected = self.get_queryset(request).filter(pk=row.pk)
            response = getattr(self, action)(request, selected)
        else:
            raise BadRequest
        return response or HttpResponseRedirect(request.path)

    def render_change_form(self, request: HttpRequest, context: Any, *_: Any, **named: Any) -> Any:
        row = context["original"]
        context["owner"] = row if isinstance(row, Connection) else row.connection
        context["unserved"] = not is_served(row)
        context["may_act"] = self.has_operate_permission(request, row)
        return super().render_change_form(request, context | self.page(request, row), **named)

    def page(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """The context for the model's change_form.html."""
        return {}

    def record(
        self,
        request: HttpRequest,
        connection: str,
        what: str,
        note: str = "",
        run: Model | None = None,
    ) -> None:
        activity.record(connection, request.user.get_username(), what, note, run=run)


def is_served(row: Any) -> bool:
    """Whether the row's connection is in the connections file."""
    if isinstance(row, Connection):
        return row.name in configs()
    return row.connection_id in configs()


def require_unpaused(connection: Connection) -> None:
    if connection.paused_at:
        raise Paused


def plain(typed: str) -> str:
    """Text that is copied from a mail or a chat often has invisible marks, or a "#" in front."""
    kept = [character for character in typed if unicodedata.category(character)[0] != "C"]
    text = "".join(kept).strip()
    return text.removeprefix("#").strip()


def as_id(typed: str) -> str:
    """A mail program may break an id with a space, or make its hyphen a dash."""
    text = "".join(plain(typed).split()).replace("\N{MINUS SIGN}", "-")
    return "".join("-" if unicodedata.category(one) == "Pd" else one for one in text)


def spellings(typed: str) -> set[str]:
    """Apaleo writes its ids in capitals and the engine in small letters; people do neither."""
    text = as_id(typed)
    return {plain(typed), text, text.upper(), text.lower()} - {""}


@contextmanager
def telling_faults(
    request: HttpRequest, lead: str, on: Connection | None = None, tried_to: str = ""
) -> Iterator[None]:
    """Shows a fault as a message. If `on` is given, it also goes in that connection's activity."""
    try:
        yield
    except (RemoteError, Stopped, ImproperlyConfigured) as error:
        cause = str(error) or Failure.of(error).reason
        cause = cause.removesuffix(".")
        messages.error(request, f"{lead} {cause}.")
        if on:
            by = request.user.get_username()
            activity.record(on.name, by, f"could not {tried_to}", cause, failed=True)
