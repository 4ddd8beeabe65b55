"""The stand-in for the GuestGraph engine: its routes under /api/v1."""

import re
import secrets
import time
from operator import attrgetter
from urllib.parse import unquote

from ..clock import spell
from ..messages import Document, Request, Response
from ..server import Server
from . import config, lookup, reviews, views
from .entities import Guest, new_id
from .graph import Graph
from .refusals import fields, parsed, refusal
from .tenant import Tenant

PREFIX = "/api/v1/"
MOST_BYTES = 5 * 1024 * 1024
MOST_RECORDS = 1000
SOURCE_CODE = re.compile(r"[a-z0-9][a-z0-9-]*")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Engine(Server):
    def __init__(self, port: int = 0) -> None:
        super().__init__(port)
        self.tenants: dict[str, Tenant] = {}
        self.record_latency = 0.0
        self.read_latency = 0.0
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
            return self._ingest(tenant, parsed(request))
        if request.method == "GET" and self.read_latency:
            time.sleep(self.read_latency)
        with tenant.lock:
            return self._route(tenant.graph, route, request)

    def _route(self, graph: Graph, route: list[str], request: Request) -> Response:
        match route:
            case "POST", "source-systems":
                return _register(graph, fields(request))
            case "GET", "config", "matching":
                return config.matching(graph)
            case "PUT", "config", "matching":
                return config.set_matching(graph, fields(request))
            case "GET", "config", "identifier-rules":
                return config.rules(graph)
            case "POST", "config", "identifier-rules":
                return config.add_rule(graph, fields(request))
            case "DELETE", "config", "identifier-rules", id:
                return config.delete_rule(graph, id)
            case "GET", "source-objects", source, kind, id:
                if (source, kind, id) not in graph.objects:
                    raise refusal(404, "No such source object")
                return Response(200, views.source_object(graph, (source, kind, id)))
            case "GET", "guests":
                return lookup.find(graph, request.query)
            case "GET", "guests", id:
                if self.retired_ids and id in graph.retired:
                    return Response(200, views.retired_guest(graph, id))
                guest = views.active_guest(self._active(graph, id))
                if self.retired_ids:
                    guest["status"] = "ACTIVE"
                return Response(200, guest)
            case "GET", "guests", id, "records":
                records = sorted(self._active(graph, id).records, key=attrgetter("stored_at"))
                documents = [views.source_record(record) for record in records]
                return Response(200, {"records": documents})
            case "GET", "guests", id, "explain":
                events = graph.explain(self._active(graph, id).id)
                documents = [views.event(event) for event in events]
                return Response(200, {"guestId": id, "events": documents})
            case "POST", "guests", id, "unmerge":
                return _unmerge(graph, self._active(graph, id), fields(request))
            case "GET", "match-reviews":
                return reviews.page(graph, request.query)
            case "POST", "match-reviews", id:
                return reviews.decide(graph, id, fields(request))
            case "GET", "negative-rules":
                return reviews.negative_rules(graph, request.query)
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
        problem = results[0]["problem"]
        if problem and not isinstance(body, list):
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


def _register(graph: Graph, body: Document) -> Response:
    code = body.get("code")
    name = body.get("name")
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

    detached = []
    for record in graph.unmerge(guest.id, ids, rematch=True):
        detached.append({"sourceRecordId": record.id, "guestId": record.guest_id})
    outcome = {
        "unmergeEventId": new_id(),
        "remainingGuestId": guest.id if guest.id in graph.guests else None,
        "detachedRecords": detached,
    }
    return Response(200, outcome)
