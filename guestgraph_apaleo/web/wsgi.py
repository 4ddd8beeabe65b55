"""The WSGI application."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import is_valid_path
from gunicorn.http.errors import ParseException


class Application(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:  # type: ignore[override]
        drop_public_path(environ)
        if "HTTP_TRANSFER_ENCODING" in environ:
            unchunk(environ)
        return super().__call__(environ, start_response)


def drop_public_path(environ: dict[str, Any]) -> None:
    """A proxy may pass the public URL's path on, or take it off."""
    # Spelled as WSGI spells a path: unescaped, one character to a byte.
    prefix = unquote_to_bytes(settings.FORCE_SCRIPT_NAME or "").decode("latin-1")
    path = environ["PATH_INFO"]
    if prefix and path.startswith(f"{prefix}/") and not is_valid_path(path):
        environ["PATH_INFO"] = path.removeprefix(prefix)


def unchunk(environ: dict[str, Any]) -> None:
    """Django reads a body with no Content-Length as empty, which would pass as a health check."""
    try:
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ.update({"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))})
    except (OSError, ParseException):
        environ.update({"wsgi.input": BytesIO(), "CONTENT_LENGTH": "broken"})
