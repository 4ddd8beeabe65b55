"""What replaces Django's error pages: a page in the console, and problem details elsewhere.

Only the 403 reads a session, since the database may be down.
"""

import sys
from typing import Any

from django import db
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.shortcuts import render
from django.template.loader import render_to_string

from deliveries.problems import NOT_FOUND, TRY_LATER, problem
from guestgraph_apaleo.web.middleware import in_console

PAGES = {
    400: (
        "This request cannot be read",
        "Check the address. The console answers only under the host of CONNECTOR_PUBLIC_URL.",
    ),
    404: ("There is nothing here", "Check the address. Old deliveries and runs are deleted."),
    500: ("The console failed", "The connector's log says where. Try again in a moment."),
    503: ("The database does not answer", "Check that it is running, then load this page again."),
}


def error_page(status: int, title: str, advice: str) -> HttpResponse:
    html = render_to_string("admin/error.html", {"title": title, "advice": advice})
    return HttpResponse(html, status=status)


def refuse(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    if in_console(request):
        return error_page(status, *PAGES[status])
    return problem(status, detail)


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return refuse(request, 400, "The request cannot be read, or names a host that is not served.")


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return refuse(request, 404, NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, UnreadablePostError):
        return bad_request(request)
    # A read-only session, as in a failover, gives an InternalError.
    database_down = isinstance(error, db.OperationalError | db.InterfaceError | db.InternalError)
    return refuse(request, 503 if database_down else 500, TRY_LATER)


def forbidden(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    """With the header, so that a user who may see nothing can still log out."""
    advice = (
        "Looking needs the group Viewer. Acting needs the group Operator, and a connection that "
        "is still in the file. Acting on all connections at once needs an account that is not "
        "limited to some. A superuser gives out these rights."
    )
    context = admin.site.each_context(request) | {"title": "This is not allowed", "advice": advice}
    return render(request, "admin/error.html", context, status=403)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(
        403,
        "This form has expired",
        "Nothing was changed. Go back, load the page again and retry. If this keeps happening, "
        "allow cookies and open the console under CONNECTOR_PUBLIC_URL.",
    )


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    response = error_page(
        429,
        "Too many failed logins",
        f"Try again in {seconds // 60} minutes, or from a browser in which you logged in before. "
        "A superuser can let you in sooner: under Users, they open your account and tick Unlock, "
        "or set a new password.",
    )
    response["Retry-After"] = seconds
    return response
