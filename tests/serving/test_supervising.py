import signal
import socket
import stat

import pytest
import requests
import yaml
from django_q.models import OrmQ

from connections.models import Subscription
from guestgraph_apaleo.models import Heartbeat
from tests.harness import databases
from tests.harness.processes import OPS_TOKEN, eventually, free_port, kill, running
from tests.serving.steps import arrives, ask_for, succeeds

pytestmark = pytest.mark.real_time

CLUSTERS = ("deliveries", "retry", "sync")


@pytest.mark.slow
def test_children_that_lose_any_process_are_replaced_and_ctrl_c_ends_them_all(world):
    served = world.serve().settled()
    served.api("DELETE", "/connections/lakeview/subscription")
    eventually(lambda: Heartbeat.objects.filter(cluster__in=CLUSTERS).count() == 3)
    members = {name: served.members(name) for name in CLUSTERS}
    # An idle worker holds the lock of the tasks' queue, and an idle monitor that of the results'.
    worker, monitor, pusher = members["deliveries"][0], members["sync"][-2], members["retry"][-1]

    kill([worker, monitor, pusher, served.child("tick"), *served.children("web")])

    eventually(lambda: len(served.restarts()) == 6)
    assert not any(map(running, members.values()))
    arrives(served, world.hotel)
    succeeds(ask_for(served, "refresh"))
    eventually(lambda: not OrmQ.objects.filter(key__contains="sync").exists())
    assert served.status()["subscription"]["state"] == "REMOVED"
    new = served.descendants()
    assert served.stop(signal.SIGINT).returncode == 0
    eventually(lambda: not running(new))


@pytest.mark.slow
def test_the_halves_run_apart_and_only_the_web_half_ends_a_removal(world):
    Subscription.objects.update(state="REMOVED")
    workers = world.serve("--only", "workers", CONNECTOR_OPS_TOKEN=None)
    eventually(lambda: world.sync_state().last_full_sync_at and Heartbeat.objects.count() == 3)
    assert (Subscription.objects.get().state, workers.child("web")) == ("REMOVED", None)

    world.serve("--only", "web").settled()
    assert len(world.account.subscriptions) == 1

    # With their guards killed as well, the clusters' other processes must end by themselves.
    guards, everyone = [workers.child(name) for name in CLUSTERS], workers.descendants()
    workers.popen.send_signal(signal.SIGSTOP)
    kill(guards)
    workers.stop(signal.SIGKILL)
    try:
        eventually(lambda: not running(everyone))
    finally:
        kill(everyone)


@pytest.fixture
def new_database(tmp_path):
    if server := databases.server_url():
        with databases.restricted_database(server) as url:
            yield {"DATABASE_URL": url}
    else:
        yield {"CONNECTOR_DATA_DIR": tmp_path / "data"}


@pytest.mark.both_databases
@pytest.mark.slow
def test_two_instances_that_start_together_migrate_once_and_sync_once(new_database, world):
    world.account.generate(reservations=20)
    shared = {"CONNECTOR_PUBLIC_URL": f"http://127.0.0.1:{world.port}", **new_database}

    other = world.start("serve", SERVER_PORT=free_port(), CONNECTOR_OPS_TOKEN=OPS_TOKEN, **shared)
    served = world.serve(**shared).settled()
    eventually(lambda: "listening on" in other.stderr or other.returncode is not None)

    assert other.returncode is None, other.stderr
    listed = served.api("GET", "/connections/lakeview/runs").json()["items"]
    assert [run["kind"] for run in listed if run["kind"] != "REFRESH"] == ["FULL"]
    assert (len(world.account.subscriptions), world.hotel.out_of_step()) == (1, [])


@pytest.mark.slow
def test_serve_local_writes_a_private_file_once_and_prints_its_token(world, tmp_path):
    unset = dict.fromkeys(f"CONNECTOR_{n}" for n in ("CONNECTIONS_FILE", "PUBLIC_URL", "OPS_TOKEN"))
    written, tokens, texts = tmp_path / "connections.local.yaml", set(), set()

    for _ in range(2):
        served = world.serve("--local", "--only", "web", cwd=tmp_path, **unset)
        tokens.add(token := served.stdout.split()[-1])
        headers = {"Authorization": f"Bearer {token}"}
        status = requests.get(f"{served.url}/status", headers=headers, timeout=60).json()
        assert [entry["id"] for entry in status["connections"]] == ["local"]
        texts.add(written.read_text())
        served.stop()

    assert (len(tokens), len(texts), stat.S_IMODE(written.stat().st_mode)) == (2, 1, 0o600)
    local = yaml.safe_load(texts.pop())["connections"]["local"]
    assert (local["engineBaseUrl"], local["engineApiKey"]) == ("http://localhost:8080", "demo-key")


def test_serve_names_the_variables_that_it_lacks(world):
    refused = world.command("serve")

    assert refused.returncode == 1
    assert refused.stderr.startswith("Set CONNECTOR_PUBLIC_URL and CONNECTOR_OPS_TOKEN")


@pytest.mark.slow
def test_serve_says_when_its_port_is_taken(world):
    given = {"CONNECTOR_PUBLIC_URL": world.apaleo.url, "CONNECTOR_OPS_TOKEN": OPS_TOKEN}
    with socket.create_server(("127.0.0.1", world.port)):
        refused = world.command("serve", SERVER_PORT=world.port, **given)

    assert refused.returncode == 1
    assert refused.stderr.startswith("Cannot listen on SERVER_ADDRESS and SERVER_PORT")
