"""A PostgreSQL server of the soak's own, so that crashing it harms nobody."""

import os
import secrets
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import psycopg

from tests.harness.processes import eventually, free_port, kill

# PostgreSQL refuses to run as root.
OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}


def programs():
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    if debian := list(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return max(debian, key=lambda path: float(path.parts[-3])).parent
    raise SystemExit(
        "The soak needs PostgreSQL's server programs, and found no initdb on PATH or in "
        "/usr/lib/postgresql/*/bin. Install them, for example with `apt-get install postgresql`."
    )


class Postgres:
    def __init__(self, folder):
        self.programs, self.folder, self.port = programs(), folder, free_port()
        self.log_path, self.popen = folder / "log", None
        self.password = secrets.token_hex(12)
        self.url = f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/postgres"

    def create(self):
        (self.folder / "password").write_text(self.password)
        if OWNER:
            try:
                for path in (self.folder, self.folder / "password"):
                    shutil.chown(path, OWNER["user"], OWNER["group"])
            except LookupError:
                raise SystemExit("As root, the soak needs a user named postgres.") from None
        login = ("--username=postgres", "--pwfile=password", "--auth=scram-sha-256")
        self.launch("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        assert self.popen.wait() == 0, self.log_path.read_text()

    def launch(self, program, *arguments):
        with self.log_path.open("a") as log:
            self.popen = subprocess.Popen(
                [self.programs / program, "-D", "data", *arguments],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **OWNER,
            )

    def start(self):
        self.launch("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        eventually(self.answers, what="PostgreSQL starts")

    def answers(self):
        assert self.popen.poll() is None, self.log_path.read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=5):
            return True
        return False

    def crash(self):
        postmaster = psutil.Process(self.popen.pid)
        # Or it would fork a backend that is not on the list.
        postmaster.suspend()
        kill([postmaster, *postmaster.children(recursive=True)])
        self.popen.wait()

    def stop(self):
        if self.popen:
            self.popen.send_signal(signal.SIGQUIT)
            self.popen.wait()


@contextmanager
def throw_away_server():
    with ExitStack() as stack:
        server = Postgres(Path(stack.enter_context(TemporaryDirectory(prefix="soak-postgres-"))))
        stack.callback(server.stop)
        server.create()
        server.start()
        yield server
