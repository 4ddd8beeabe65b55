"""Each address has one format, whatever the Accept header asks for."""

from collections.abc import Iterable
from typing import Any

from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


class OnlyRenderer(DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = list(renderers)[-1]
        return renderer, renderer.media_type


class JsonBody(JSONParser):
    def parse(self, *args: Any, **named: Any) -> Any:
        try:
            return super().parse(*args, **named)
        except (ParseError, RecursionError):
            # DRF's own text can quote the body, and it lets deep nesting through as a crash.
            raise ParseError("The body is not valid JSON.") from None
