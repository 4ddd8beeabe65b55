"""PgBouncer in session mode, before a database of the tests."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg

from tests.harness.databases import with_port
from tests.harness.processes import eventually, free_port

PROGRAM = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
SETTINGS = """\
[databases]
* = host={server.hostname} port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {folder}/users
pool_mode = session
; Each process of `serve` keeps a session, which is more than the default of 20.
default_pool_size = 50
; Or it would keep the server's slots long after its clients have left.
server_idle_timeout = 1
"""


@contextmanager
def pooled(url):
    """Gives the DATABASE_URL that leads through it."""
    server, port = urlsplit(url), free_port()
    through = with_port(url, port)

    def answers():
        assert popen.poll() is None, "PgBouncer has ended"
        with suppress(psycopg.OperationalError), psycopg.connect(through):
            return True
        return False

    with TemporaryDirectory() as folder:
        Path(folder, "users").write_text(f'"{server.username}" "{server.password}"\n')
        ini = Path(folder, "pgbouncer.ini")
        ini.write_text(
            SETTINGS.format(
                server=server, server_port=server.port or 5432, port=port, folder=folder
            )
        )
        # It refuses to run as root.
        if user := "nobody" if os.geteuid() == 0 else None:
            shutil.chown(folder, user)
        with subprocess.Popen([PROGRAM, "--quiet", ini], user=user) as popen:
            try:
                eventually(answers, what="PgBouncer starts")
                yield through
            finally:
                popen.kill()
