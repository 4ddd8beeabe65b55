"""The HTTP/1.1 wire: a loopback socket that turns requests into calls of one function."""

import contextlib
import socket
import socketserver
import sys
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs

from requests.structures import CaseInsensitiveDict

from .messages import Part, Request, Response

PHRASES = {status.value: status.phrase for status in HTTPStatus}
SECONDS_PER_DRIP = 0.1


class Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, answer: Callable[[Request], Response], port: int) -> None:
        self.answer = answer
        self.closes_on_reuse = False
        self.connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", port), Exchange)

    def server_bind(self) -> None:
        # HTTPServer would look up its own host name, which can take seconds.
        socketserver.TCPServer.server_bind(self)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        self.connections.add(connection)
        return connection, address

    def close_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().close_request(request)

    def drop_connections(self) -> None:
        for connection in self.connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients that time out or are killed are part of the tests.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener
    is_reused = False

    def exchange(self) -> None:
        path, _, query = self.path.partition("?")
        values = parse_qs(query, keep_blank_values=True)
        request = Request(
            self.command,
            path,
            {name: ",".join(repeats) for name, repeats in values.items()},
            CaseInsensitiveDict(self.headers.items()),
            self.read_body(),
        )

        if self.is_reused and self.server.closes_on_reuse:
            response = Response(None)
        else:
            response = self.server.answer(request)
        self.is_reused = True
        if response.status is None:
            self.close_connection = True
            return

        headers, content = response.encode()
        if response.status != 204:
            headers.setdefault("Content-Length", str(len(content)))
        lines = [f"HTTP/1.1 {response.status} {PHRASES.get(response.status, '')}"]
        for name, value in headers.items():
            lines.append(f"{name}: {value}")
        head = "\r\n".join(lines) + "\r\n\r\n"
        self.write(head.encode("latin-1"), content, response.drips_from)

        # A fault may promise more bytes than it sends; the client then sees a cut-off answer.
        if int(headers.get("Content-Length", 0)) != len(content):
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = exchange

    def write(self, head: bytes, body: bytes, drips_from: Part | None) -> None:
        whole = head + body
        if drips_from is None:
            self.wfile.write(whole)
            return

        at_once = len(head) if drips_from == "body" else 0
        self.wfile.write(whole[:at_once])
        for byte in whole[at_once:]:
            time.sleep(SECONDS_PER_DRIP)
            self.wfile.write(bytes([byte]))

    def read_body(self) -> bytes:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        return body

    def log_message(self, format: str, *args: Any) -> None:
        pass
