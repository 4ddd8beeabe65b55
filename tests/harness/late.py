"""An engine that goes on with a request after its gateway has given up on it."""

import json
import threading
from contextlib import contextmanager

from guestgraph_apaleo.sandbox import Response


class LateEngine:
    """`clock` says when a kept request is stored. That happens before the engine's next answer."""

    def __init__(self, engine, clock):
        self.engine = engine
        self.clock = clock
        self.lock = threading.Lock()
        self.delay = None
        self.fails_the_probe = False
        self.kept = []
        engine.on("", self.receive)

    @contextmanager
    def storing_after(self, seconds, fails_the_probe=False):
        self.delay = seconds
        self.fails_the_probe = fails_the_probe
        try:
            yield
        finally:
            self.delay = None

    def receive(self, request):
        self.catch_up()
        is_ingest = request.method == "POST" and request.path.endswith("/records")
        if self.delay is None or not is_ingest:
            return None

        tenant = self.engine.tenants[request.headers["X-API-Key"]]
        records = json.loads(request.body)
        is_probe = records[0]["sourceSystem"] not in tenant.graph.source_systems
        if is_probe and not self.fails_the_probe:
            return None
        with self.lock:
            self.kept.append((self.clock.time() + self.delay, tenant, records))
        return Response(504)

    def catch_up(self):
        with self.lock:
            now = self.clock.time()
            for due_at, tenant, records in self.kept:
                if due_at <= now:
                    for record in records:
                        tenant.ingest(record, latency=0, store=True)
            self.kept = [request for request in self.kept if request[0] > now]
