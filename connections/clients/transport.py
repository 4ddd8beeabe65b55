"""Gives `requests` a time limit for a whole answer.

Its own timeout applies to each read, so an answer that comes byte by byte would never run out.
"""

import http.client
import io
import os
import socket
import time
from functools import cache
from typing import Any

import requests
from requests.adapters import HTTPAdapter


class Countdown(io.RawIOBase):
    def __init__(self, raw: Any, sock: socket.socket) -> None:
        self.raw = raw
        self.sock = sock
        self.ends = time.monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> Any:
        left = self.ends - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self.sock.settimeout(left)
        return self.raw.readinto(buffer)

    def close(self) -> None:
        self.raw.close()
        super().close()


class TimedResponse(http.client.HTTPResponse):
    """Head and body together get the time that the socket allows for one read."""

    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(Countdown(self.fp.detach(), sock))


@cache
def timed(connection_class: type) -> type:
    return type(connection_class.__name__, (connection_class,), {"response_class": TimedResponse})


class Adapter(HTTPAdapter):
    """Serves one host. A sync makes more lookups than it sends records, so it skips what it can."""

    pool: Any = None

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        if self.pool is None:
            pool: Any = super().get_connection_with_tls_context(*args, **options)
            pool.ConnectionCls = timed(type(pool).ConnectionCls)
            self.pool = pool
        return self.pool

    def build_response(self, req: Any, resp: Any) -> requests.Response:
        """Without cookies and text encoding, which nothing here reads."""
        response = requests.Response()
        response.status_code = resp.status
        response.headers = resp.headers
        response.raw = resp
        return response


@cache
def adapter(url: str) -> Adapter:
    """Sockets are shared by all connections to a host. A session would share cookies too."""
    return Adapter(pool_maxsize=32)


os.register_at_fork(after_in_child=adapter.cache_clear)


@cache
def encoded_url(url: str) -> str:
    """A base URL as it goes on the wire, such as with its host name in ASCII."""
    return str(requests.Request("GET", url).prepare().url).rstrip("/")


@cache
def network(url: str) -> dict[str, Any]:
    """The proxy and CA settings of the environment, which are slow to look up for each call."""
    return dict(requests.Session().merge_environment_settings(url, {}, True, None, None))
