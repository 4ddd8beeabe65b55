"""A load balancer in small: the one address that Apaleo posts to, in front of the instances."""

import itertools
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from guestgraph_apaleo.sandbox import Response
from guestgraph_apaleo.sandbox.server import Server


class Forwarder(Server):
    def __init__(self):
        super().__init__()
        self.ports, self.turns, self.keep_bodies = [], itertools.count(), False

    def handle(self, request):
        """The instances take turns. One that gives no answer is passed over."""
        first = next(self.turns) % len(self.ports)
        for port in self.ports[first:] + self.ports[:first]:
            instance = HTTPConnection("127.0.0.1", port, timeout=8)
            with suppress(OSError, HTTPException), closing(instance):
                instance.request(request.method, request.path, request.body, request.headers)
                answer = instance.getresponse()
                return Response(answer.status, answer.read())
        return Response(502)
