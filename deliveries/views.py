"""The endpoint that Apaleo posts to. It stores a delivery, answers, and fetches nothing."""

import logging
import time
from contextlib import suppress

from django import db
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from connections.config import Config, Loaded, digest, loaded
from connections.models import Connection
from deliveries import events
from deliveries.models import Delivery, Inbox
from deliveries.problems import NOT_FOUND, TRY_LATER, not_allowed, problem
from sync.mapping.versions import RESERVATION

log = logging.getLogger(__name__)

WAKE_EVERY = 0.1
woken_at: dict[str, float] = {}


@csrf_exempt
def receive(request: HttpRequest, secret: str) -> HttpResponse:
    reading = loaded()
    name = reading.name_for(secret) or rotated_elsewhere(secret, reading)
    if name is None:
        return problem(404, NOT_FOUND)
    if request.method != "POST":
        return not_allowed("POST")
    if len(request.body) < int(request.META.get("CONTENT_LENGTH") or 0):
        # With nothing left of it, it would pass as a health check.
        return problem(400, "The body is cut off.")
    try:
        event = events.parse(request.body)
    except events.NotAnEvent as fault:
        log.warning("%s: refused a delivery: %s", name, fault)
        return problem(400, str(fault))
    if event is None:
        return HttpResponse(status=200)
    try:
        store_once(name, event, reason_to_ignore(reading.configs[name], event))
    except db.Error as error:
        log.error("%s: cannot store a delivery: %s", name, type(error).__name__)
        return problem(503, TRY_LATER)
    return HttpResponse(status=202)


def rotated_elsewhere(secret: str, reading: Loaded) -> str | None:
    """Another instance may have read a new secret first, and moved the subscription to it."""
    rows = Connection.objects.filter(webhook_secret_hash=digest(secret))
    with suppress(db.Error):
        return next((n for n in rows.values_list("name", flat=True) if n in reading.configs), None)
    return None


def store_once(name: str, event: events.Event, ignored_because: str) -> None:
    try:
        store(name, event, ignored_because)
    except db.IntegrityError:
        # A second copy, unless the connection's row is gone: that one must not be acknowledged.
        if not Delivery.objects.filter(connection=name, event_id=event.id).exists():
            raise


def store(name: str, event: events.Event, ignored_because: str) -> None:
    now = timezone.now()
    object_type, object_id = event.key or ("", "")
    delivery = Delivery(
        connection_id=name,
        event_id=event.id,
        event_type=event.type,
        object_type=object_type,
        object_id=object_id,
        property_id=event.property_id,
        received_at=now,
        ignored_because=ignored_because,
    )
    if not delivery.ignored_because:
        delivery.save()
        wake(name)
        return
    delivery.state, delivery.finished_at = Delivery.State.IGNORED, now
    with transaction.atomic():
        delivery.save()
        Inbox.objects.filter(connection=name).update(ignored=F("ignored") + 1)


def wake(name: str) -> None:
    """In a burst, one look for many deliveries. The tick finds whatever that misses."""
    if time.monotonic() - woken_at.get(name, 0) > WAKE_EVERY:
        woken_at[name] = time.monotonic()
        inbox = Inbox.objects.filter(connection=name)
        # Far cheaper than asking what is due, and in a burst it mostly has its task.
        if inbox.filter(queued_at=None, lease_token=None).exists():
            inbox.enqueue_due()


def reason_to_ignore(config: Config, event: events.Event) -> str:
    if event.key is None:
        return "Its topic is neither reservation nor booking"
    # A booking can span properties, so only reading it tells whether it is this connection's.
    at_a_property = event.key.type == RESERVATION and event.property_id
    if at_a_property and not config.covers(event.property_id):
        return "Its property is not one of this connection's"
    return ""
