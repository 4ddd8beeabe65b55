"""The real command, in processes of its own."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import requests

MANAGE = Path(__file__).parents[2] / "manage.py"
OPS_TOKEN = "ops-token-7c1f0e52b9"
# For tests. The benchmarks and the soak run with the defaults.
FEW_WORKERS = {"DELIVERY_WORKERS": 2, "RETRY_WORKERS": 1, "SYNC_WORKERS": 2}


def eventually(condition, within=60, what=None):
    """Wait for a condition and give its value. The limit only ends a test that has failed."""
    deadline = time.monotonic() + within
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Never came true: {what or condition}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    def __init__(self, arguments, environment, log_path, cwd=None, stdin=""):
        """A `launcher` in the environment is no variable, but a command that execs the rest."""
        environment = dict(environment)
        launcher = environment.pop("launcher", [])
        self.log_path = log_path
        self.out_path = log_path.with_suffix(".out")
        with log_path.open("w") as log, self.out_path.open("w") as out:
            self.popen = subprocess.Popen(
                [*launcher, sys.executable, MANAGE, *arguments],
                env={k: str(v) for k, v in (os.environ | environment).items() if v is not None},
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=log,
                text=True,
                # A shell starts background jobs with SIGINT ignored, and children inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        with self.popen.stdin:
            self.popen.stdin.write(stdin)

    @property
    def stderr(self):
        return self.log_path.read_text()

    @property
    def stdout(self):
        return self.out_path.read_text()

    @property
    def returncode(self):
        return self.popen.poll()

    def descendants(self):
        return psutil.Process(self.popen.pid).children(recursive=True)

    def family(self):
        return [psutil.Process(self.popen.pid), *self.descendants()]

    def wait(self, within=180):
        self.popen.wait(within)
        return self

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.wait(60)


class Served(Process):
    def __init__(self, arguments, environment, log_path, cwd=None):
        self.port = environment["SERVER_PORT"]
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(["serve", *arguments], environment, log_path, cwd)

    def answers(self):
        assert self.returncode is None, self.stderr
        try:
            return requests.get(f"{self.url}/actuator/health", timeout=30).ok
        except (requests.ConnectionError, requests.Timeout):
            return False

    def child(self, role):
        """The newest of `children`; None while it is being replaced."""
        return next(iter(self.children(role)[::-1]), None)

    def children(self, role):
        """The processes of `web`, or the one of `tick` or of a cluster, which forks the rest."""
        pids = re.findall(rf"the {role}\b.* runs as process (\d+)", self.stderr)
        children = running(psutil.Process(self.popen.pid).children())
        return [child for pid in pids for child in children if child.pid == int(pid)]

    def members(self, cluster):
        """A cluster's workers, then its monitor, then its pusher, which is forked last."""
        return sorted(self.child(cluster).children(), key=lambda one: (one.create_time(), one.pid))

    def restarts(self):
        return re.findall(r"(the .*); starting it again", self.stderr)

    def health(self):
        return self.api("GET", "/actuator/health").json()["status"]

    def post(self, hotel, reservation_id):
        """The webhook's status for a delivery."""
        event = hotel.account.event("Reservation", "changed", reservation_id)
        return requests.post(self.url + hotel.webhook_path, json=event, timeout=60).status_code

    def api(self, method, path, **options):
        headers = {"Authorization": f"Bearer {OPS_TOKEN}"}
        return requests.request(method, self.url + path, headers=headers, timeout=60, **options)

    def status(self, name="lakeview"):
        entries = self.api("GET", "/status").json()["connections"]
        return next(entry for entry in entries if entry["id"] == name)

    def settled(self, name="lakeview"):
        """Wait until the connection is subscribed and synced, and the clusters beat."""

        def is_well():
            status = self.status(name)
            return status["health"]["state"] == "OK" and not status["fullSyncOwed"]

        eventually(is_well, within=120)
        return self


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not running(processes), what="killed processes end")


def read_only_root(*writable):
    """A launcher for a mount namespace where only these folders take writes; None if forbidden."""
    script = """
        set -e
        while [ "$1" != -- ]; do mount --bind "$1" "$1"; kept="$kept $1 "; shift; done
        points=$(awk '$4 ~ /^rw/ && $2 !~ /^.(proc|sys|dev$|dev.pts)/ {print $2}' /proc/mounts)
        for point in $points; do
            case "$kept" in *" $point "*) ;; *) mount -o remount,bind,ro "$point" ;; esac
        done
        shift; exec "$@"
    """
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *writable, "--"]
    with suppress(OSError):
        tried = subprocess.run([*launcher, "test", "!", "-w", "/tmp"], capture_output=True)
        return launcher if tried.returncode == 0 else None
    return None


@contextmanager
def stalled_requests(served, path):
    """Twelve clients send half their headers or half their body, and stay."""
    start = f"POST {path} HTTP/1.1\r\nHost: localhost\r\n"
    with ExitStack() as stack:
        for half in [f"{start}Content-Le", f"{start}Content-Length: 50\r\n\r\n{{"] * 6:
            client = stack.enter_context(socket.create_connection(("127.0.0.1", served.port)))
            client.sendall(half.encode())
        yield


def running(processes):
    """Those that have not ended. An orphan stays a zombie where nothing reaps it."""

    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    return list(filter(is_running, processes))
