"""Middleware that gives every answer its length, and refuses a download that has no room."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from deliveries.problems import problem
from guestgraph_apaleo.admin.errors import error_page
from guestgraph_apaleo.admin.middleware import in_console
from sync.guest_ids.spool import NoRoom

RETRY_AFTER_SECONDS = 10


class Downloads(MiddlewareMixin):
    def process_response(self, request: HttpRequest, answer: HttpResponseBase) -> HttpResponseBase:
        """Without a length, a proxy that speaks HTTP/1.0 takes a broken-off answer for whole."""
        if isinstance(answer, HttpResponse):
            answer.setdefault("Content-Length", str(len(answer.content)))
        return answer

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, NoRoom):
            return None

        if in_console(request):
            refusal = error_page(503, "The export cannot be made now", str(error))
        else:
            refusal = problem(503, str(error), ("export-unavailable", "Export unavailable"))
        refusal["Retry-After"] = RETRY_AFTER_SECONDS
        return refusal
