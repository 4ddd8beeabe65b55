"""What every request and answer passes, and what only the console's do."""

from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from deliveries.problems import not_allowed, problem

View = Callable[[HttpRequest], HttpResponseBase]

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def set_length(view: View) -> View:
    """Without a length, a proxy that speaks HTTP/1.0 takes a broken-off answer for whole."""

    def measured(request: HttpRequest) -> HttpResponseBase:
        answer = view(request)
        if isinstance(answer, HttpResponse):
            answer.setdefault("Content-Length", str(len(answer.content)))
        return answer

    return measured


def refuse_early(view: View) -> View:
    def checked(request: HttpRequest) -> HttpResponseBase:
        length = request.META.get("CONTENT_LENGTH") or "0"
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if not str(length).isdecimal():
            return problem(400, "The body is cut off, or its length cannot be read.")
        if float(length) > limit:
            return problem(413, f"The body is larger than {limit} bytes.")
        if request.path.startswith(settings.STATIC_URL) and request.method not in ("GET", "HEAD"):
            return not_allowed("GET, HEAD")
        return view(request)

    return checked


def in_console(request: HttpRequest) -> bool:
    return f"{request.path_info}/".startswith("/admin/")


def guard_console(rest: View) -> View:
    def guarded(request: HttpRequest) -> HttpResponseBase:
        if not in_console(request):
            return rest(request)

        # Raises for a host that is not allowed. All else is answered under any host.
        request.get_host()
        # PostgreSQL takes no NUL, not even to compare with.
        if "%00" in request.get_full_path():
            raise BadRequest
        response = rest(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return guarded
