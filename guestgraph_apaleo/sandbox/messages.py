"""What the stand-ins receive and answer."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

Document = dict[str, Any]
Part = Literal["head", "body"]


@dataclass(slots=True)
class Request:
    method: str
    path: str
    # A lookup has an email or a phone here.
    query: dict[str, str] = field(repr=False)
    headers: Mapping[str, str]
    body: bytes
    # None while the request is open, and for good if its connection was dropped.
    status: int | None = None

    def json(self) -> Any:
        """Parses strictly: Python alone would accept NaN and Infinity."""
        return json.loads(self.body, parse_constant=_refuse_constant)


@dataclass(frozen=True, slots=True)
class Response:
    """`body` is bytes, text, or anything that JSON can hold. No status drops the connection."""

    status: int | None = 200
    body: Any = b""
    headers: Mapping[str, str] | None = None
    drips_from: Part | None = None

    def encode(self) -> tuple[dict[str, str], bytes]:
        content_type = "text/plain; charset=utf-8"
        if self.body is None:
            content = b""
        elif isinstance(self.body, bytes):
            content = self.body
        elif isinstance(self.body, str):
            content = self.body.encode()
        else:
            content = json.dumps(self.body, separators=(",", ":"), check_circular=False).encode()
            content_type = "application/json"

        headers = {}
        if content:
            headers["Content-Type"] = content_type
        for name, value in (self.headers or {}).items():
            headers[name.title()] = value
        return headers, content


class Refusal(Exception):
    """Ends a request early, with this answer."""

    def __init__(
        self, status: int, body: Any = b"", headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status)
        self.response = Response(status, body, headers)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
