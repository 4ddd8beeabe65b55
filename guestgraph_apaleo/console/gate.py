"""Parts the console's requests from all others, which need no session, CSRF or host check."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from guestgraph_apaleo.web.middleware import View

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def in_console(request: HttpRequest) -> bool:
    return f"{request.path_info}/".startswith("/admin/")


def console_only(rest: View) -> View:
    def gate(request: HttpRequest) -> HttpResponseBase:
        if not in_console(request):
            return straight_to_view(request)
        request.get_host()
        # PostgreSQL takes no NUL, not even to compare with.
        if "%00" in request.get_full_path():
            raise BadRequest
        response = rest(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return gate


def straight_to_view(request: HttpRequest) -> HttpResponseBase:
    request.resolver_match = match = resolve(request.path_info)
    response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
    return response.render() if isinstance(response, SimpleTemplateResponse) else response
