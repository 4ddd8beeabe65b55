"""What may stand in a URL: base addresses from configuration, and ids from outside."""

import re
from urllib.parse import quote, urlsplit

from pydantic import AnyHttpUrl


def base_url(text: str) -> str:
    """An http(s) URL that paths can be appended to."""
    text = text.strip().rstrip("/")
    url = AnyHttpUrl(text)
    if not re.fullmatch(r"https?://[^\s?#@\\/][^\s?#@\\]*", text, re.I) or not url.host:
        raise ValueError("not a base URL")
    return text


def host_url(text: str) -> str:
    url = base_url(text)
    if urlsplit(url).path:
        raise ValueError("has a path")
    return url


def is_segment(text: str) -> bool:
    """Whether the text can be one path segment with no proxy reading more into it."""
    return text.isprintable() and bool(text.strip(".")) and not re.search(r"[\s/\\?#%]", text)


def segment(text: str) -> str:
    """Escape an id so that it stays one path segment."""
    escaped = quote(text, safe="", errors="replace")
    # HTTP libraries resolve `..` even when it is escaped once.
    return escaped if escaped.strip(".") else escaped.replace(".", "%252E")
