"""gunicorn, on the socket that `serve` holds open across restarts."""

import logging
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from guestgraph_apaleo.web.wsgi import Application

WORKERS, THREADS = 2, 5


class OurLogger(Logger):
    def setup(self, cfg: Any) -> None:
        """gunicorn's errors quote the request's path, so they go through our formatter."""
        self.error_log.propagate = True
        self.error_log.setLevel(logging.ERROR)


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
        return Application()
