"""The admin site: its own pages, its menu, and its login."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_safe

from connections.admin import confirm
from connections.admin.base import VIEW
from connections.templatetags.console import admin_url
from deliveries.models import Delivery
from guestgraph_apaleo.admin import fleet, logins, overview
from guestgraph_apaleo.admin.search import by_contact, by_id, field
from guestgraph_apaleo.models import Action, ConnectionLimit
from sync.models import ApaleoObject, HeldGuestId, LeftGuestId, Run, WithheldContact

MENU: list[Any] = [
    Delivery,
    ApaleoObject,
    HeldGuestId,
    WithheldContact,
    LeftGuestId,
    Run,
    Action,
    User,
]
# Django's own views that would look a row up past its ModelAdmin, and that no page uses.
UNUSED = ("autocomplete", "view_on_site")


class Console(admin.AdminSite):
    site_header = site_title = "Apaleo connector"
    site_url = None
    enable_nav_sidebar = False
    final_catch_all_view = False

    def get_urls(self) -> list[Any]:
        search = require_http_methods(["GET", "HEAD", "POST"])(self.search)
        result = require_safe(partial(self.page, "admin/search_result.html", by_contact.context))
        question = require_safe(partial(self.page, "admin/confirm.html", confirm.context))
        django_urls = [url for url in super().get_urls() if getattr(url, "name", "") not in UNUSED]
        return [
            path("search/", self.admin_view(search), name="search"),
            path("search/<slug:token>/", self.admin_view(result), name="search_result"),
            path("confirm/<slug:token>/", self.admin_view(question), name="confirm"),
            *django_urls,
        ]

    def limit_of(self, request: HttpRequest) -> list[str] | None:
        """Read once for each request, so that a new limit holds from the user's next click."""
        cache = vars(request)
        if "limit" not in cache:
            cache["limit"] = ConnectionLimit.names_for(request.user)
        limit: list[str] | None = cache["limit"]
        return limit

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if request.method == "POST":
            return fleet.press(request) or redirect(request.get_full_path())
        return self.page("admin/overview.html", overview.context, request)

    def search(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm(VIEW):
            raise PermissionDenied
        if request.method == "POST":
            return redirect(field.submit(request))

        context = by_id.context(request)
        if "only" in context:
            return redirect(context["only"])
        return TemplateResponse(request, "admin/search.html", self.each_context(request) | context)

    def page(
        self, template: str, fill: Callable[..., Any], request: HttpRequest, **path: str
    ) -> TemplateResponse:
        if not request.user.has_perm(VIEW):
            raise PermissionDenied
        context = self.each_context(request) | fill(request, **path)
        return TemplateResponse(request, template, context)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        # Each entry's heading, its URL, and whether the user is there.
        menu = []
        if request.user.has_perm(VIEW):
            home = reverse("admin:index")
            menu.append(("Overview", home, request.path == home))

        for model in MENU:
            model_admin: Any = self.get_model_admin(model)
            if not model_admin.has_view_permission(request):
                continue

            url = admin_url(model)
            is_here = request.path.startswith(url)
            if model is ApaleoObject:
                # Most objects are not refused, so their page is not under that entry.
                is_here = request.path == url
            menu.append((model_admin.heading, url, is_here))
        return super().each_context(request) | {"menu": menu}

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """The menu takes its place."""
        return []

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().password_change(request, extra_context)
        if request.method == "POST" and response.status_code == 302:
            user: Any = request.user
            logins.unlock(user)
            self.get_model_admin(User).log_change(request, user, "Set a new password")
        return response

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().login(request, extra_context)
        if request.method == "POST" and response.status_code == 302:
            logins.remember_browser(response, request.user.get_username())
        return response
