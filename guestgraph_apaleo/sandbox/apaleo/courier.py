"""Posts webhook bodies, to loopback addresses and nowhere else."""

import http.client
import ipaddress
import json
from contextlib import closing
from urllib.parse import urlsplit

from ..messages import Document

TIMEOUT = 10


def loopback_address(url: str) -> tuple[str, int] | None:
    """No name is resolved, so none can lead off this machine."""
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        if host == "localhost":
            host = "127.0.0.1"
        if parts.scheme == "http" and ipaddress.ip_address(host).is_loopback:
            return host, parts.port or 80
    except ValueError:
        pass
    return None


def post(url: str, body: Document) -> bool:
    """Whether the endpoint answered 2xx. http.client follows no redirect and uses no proxy."""
    address = loopback_address(url)
    if address is None:
        return False
    parts = urlsplit(url)
    target = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"
    headers = {"Content-Type": "application/json", "Host": parts.netloc}
    try:
        with closing(http.client.HTTPConnection(*address, timeout=TIMEOUT)) as connection:
            connection.request("POST", target, json.dumps(body).encode(), headers)
            with connection.getresponse() as response:
                response.read()
                return 200 <= response.status < 300
    except (OSError, ValueError, http.client.HTTPException):
        return False
