"""The stand-in for the GuestGraph engine: its routes under /api/v1."""

import re
import secrets
import time
from typing import Any
from urllib.parse import unquote

from . import views
from .clock import spell
from .graph import Graph, Guest, new_id
from .messages import Document, Refusal, Request, Response
from .server import Server
from .tenant import Tenant

PREFIX = "/api/v1/"
MOST_BYTES = 5 * 1024 * 1024
MOST_RECORDS = 1000
SOURCE_CODE = re.compile(r"[a-z0-9][a-z0-9-]*")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
KINDS = {
    400: "invalid-request",
    401: "unauthorized",
    404: "not-found",
    409: "conflict",
    410: "guest-retired",
    413: "payload-too-large",
    500: "internal-error",
}


def refusal(status: int, detail: str, kind: str = "", **members: Any) -> Refusal:
    body = views.problem(status, kind or KINDS[status], detail) | members
    return Refusal(status, body, {"Content-Type": "application/problem+json"})


class Engine(Server):
    def __init__(self, port: int = 0) -> None:
        super().__init__(port)
        self.tenants: dict[str, Tenant] = {}
        self.record_latency = 0.0
        self.store = True
        self.retired_ids = True

    def add_tenant(self, key: str | None = None) -> Tenant:
        tenant = Tenant(key or f"key-{secrets.token_hex(16)}")
        self.tenants[tenant.key] = tenant
        self.secrets.add(tenant.key)
        return tenant

    def handle(self, request: Request) -> Response:
        if not request.path.startswith(PREFIX):
            raise refusal(404, "No such path")
        if len(request.body) > MOST_BYTES:
            raise refusal(413, f"The body is over {MOST_BYTES} bytes")
        tenant = self.tenants.get(request.headers.get("X-API-Key", ""))
        if tenant is None:
            raise refusal(401, "No tenant has this key")
        route = [request.method, *map(unquote, request.path.removeprefix(PREFIX).split("/"))]
        if route == ["POST", "records"]:
            return self._ingest(tenant, _parsed(request))
        with tenant.lock:
            return self._route(tenant.graph, route, request)

    def _route(self, graph: Graph, route: list[str], request: Request) -> Response:
        match route:
            case "POST", "source-systems":
                return _register(graph, _fields(request))
            case "GET", "config", "matching":
                config = {"autoMergeThreshold": 1.0, "reviewFloor": 0.75}
                return Response(200, config | {"reviewThreshold": graph.review_threshold})
            case "GET", "source-objects", source, kind, id:
                if (source, kind, id) not in graph.objects:
                    raise refusal(404, "No such source object")
                return Response(200, views.source_object(graph, (source, kind, id)))
            case "GET", "guests", id:
                if self.retired_ids and id in graph.retired:
                    return Response(200, views.retired_guest(graph, id))
                status = {"status": "ACTIVE"} if self.retired_ids else {}
                return Response(200, views.active_guest(self._active(graph, id)) | status)
            case "GET", "guests", id, "records":
                records = self._active(graph, id).records
                return Response(200, {"records": [views.source_record(r) for r in records]})
            case "POST", "guests", id, "unmerge":
                return _unmerge(graph, self._active(graph, id), _fields(request))
            case "POST", "match-reviews", id:
                return _decide(graph, id, _fields(request))
        raise refusal(404, "No such path")

    def _ingest(self, tenant: Tenant, body: object) -> Response:
        records = body if isinstance(body, list) else [body]
        if not 1 <= len(records) <= MOST_RECORDS:
            raise refusal(400, f"Send 1 to {MOST_RECORDS} records")
        results = []
        for record in records:
            if self._stopped.is_set():
                return Response(None)
            results.append(tenant.ingest(record, self.record_latency, self.store))
        # A record that is not sent in an array fails the request.
        if records is not body and (problem := results[0]["problem"]):
            raise refusal(problem["status"], problem["detail"])
        return Response(200, {"results": results})

    def _active(self, graph: Graph, id: str) -> Guest:
        if not UUID.fullmatch(id):
            raise refusal(400, "A guest id is a UUID")
        if id in graph.guests:
            return graph.guests[id]
        if self.retired_ids and id in graph.retired:
            retired = views.retired_guest(graph, id)
            raise refusal(
                410,
                "This guest id is retired",
                guestId=id,
                resolutionStatus=retired["status"],
                currentGuestIds=retired["currentGuestIds"],
            )
        raise refusal(404, "No such guest")


def _parsed(request: Request) -> object:
    try:
        return request.json()
    except ValueError:
        raise refusal(400, "The body is not JSON") from None


def _fields(request: Request) -> Document:
    body = _parsed(request)
    if not isinstance(body, dict):
        raise refusal(400, "The body is not an object")
    return body


def _register(graph: Graph, body: Document) -> Response:
    code, name = body.get("code"), body.get("name")
    if not (isinstance(code, str) and SOURCE_CODE.fullmatch(code) and name):
        raise refusal(400, "A source system needs a lower-case code and a name")
    if code in graph.source_systems:
        raise refusal(409, f"{code} is registered already")
    graph.source_systems.add(code)
    created = spell(time.time())
    return Response(201, {"id": new_id(), "code": code, "name": name, "createdAt": created})


def _unmerge(graph: Graph, guest: Guest, body: Document) -> Response:
    ids = body.get("sourceRecordIds")
    owned = [record.id for record in guest.records]
    if not (isinstance(ids, list) and ids and all(id in owned for id in ids)):
        raise refusal(400, "Name one or more of this guest's records", "invalid-unmerge")
    if len(owned) == 1:
        raise refusal(400, "A guest with one record cannot be unmerged", "invalid-unmerge")
    detached = graph.unmerge(guest.id, ids, rematch=True)
    outcome = {
        "unmergeEventId": new_id(),
        "remainingGuestId": guest.id if guest.id in graph.guests else None,
        "detachedRecords": [{"sourceRecordId": r.id, "guestId": r.guest_id} for r in detached],
    }
    return Response(200, outcome)


def _decide(graph: Graph, id: str, body: Document) -> Response:
    review = graph.reviews.get(id)
    if review is None:
        raise refusal(404, "No such review")
    if body.get("decision") not in ("CONFIRM", "REJECT"):
        raise refusal(400, "The decision is CONFIRM or REJECT")
    if review.status != "PENDING":
        raise refusal(409, "This review is decided already", "review-already-decided")
    review.status = f"{body['decision']}ED"
    candidates, _ = graph.follow(review.candidate_id)
    if review.status == "CONFIRMED" and candidates and review.record.guest_id in graph.guests:
        graph.merge(candidates[0], review.record.guest_id)
    return Response(200, views.match_review(review))
