"""A JSON hook on loopback."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

SECRETS = PASSWORD, TOKEN = "hook-password-4be1", "hook-token-90d2c7"


class Hook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"json://alerts:{PASSWORD}@127.0.0.1:{self.server_port}/{TOKEN}"
        self.taken, self.calls, self.status = [], 0, 200
        self.dead_target = None
        # A test clears it to make the hook hang.
        self.answering = Event()
        self.answering.set()
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    @property
    def titles(self):
        return [message["title"].partition(": ")[2] for message in self.taken]

    def close(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hook.calls += 1
        hook.answering.wait()
        status = hook.status
        if hook.dead_target and message.get("topic") == hook.dead_target:
            status = 403
        if status == 200:
            hook.taken.append(message)
        with suppress(OSError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(self.path.encode())

    def log_message(self, *args):
        pass
