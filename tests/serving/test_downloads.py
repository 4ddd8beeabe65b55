"""Downloads that stall or break off, also behind the manual's nginx."""

import socket
import time
from contextlib import ExitStack
from http.client import HTTPResponse
from threading import Thread

import pytest
import requests
from waitress import wasyncore

from guestgraph_apaleo.serving import web_server
from sync.guest_ids import spool
from sync.models import ApaleoObject, HeldGuestId
from tests.console.conftest import account, logged_in
from tests.harness import nginx
from tests.harness.processes import OPS_TOKEN, eventually, kill

EXPORT = "/connections/lakeview/export?format=ndjson"
AUTHORIZED = {"Authorization": f"Bearer {OPS_TOKEN}"}
# With their long ids, some 24 MB: more than the sockets on the way can hold.
ROWS = 6000

needs_nginx = pytest.mark.skipif(not nginx.PROGRAM and nginx.IS_OPTIONAL, reason="needs nginx")


@pytest.fixture
def many_ids(world):
    hold_many_ids("lakeview")


def hold_many_ids(name):
    stay = ApaleoObject.objects.create(
        connection_id=name, object_type="reservation", object_id="R-1"
    )
    slot = {"connection_id": name, "object": stay, "role": "ADDITIONAL_GUEST"}
    ids = {"guest_id": "g" * 4000, "source_record_id": "s" * 36}
    rows = [HeldGuestId(position=position, **slot, **ids) for position in range(ROWS)]
    HeldGuestId.objects.bulk_create(rows, batch_size=2000)


def ask_and_stall(stack, port, path, times=1):
    """Reads the answer's headers, and no more."""
    client = stack.enter_context(socket.socket())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", port))
    headers = f"Host: localhost\r\nAuthorization: Bearer {OPS_TOKEN}"
    client.sendall(f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() * times)

    answer = stack.enter_context(HTTPResponse(client))
    answer.begin()
    return answer


def export_in_console(operator):
    form = {"action": "export", "confirmed": "yes", "format": "csv"}
    return operator.post("/admin/connections/connection/lakeview/change/", form)


def test_a_slow_reader_keeps_only_itself_waiting(world, monkeypatch):
    operator = logged_in(account("ada", "Operator"))
    monkeypatch.setattr(spool, "SMALL", 0)
    path = "/connections/lakeview/export"
    others = ["alpine", "third", "fourth"]
    for name in others:
        world.connect(name)

    downloads = [world.api("GET", f"/connections/{name}/export") for name in ["lakeview", *others]]
    downloads.append(export_in_console(operator))
    refusal = world.api("GET", path)
    page = export_in_console(operator)

    for download in downloads:
        assert download.status_code == 200
        assert len(download.getvalue()) == int(download["Content-Length"])
    assert (refusal.status_code, refusal["Retry-After"]) == (503, "10")
    assert refusal.json()["title"] == "Export unavailable"
    assert int(refusal["Content-Length"]) == len(refusal.content)
    assert "<h1>The export cannot be made now" in page.text
    assert world.api("GET", path).getvalue().startswith(b"objectType,")


def test_only_two_exports_are_made_at_once_so_that_threads_stay_free():
    def while_making(*names):
        if names:
            yield spool.spool(while_making(*names[1:]), names[0], "ada").read().decode()
        yield "."

    with pytest.raises(spool.NoRoom):
        list(while_making("a", "b", "c"))

    assert "".join(while_making("b", "c")) == "..."


def test_a_data_folder_that_cannot_be_written_is_named(world, settings):
    settings.DATA_DIR = world.file / "folder"

    refusal = world.api("GET", EXPORT)

    assert refusal.status_code == 503
    assert "CONNECTOR_DATA_DIR" in refusal.json()["detail"]


def test_a_reader_that_stalls_holds_no_thread_and_is_dropped_in_the_end():
    def application(environ, start_response):
        start_response("200 OK", [("Content-Length", str(32 * 1024 * 1024))])
        return [bytes(1024 * 1024)] * 32

    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = web_server.create(application, listener)
        loop = Thread(target=server.run, daemon=True)
        loop.start()
        stack.callback(server.task_dispatcher.shutdown)
        stack.callback(loop.join)
        stack.callback(server.trigger.pull_trigger, lambda: wasyncore.close_all(server._map))

        answer = ask_and_stall(stack, listener.getsockname()[1], "/", times=2)
        [channel] = server.active_channels.values()
        eventually(lambda: not channel.requests, what="the thread lets go")
        assert answer.headers["Connection"] == "close"

        server.maintenance(time.time() + 3600)
        eventually(lambda: not server.active_channels, what="the reader is dropped")


@pytest.mark.slow
@pytest.mark.real_time
def test_readers_of_a_large_export_that_stall_leave_the_webhook_its_threads(world, many_ids):
    stay = world.account.add_reservation()
    served = world.serve("--only", "web")

    with ExitStack() as stack:
        answers = [ask_and_stall(stack, served.port, EXPORT) for _ in range(12)]

        assert {answer.status for answer in answers} == {200, 503}
        assert served.post(world.hotel, stay) == 202
        assert answers[0].read().count(b"\n") == ROWS

    eventually(lambda: served.api("GET", EXPORT).ok, what="their places are free again")


@pytest.mark.slow
@pytest.mark.real_time
def test_stalled_readers_of_two_connections_do_not_refuse_a_third(world):
    world.connect("alpine")
    world.connect("third")
    for name in ("lakeview", "alpine"):
        hold_many_ids(name)
    served = world.serve("--only", "web")

    with ExitStack() as stack:
        for name in ("lakeview", "alpine") * 8:
            ask_and_stall(stack, served.port, f"/connections/{name}/export?format=ndjson")

        for _ in range(8):
            assert served.api("GET", "/connections/third/export").status_code == 200


@needs_nginx
@pytest.mark.slow
@pytest.mark.real_time
def test_behind_nginx_a_cut_export_fails_and_no_log_has_the_secret(world, many_ids, tmp_path):
    served = world.serve("--only", "web")
    folder = tmp_path / "nginx"
    # Or nginx would have fetched all of it before the connector is killed.
    without_disk_buffer = "proxy_max_temp_file_size 0;"

    with nginx.proxying(served.port, folder, without_disk_buffer) as url:
        event = world.account.event("Reservation", "changed", world.account.add_reservation())
        assert requests.post(url + world.hotel.webhook_path, json=event).status_code == 202

        with requests.get(url + EXPORT, headers=AUTHORIZED, stream=True) as export:
            assert export.status_code == 200
            kill(served.family())
            with pytest.raises(requests.RequestException, match="IncompleteRead"):
                list(export.iter_content(65536))

        for path in (
            world.hotel.webhook_path,
            "/status",
        ):
            assert requests.post(url + path, json=event).status_code == 502

    errors = (folder / "error.log").read_text()
    accesses = (folder / "access.log").read_text()
    assert "/status" in errors
    assert world.hotel.entry["webhookSecret"] not in errors + accesses
