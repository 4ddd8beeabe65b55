"""What only the console's requests must pass. All others are answered under any host."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase

from guestgraph_apaleo.web.middleware import View

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def in_console(request: HttpRequest) -> bool:
    return f"{request.path_info}/".startswith("/admin/")


def guard_console(rest: View) -> View:
    def guarded(request: HttpRequest) -> HttpResponseBase:
        if not in_console(request):
            return rest(request)

        # Raises for a host that is not allowed.
        request.get_host()
        # PostgreSQL takes no NUL, not even to compare with.
        if "%00" in request.get_full_path():
            raise BadRequest
        response = rest(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return guarded
