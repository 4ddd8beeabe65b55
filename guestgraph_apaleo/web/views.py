"""The health probe."""

from django import db
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from deliveries.problems import not_allowed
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
