"""Apaleo's subscription endpoints."""

import re

from ..messages import Document, Refusal, Request, Response
from .account import Account
from .courier import loopback_address
from .reads import invalid

EVENT = re.compile(r"[a-z-]+/([a-z-]+|\*)")


def answer_collection(account: Account, request: Request) -> Response:
    if request.method == "GET":
        found = list(account.subscriptions.values())
        return Response(200, found) if found else Response(204)
    if request.method == "POST":
        return Response(201, {"id": account.add_subscription(_vetted(account, request))})
    raise Refusal(405)


def answer_single(account: Account, request: Request, id: str) -> Response:
    subscription = _find(account, id)
    if request.method == "GET":
        return Response(200, subscription)
    if request.method == "DELETE":
        return Response(404 if account.subscriptions.pop(id, None) is None else 204)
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


def _vetted(account: Account, request: Request) -> Document:
    """Holds no lock: the endpoint may call Apaleo while it answers the health check."""
    try:
        body = request.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Refusal(400)
    url, events, properties = body.get("endpointUrl"), body.get("events"), body.get("propertyIds")
    if not isinstance(url, str) or not (url.startswith("https://") or loopback_address(url)):
        raise invalid(f"endpointUrl: '{url}' is not an HTTPS address.")
    if not (isinstance(events, list) and events and all(EVENT.fullmatch(str(e)) for e in events)):
        raise invalid(f"events: '{events}' is not a list of topic/type.")
    if account.forbidden_topics & {event.partition("/")[0] for event in events}:
        raise Refusal(403)
    if not isinstance(properties, list | None):
        raise invalid(f"propertyIds: '{properties}' is not a list.")
    if unknown := [id for id in properties or [] if str(id) not in account.properties]:
        raise Refusal(422, {"type": "InvalidPropertyId", "message": f"Unknown: {unknown}."})
    if not account.health_check(url):
        raise Refusal(422, {"type": "HealthcheckFailed", "message": f"No 2xx from {url}."})
    stored = [event for event in events if event not in account.dropped_events]
    return {"endpointUrl": url, "events": stored, "propertyIds": properties or []}
