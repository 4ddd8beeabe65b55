"""How many deliveries a second the webhook takes."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from uuid import uuid4

import psutil

from benchmarks.bench import Figure, new_site, script_environment
from tests.harness.processes import eventually, free_port

CONNECTIONS, EACH, ROUNDS = 16, 150, 5


def rate(port, path):
    def post_some(_):
        connection = HTTPConnection("127.0.0.1", port)
        for _ in range(EACH):
            event = {"id": str(uuid4()), "topic": "Reservation", "type": "changed"}
            body = json.dumps(event | {"data": {"entityId": "ABCDEFGH-1"}}).encode()
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            with connection.getresponse() as response:
                response.read()
                assert response.status == 202
        connection.close()

    began = time.monotonic()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(post_some, range(CONNECTIONS)))
    return CONNECTIONS * EACH / (time.monotonic() - began)


def intake():
    """16 connections, in turns with a bare Django view that does one insert; medians of five"""
    with new_site() as site:
        hotel, port = site.connect("lakeview"), free_port()
        site.connect("bare")
        served = site.serve("--only", "web")
        command = [sys.executable, "-m", "benchmarks.bare_view", str(port)]
        with subprocess.Popen(command, env=script_environment(site)) as bare:
            try:
                eventually(lambda: psutil.Process(bare.pid).children())
                rounds = [
                    (rate(served.port, hotel.webhook_path), rate(port, "/")) for _ in range(ROUNDS)
                ]
            finally:
                bare.terminate()
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        lost = CONNECTIONS * EACH * ROUNDS - served.status()["pendingEvents"]
    yield Figure("a second for the bare view", round(theirs))
    yield Figure("a second for the webhook", round(ours))
    yield Figure("times the bare view", ours / theirs, at_least=0.7)
    yield Figure("lost", lost, at_most=0)


BENCHMARKS = [intake]
