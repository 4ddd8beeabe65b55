"""The admin site: its pages, its menu, and who gets in."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse

from deliveries.models import Delivery
from guestgraph_apaleo.console import (
    accounts,
    connection,
    deliveries,
    logins,
    objects,
    overview,
    refused,
    runs,
    search,
    splits,
)
from guestgraph_apaleo.console.actions import may_operate, may_view
from guestgraph_apaleo.console.lists import Rows
from guestgraph_apaleo.models import Action
from sync.models import ApaleoObject, HeldGuestId, Run

LISTS: dict[Any, type[Rows]] = {
    Delivery: deliveries.Deliveries,
    ApaleoObject: refused.RefusedObjects,
    HeldGuestId: splits.Splits,
    Run: runs.Runs,
    Action: accounts.Activity,
}
PAGES: list[tuple[str, str, Callable[..., HttpResponse]]] = [
    ("index", "", overview.page),
    ("search", "search/", search.page),
    ("object", "object/", objects.page),
    ("connection", "connection/<str:name>/", connection.page),
    ("delivery", "delivery/<int:pk>/", deliveries.page),
    ("run", "run/<uuid:pk>/", runs.page),
    ("split", "split/<int:pk>/", splits.page),
]


class Console(admin.AdminSite):
    site_header = site_title = "Apaleo connector"
    site_url = None
    enable_nav_sidebar = False
    final_catch_all_view = False

    def get_urls(self) -> list[Any]:
        pages = [path(route, self.page(view), name=name) for name, route, view in PAGES]
        return [*pages, *super().get_urls()]

    def page(self, view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        """Looking takes one permission, and any POST the other."""

        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not may_view(request) or (request.method == "POST" and not may_operate(request)):
                raise PermissionDenied
            response = view(request, **arguments)
            if isinstance(response, TemplateResponse):
                response.context_data = self.each_context(request) | (response.context_data or {})
            return response

        return self.admin_view(guarded)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"menu": self.menu(request)}

    def menu(self, request: HttpRequest) -> list[tuple[str, str, bool]]:
        home = reverse("admin:index")
        lists = {model: rows.heading for model, rows in LISTS.items()}
        if self.get_model_admin(User).has_view_permission(request):
            lists[User] = "Users"
        entries = [("Overview", home, request.path == home)]
        for model, label in lists.items():
            url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
            entries.append((label, url, request.path.startswith(url)))
        return entries

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The menu takes its place."""
        return []

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().login(request, extra_context)
        if request.method == "POST" and response.status_code == 302:
            logins.remember_browser(response, request.user.get_username())
        return response


console = Console()
console.register(User, accounts.Users)
for model, rows in LISTS.items():
    console.register(model, rows)
