"""The WSGI application on a port of the test's own process, for Apaleo to post to."""

from threading import Thread

import pytest
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler

from guestgraph_apaleo.web.wsgi import Application


class Quiet(WSGIRequestHandler):
    def log_message(self, *line):
        pass


@pytest.fixture
def endpoint(world, settings):
    with ThreadedWSGIServer(("127.0.0.1", 0), Quiet) as server:
        server.set_app(Application())
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.PUBLIC_URL = f"http://127.0.0.1:{server.server_port}"
        yield settings.PUBLIC_URL
        server.shutdown()
