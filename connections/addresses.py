"""What may stand in a URL: base addresses from configuration, and ids from outside."""

import re
from urllib.parse import quote, urlsplit

from pydantic import AnyHttpUrl

ENGINE_API = "/api/v1"


def base_url(text: str) -> str:
    """An http(s) URL that paths can be appended to."""
    text = text.strip().rstrip("/")
    url = AnyHttpUrl(text)
    if not re.fullmatch(r"https?://[^\s?#@\\/][^\s?#@\\]*", text, re.I) or not url.host:
        raise ValueError("not a base URL")
    return text


def engine_url(text: str) -> str:
    """In one form, whether or not it was given with the path of the engine's API."""
    return base_url(text).removesuffix(ENGINE_API)


def host_url(text: str) -> str:
    url = base_url(text)
    if urlsplit(url).path:
        raise ValueError("has a path")
    return url


def is_segment(text: str) -> bool:
    """Whether the text can be one path segment with no proxy reading more into it."""
    is_only_dots = not text.strip(".")
    has_meaning_in_a_url = re.search(r"[\s/\\?#%]", text)
    return text.isprintable() and not is_only_dots and not has_meaning_in_a_url


def segment(text: str) -> str:
    """Escape an id so that it stays one path segment."""
    escaped = quote(text, safe="", errors="replace")
    # HTTP libraries resolve `..` even when it is escaped once.
    if not escaped.strip("."):
        return escaped.replace(".", "%252E")
    return escaped
