"""How the engine turns a request down, and reading a body that it may turn down."""

from typing import Any

from ..messages import Document, Refusal, Request
from . import views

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


def parsed(request: Request) -> object:
    try:
        return request.json()
    except ValueError:
        raise refusal(400, "The body is not JSON") from None


def fields(request: Request) -> Document:
    body = parsed(request)
    if not isinstance(body, dict):
        raise refusal(400, "The body is not an object")
    return body
