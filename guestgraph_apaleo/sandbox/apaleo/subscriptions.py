"""Apaleo's subscription endpoints."""

import re

from ..messages import Document, Refusal, Request, Response
from .account import Account
from .courier import loopback_address
from .reads import invalid

EVENT = re.compile(r"[a-z-]+/([a-z-]+|\*)")


def answer_collection(account: Account, request: Request) -> Response:
    if request.method == "GET":
        subscriptions = list(account.subscriptions.values())
        if not subscriptions:
            return Response(204)
        return Response(200, subscriptions)
    if request.method == "POST":
        return Response(201, {"id": account.add_subscription(_vetted(account, request))})
    raise Refusal(405)


def answer_single(account: Account, request: Request, id: str) -> Response:
    subscription = _find(account, id)
    if request.method == "GET":
        return Response(200, subscription)
    if request.method == "DELETE":
        if account.subscriptions.pop(id, None) is None:
            return Response(404)
        return Response(204)
    if request.method == "PUT":
        wanted = _vetted(account, request)
        with account.lock:
            # It may have been deleted during the health check.
            created = _find(account, id).get("created")
            account.subscriptions[id] = {"id": id, "created": created, **wanted}
        return Response(200)
    raise Refusal(405)


def _find(account: Account, id: str) -> Document:
    subscription = account.subscriptions.get(id)
    if subscription is None:
        raise Refusal(404)
    return subscription


def _is_event(name: object) -> bool:
    return EVENT.fullmatch(str(name)) is not None


def _vetted(account: Account, request: Request) -> Document:
    """Holds no lock: the endpoint may call Apaleo while it answers the health check."""
    try:
        body = request.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Refusal(400)

    url = body.get("endpointUrl")
    if not isinstance(url, str) or not (url.startswith("https://") or loopback_address(url)):
        raise invalid(f"endpointUrl: '{url}' is not an HTTPS address.")

    events = body.get("events")
    if not (isinstance(events, list) and events and all(map(_is_event, events))):
        raise invalid(f"events: '{events}' is not a list of topic/type.")
    if account.refused_events.intersection(events):
        raise invalid("events: one of them is not known.")
    if account.forbidden_topics & {event.partition("/")[0] for event in events}:
        raise Refusal(403)

    properties = body.get("propertyIds")
    if not isinstance(properties, list | None):
        raise invalid(f"propertyIds: '{properties}' is not a list.")
    unknown = [id for id in properties or [] if str(id) not in account.properties]
    if unknown:
        raise Refusal(422, {"type": "InvalidPropertyId", "message": f"Unknown: {unknown}."})

    if not account.health_check(url):
        raise Refusal(422, {"type": "HealthcheckFailed", "message": f"No 2xx from {url}."})
    stored = [event for event in events if event not in account.dropped_events]
    return {"endpointUrl": url, "events": stored, "propertyIds": properties or []}
