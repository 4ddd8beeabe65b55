"""The WSGI application."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import is_valid_path

from connections import config


class Application(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:  # type: ignore[override]
        config.catch_up()

        # A proxy may pass the public URL's path on, or take it off. WSGI spells a path unescaped,
        # one character to a byte.
        prefix = unquote_to_bytes(settings.FORCE_SCRIPT_NAME or "").decode("latin-1")
        path = environ["PATH_INFO"]
        if prefix and path.startswith(f"{prefix}/") and not is_valid_path(path):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        return super().__call__(environ, start_response)
