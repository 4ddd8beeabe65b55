"""The faults. Each is a context: the fault begins on entering it and is over on leaving it.

Kills hit both instances, since a survivor would hide that the other never recovers.
"""

import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import requests

from tests.harness.processes import eventually, kill

CLUSTERS = ("deliveries", "retry", "sync")


def children(instances, roles):
    return [
        child
        for served in instances
        for role in roles
        for child in eventually(partial(served.children, role), what=f"{role} runs")
    ]


def worker_of(guard):
    """A cluster's guard forks its workers first."""
    forked = eventually(guard.children, what="a cluster has workers")
    return min(forked, key=lambda child: (child.create_time(), child.pid))


@contextmanager
def frozen_clusters(rig, traffic):
    """Every process looks alive, and none takes a task."""
    for guard in children(rig.alive, ["deliveries"]):
        for member in guard.children():
            member.suspend()
    yield


@contextmanager
def work_in_flight(rig, traffic):
    """The engine keeps the records waiting, and stores them once their senders are dead."""
    engine = rig.site.engine
    earlier = len(engine.requests)
    engine.hang("/records$")
    try:
        for hotel in rig.walked[:3]:
            rig.ask_for("sync/full", hotel, rig.alive[-1])
        traffic.edit_probes()
        eventually(
            lambda: sum(request.status is None for request in engine.requests[earlier:]) >= 4,
            what="records wait at the engine",
        )
        yield
    finally:
        engine.heal()


def calls_the_sandbox(process, site):
    servers = {site.apaleo.url, site.engine.url}
    with suppress(psutil.NoSuchProcess):
        peers = [socket.raddr for socket in process.net_connections("tcp") if socket.raddr]
        return any(f"http://{peer.ip}:{peer.port}" in servers for peer in peers)
    return False


@contextmanager
def idle_workers(rig, traffic, instances=2):
    traffic.paused = True
    eventually(lambda: not (rig.pending() or rig.open_runs()), within=90, what="workers go idle")
    kill([worker_of(guard) for guard in children(rig.alive[:instances], CLUSTERS)])
    traffic.paused = False
    yield


@contextmanager
def busy_workers(rig, traffic):
    with work_in_flight(rig, traffic):
        clusters = children(rig.alive, CLUSTERS)
        members = [member for guard in clusters for member in guard.children(recursive=True)]
        busy = [member for member in members if calls_the_sandbox(member, rig.site)]
        assert busy, "No worker was busy"
        kill(busy)
    yield


@contextmanager
def web_servers(rig, traffic):
    traffic.edit_probes()
    kill(children(rig.alive, ["web"]))
    yield


@contextmanager
def all_children(rig, traffic):
    with work_in_flight(rig, traffic):
        kill(children(rig.alive, ["web", "tick", *CLUSTERS]))
    yield


@contextmanager
def whole_instance(rig, traffic):
    """It stays dead until the other has been seen to do all the work alone."""
    served = rig.alive[0]
    with work_in_flight(rig, traffic):
        kill([psutil.Process(served.popen.pid), *served.descendants()])
    served.wait()
    yield


@contextmanager
def new_key(rig, traffic):
    """One instance after the other, so that for a while their keys differ."""
    rig.change_key()
    for served in rig.alive:
        assert served.stop().returncode == 0, "An instance did not stop cleanly"
        rig.start_missing()
    yield


@contextmanager
def postgres_crash(rig, traffic):
    """The other clusters live through it, and one has to start in the middle of it."""
    try:
        with work_in_flight(rig, traffic):
            rig.postgres.crash()
        kill(children(rig.alive[:1], ["sync"]))
        assert_unavailable(rig, traffic)
        yield
        assert_unavailable(rig, traffic)
    finally:
        if rig.postgres.popen.poll() is not None:
            rig.postgres.start()


def assert_unavailable(rig, traffic):
    hotel = rig.hotels[0]
    event = hotel.account.event("Reservation", "changed", traffic.probes[hotel.name])
    for served in rig.alive:
        health = served.api("GET", "/actuator/health")
        webhook = requests.post(served.url + hotel.webhook_path, json=event, timeout=60)
        answers = (health.status_code, webhook.status_code)
        assert answers == (503, 503), f"With no database, health and the webhook gave {answers}"


@contextmanager
def outage(server):
    server.down()
    try:
        yield
    finally:
        server.heal()


def apaleo_down(rig, traffic):
    return outage(rig.site.apaleo)


def engine_down(rig, traffic):
    return outage(rig.site.engine)


@contextmanager
def engine_hangs_under_load(rig, traffic):
    """With every worker busy, the instances hold the most database connections."""
    rig.site.engine.hang()
    try:
        traffic.edit_probes()
        for hotel in rig.walked:
            for run in ("sync/full", "refresh"):
                rig.ask_for(run, hotel, rig.alive[0])
        yield
    finally:
        rig.site.engine.heal()


def hold(seconds):
    """Makes the faults before it in a round last this long."""

    @contextmanager
    def holding(rig, traffic):
        time.sleep(seconds)
        yield

    return holding
