"""gunicorn, on the socket that `serve` holds open across restarts."""

import logging
from socket import socket
from typing import Any

from gunicorn import util
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from deliveries.problems import TRY_LATER, problem
from guestgraph_apaleo.web.wsgi import Application

WORKERS, THREADS = 2, 5


class OurLogger(Logger):
    def setup(self, cfg: Any) -> None:
        """gunicorn's errors quote the request's path, so they go through our formatter."""
        self.error_log.propagate = True
        self.error_log.setLevel(logging.ERROR)


def write_problem(client: socket, status: int, reason: str, message: str) -> None:
    """Takes the place of gunicorn's HTML page for a request that never reaches Django."""
    refusal = problem(status, TRY_LATER if status == 500 else "The request cannot be read.")
    refusal["Content-Length"], refusal["Connection"] = len(refusal.content), "close"
    util.write_nonblock(client, f"HTTP/1.1 {status} {reason}\r\n".encode() + refusal.serialize())


class WebServer(BaseApplication):
    def __init__(self, socket_fd: int) -> None:
        self.socket_fd = socket_fd
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.socket_fd}",
            "worker_class": "gthread",
            "workers": WORKERS,
            # Apaleo's health check arrives while a thread is waiting for its subscription call.
            "threads": THREADS,
            "preload_app": True,
            "graceful_timeout": 5,
            "keepalive": 75,
            "logger_class": OurLogger,
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # gunicorn has no setting for this.
        util.write_error = write_problem  # type: ignore[assignment]
        return Application()
