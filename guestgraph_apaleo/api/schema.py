"""What the OpenAPI document needs beyond the shapes."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiResponse, extend_schema

from deliveries.events import MAX_ID_LENGTH
from guestgraph_apaleo.api.serializers import Problem

View = TypeVar("View", bound=Callable[..., Any])
PROBLEM = "application/problem+json"


def operation(
    name: str, summary: str, success: Any, *refusals: int, query: Any = None, body: Any = None
) -> Callable[[View], View]:
    """`success` is the shape of a 200, or else the answers by status. A query can be refused."""
    responses: dict[Any, Any] = dict(success) if isinstance(success, dict) else {200: success}
    for status in sorted([401, 503, *refusals, *([400] if query else [])]):
        responses[status, PROBLEM] = OpenApiResponse(Problem, HTTPStatus(status).phrase)

    return extend_schema(
        name,
        summary=summary,
        tags=["Operations"],
        parameters=[query] if query else None,
        request=body,
        responses=responses,
    )


class OpsTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "guestgraph_apaleo.api.token.OpsToken"
    name = "OpsToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class ReadTokenScheme(OpsTokenScheme):  # type: ignore[no-untyped-call]
    target_class = "guestgraph_apaleo.api.token.OpsOrReadToken"
    name = "OpsOrReadToken"


def add_plain_views(result: dict[str, Any], **hook: Any) -> dict[str, Any]:
    """The webhook and the health probe bypass DRF, for speed, so it does not find them."""
    text = {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH}
    data = {"type": "object", "properties": {"entityId": text}}
    event = json_body(
        ["id", "topic", "type"], id=text, topic=text, type=text, propertyId=text, data=data
    )

    problem = {PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    responses: dict[str, Any] = {
        "200": {"description": "A health check, or an empty body"},
        "202": {"description": "Stored, now or before"},
    }
    for status in (400, 404, 413, 503):
        responses[str(status)] = {"description": HTTPStatus(status).phrase, "content": problem}

    webhook = {
        "operationId": "receiveApaleoEvent",
        "summary": "Store one delivery, or answer Apaleo's health check",
        "tags": ["Webhook"],
        "parameters": [{"name": "secret", "in": "path", "required": True, "schema": text}],
        "requestBody": {"content": event},
        "responses": responses,
    }

    state = json_body(["status"], status={"enum": ["UP", "DOWN"]})
    health = {
        "operationId": "getHealth",
        "summary": "Whether this process can store a delivery",
        "tags": ["Operations"],
        "responses": {
            "200": {"description": "It can", "content": state},
            "503": {"description": "It cannot", "content": state},
        },
    }

    result["paths"]["/apaleo/events/{secret}"] = {"post": webhook}
    result["paths"]["/actuator/health"] = {"get": health}
    return result


def json_body(required: list[str], **members: Any) -> dict[str, Any]:
    schema = {"type": "object", "required": required, "properties": members}
    return {"application/json": {"schema": schema}}
