import json
import logging
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

import pytest
import requests

from deliveries.models import Delivery, Inbox
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.sandbox import Engine
from sync.models import Run
from tests.api.answers import assert_problem
from tests.harness.processes import FEW_WORKERS, eventually, running


@pytest.mark.slow
@pytest.mark.real_time
def test_changes_reach_the_engine_beside_engines_that_hang_until_sigterm(world):
    stuck = world.enter_context(Engine())
    stuck.hang()
    others = [world.connect(f"stuck-{number}", engine=stuck) for number in range(6)]
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    world.account.generate(reservations=30)
    stay = world.account.add_reservation("ZRH")
    world.apaleo.auto_deliver = True

    public_url = f"http://127.0.0.1:{world.port}/hooks"
    # Six hanging engines would hold all of a few workers, so these are the defaults.
    workers = dict.fromkeys(FEW_WORKERS)
    served = world.serve(CONNECTOR_PUBLIC_URL=public_url, **workers).settled()
    assert Run.objects.filter(connection="lakeview").syncs().get().kind == "FULL"
    endpoints = {hook["endpointUrl"] for hook in world.account.subscriptions.values()}
    assert endpoints == {public_url + world.hotel.webhook_path}
    assert 'href="/hooks/static/' in requests.get(f"{public_url}/docs", timeout=60).text

    for hotel in others:
        world.deliver(hotel.account.add_reservation(notify=False), name=hotel.name)
    eventually(lambda: Inbox.objects.filter(wait_kind="SLOW").count() == 6)
    world.account.edit_reservation(stay, primaryGuest=world.account.person())
    world.account.edit_booking(world.row(stay).booking_id, booker=world.account.person())
    eventually(lambda: not world.hotel.out_of_step() and not served.status()["pendingEvents"])
    world.assert_converged()
    assert not Inbox.objects.get(connection="lakeview").wait_kind

    family = served.descendants()
    assert served.stop().returncode == 0
    eventually(lambda: not running(family))
    assert not Heartbeat.objects.exclude(cluster="").exists()
    assert not re.findall(r" ERROR (?!stuck-).*", served.stderr)


@pytest.mark.slow
@pytest.mark.both_databases
@pytest.mark.real_time
def test_60_changes_outlast_an_engine_outage_and_kill_9(world):
    world.account.generate(reservations=60)
    served = world.serve().settled()
    world.engine.down()
    for stay in list(world.account.reservations):
        world.account.edit_reservation(stay, primaryGuest=world.account.person())
    assert world.account.deliver() == 60
    assert eventually(lambda: served.status()["lastError"])["where"] == "ENGINE"

    family = served.descendants()
    served.stop(signal.SIGKILL)
    eventually(lambda: not running(family))
    served = world.serve()
    assert served.status()["pendingEvents"] == 60
    world.engine.heal()

    eventually(lambda: served.status()["pendingEvents"] == 0, within=180)
    world.assert_converged()


def exchange(served, request, then_close=False):
    with socket.create_connection(("127.0.0.1", served.port), timeout=60) as client:
        client.sendall(request.encode())
        if then_close:
            client.shutdown(socket.SHUT_WR)
        with HTTPResponse(client) as answer:
            answer.begin()
            answer.status_code, answer.content = answer.status, answer.read()
            return answer


@pytest.mark.both_databases
@pytest.mark.real_time
def test_the_web_server_gives_every_body_its_answer_and_logs_no_secret(world):
    served = world.serve("--only", "web")
    path = world.hotel.webhook_path
    body = json.dumps(world.account.event("Booking", "changed", "B-1")).encode()

    def post(data):
        return requests.post(served.url + path, data=data, timeout=60)

    with ThreadPoolExecutor(20) as pool:
        copies = pool.map(post, [iter([body[:9], body[9:]]) for _ in range(20)])
    assert [answer.status_code for answer in copies] == [202] * 20
    assert post(iter([])).status_code == 200
    assert_problem(post(b"[" * 500_000), 400, "invalid-request")
    for large in (body.ljust(2**20 + 1), iter([body, b" " * 2**20])):
        assert_problem(post(large), 413, "payload-too-large")

    start = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n"
    chunked = f"{start}Transfer-Encoding: chunked\r\n\r\n"
    for broken in (
        f"{chunked}zz\r\n",
        f"{start}Content-Length: -1\r\n\r\n",
        f"{start}no header\r\n\r\n",
        f"POST {path}?{'x' * 33_000} HTTP/1.1\r\n\r\n",
        f"POST  {path} x y\r\n\r\n",
    ):
        answer = exchange(served, broken)
        assert 400 <= answer.status == json.loads(answer.content)["status"] < 500, broken
        assert path.encode() not in answer.content
    for cut_off in (f"{chunked}5\r\n{{", f"{start}Content-Length: 50\r\n\r\n"):
        with pytest.raises(ConnectionError):
            exchange(served, cut_off, then_close=True)

    assert (Delivery.objects.get().state, served.child("deliveries")) == ("PENDING", None)
    assert world.hotel.entry["webhookSecret"] not in served.stop().stderr


@pytest.mark.parametrize("line", ["Error handling request %s", "Service Unavailable: %s"])
def test_a_logged_path_loses_its_secret(log, line):
    logging.getLogger("waitress").error(line, "/hooks/apaleo/events/s3cret?x=1")

    assert log.text.endswith(line % "/hooks/apaleo/events/***" + "\n")
