"""Checks that every request passes before it reaches a view."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from deliveries.problems import not_allowed, problem

View = Callable[[HttpRequest], HttpResponseBase]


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
