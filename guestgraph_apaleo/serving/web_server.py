"""waitress, on the socket that `serve` keeps open across restarts.

It reads a request whole before a thread takes it, and sends the answer after the thread has let go
of it. So a client that stalls blocks nobody.
"""

import signal
import socket
import sys
from typing import Any, cast

from django.conf import settings
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask

from deliveries.problems import problem

PROCESSES = 2
THREADS = 4


class Refusal(ErrorTask):
    """waitress' own text can quote the request."""

    def execute(self) -> None:
        error = cast(Any, self.request).error
        answer = problem(error.code, f"The request cannot be served: {error.reason.lower()}.")
        self.status = f"{error.code} {error.reason}"
        self.content_length = len(answer.content)
        self.response_headers = [("Content-Type", answer["Content-Type"])]
        self.set_close_on_finish()
        self.write(answer.content)


class Channel(HTTPChannel):
    error_task_class = Refusal

    def service(self) -> None:
        """Closes the connection after each answer, so that a client cannot pile answers up."""
        cast(Any, self).requests[0].headers["CONNECTION"] = "close"
        super().service()

    def writable(self) -> bool:
        """waitress drops an idle client at the next write, which a stalled one never allows."""
        if self.will_close and not self.requests:
            self.handle_close()
            return False
        return super().writable()


def run(application: Any, listener: socket.socket) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    create(application, listener).run()


def create(application: Any, listener: socket.socket) -> Any:
    # A body that is a little too large is read, so that its sender gets to see the 413.
    largest_body = 2 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        backlog=2048,
        connection_limit=900,
        asyncore_use_poll=True,
        channel_timeout=75,
        max_request_header_size=32 * 1024,
        max_request_body_size=largest_body,
        # Nothing goes to a temporary file.
        inbuf_overflow=2 * largest_body,
        outbuf_overflow=sys.maxsize,
        # No thread waits for a reader. A client has one answer at a time, and large ones are files.
        outbuf_high_watermark=sys.maxsize,
        clear_untrusted_proxy_headers=False,
        ident=None,
    )
    server.channel_class = Channel
    return server
