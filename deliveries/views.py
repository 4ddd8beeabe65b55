"""The endpoint that Apaleo posts to. It stores a delivery, answers, and fetches nothing."""

import logging
import time
from contextlib import suppress

from django import db
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from connections.config import Config, digest, loaded
from connections.models import Connection
from deliveries import events
from deliveries.models import Delivery, Inbox
from deliveries.problems import NOT_FOUND, TRY_LATER, not_allowed, problem
from sync.mapping.versions import RESERVATION

log = logging.getLogger(__name__)

# Seconds.
CHECK_QUEUE_EVERY = 0.1
queue_checked_at: dict[str, float] = {}


@csrf_exempt
def receive(request: HttpRequest, secret: str) -> HttpResponse:
    loaded_file = loaded()
    name = loaded_file.name_for(secret)
    if name is None:
        # Another instance may have read a new secret first, and moved the subscription to it.
        rows = Connection.objects.filter(webhook_secret_hash=digest(secret))
        with suppress(db.Error):
            name = next((row.name for row in rows if row.name in loaded_file.configs), None)
    if name is None:
        return problem(404, NOT_FOUND)
    if request.method != "POST":
        return not_allowed("POST")
    if len(request.body) < int(request.META.get("CONTENT_LENGTH") or 0):
        # If all of it were missing, it would pass for a health check.
        return problem(400, "The body is cut off.")

    try:
        event = events.parse(request.body)
    except events.NotAnEvent as fault:
        log.warning("%s: refused a delivery: %s", name, fault)
        return problem(400, str(fault))
    if event is None:
        return HttpResponse(status=200)

    try:
        store_once(name, event, loaded_file.configs[name])
    except db.Error as error:
        log.error("%s: cannot store a delivery: %s", name, type(error).__name__)
        return problem(503, TRY_LATER)
    return HttpResponse(status=202)


def store_once(name: str, event: events.Event, config: Config) -> None:
    delivery = Delivery(
        connection_id=name, event_id=event.id, event_type=event.type, property_id=event.property_id
    )
    if event.key is None:
        delivery.ignored_because = "Its topic is neither reservation nor booking"
    else:
        delivery.object_type, delivery.object_id = event.key
        # A booking can span properties, so whose it is shows only once it has been read.
        at_a_property = event.key.type == RESERVATION and event.property_id
        if at_a_property and not config.covers(event.property_id):
            delivery.ignored_because = "Its property is not one of this connection's"

    try:
        if delivery.ignored_because:
            delivery.state = Delivery.State.IGNORED
            delivery.finished_at = delivery.received_at
            with transaction.atomic():
                delivery.save()
                Inbox.objects.filter(connection=name).update(ignored=F("ignored") + 1)
        else:
            delivery.save()
    except db.IntegrityError:
        # A second copy is fine. If the connection's row is gone, nothing may be acknowledged.
        if not Delivery.objects.filter(connection=name, event_id=event.id).exists():
            raise

    if not delivery.ignored_because:
        enqueue_inbox(name)


def enqueue_inbox(name: str) -> None:
    """Checks the queue at most every 0.1 s. The tick in `serve` enqueues whatever this misses."""
    now = time.monotonic()
    if now - queue_checked_at.get(name, 0) <= CHECK_QUEUE_EVERY:
        return
    queue_checked_at[name] = now

    inbox = Inbox.objects.filter(connection=name)
    # In a burst it mostly has a task already, which is far cheaper to ask than what is due.
    if inbox.filter(queued_at=None, lease_token=None).exists():
        inbox.enqueue_due()
