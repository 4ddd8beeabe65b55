"""The health probe, and the answers that replace Django's error pages."""

import sys

from django import db
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from deliveries.problems import NOT_FOUND, TRY_LATER, not_allowed, problem
from guestgraph_apaleo.models import Heartbeat


@csrf_exempt
def health(request: HttpRequest) -> HttpResponse:
    if request.method not in ("GET", "HEAD"):
        return not_allowed("GET, HEAD")
    try:
        # A write, since the question is whether a delivery could be stored.
        Heartbeat(queue="web", beat_at=timezone.now()).save()
    except db.Error:
        return JsonResponse({"status": "DOWN"}, status=503)
    return JsonResponse({"status": "UP"})


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return problem(400, "The request cannot be read, or names a host that is not served.")


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return problem(404, NOT_FOUND)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if isinstance(error, UnreadablePostError):
        return bad_request(request)
    # A read-only session, as in a failover, gives an InternalError.
    database_down = isinstance(error, db.OperationalError | db.InterfaceError | db.InternalError)
    return problem(503 if database_down else 500, TRY_LATER)
