"""The systemd unit, and the parts of the image and of compose.yaml that run without Docker."""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.harness import databases

DEPLOY = Path(__file__).parents[1] / "deploy"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    # systemd checks that the program exists, so the unit gets one that does.
    text = (DEPLOY / "guestgraph-apaleo.service").read_text()
    unit = tmp_path / "guestgraph-apaleo.service"
    unit.write_text(text.replace("/opt/guestgraph-apaleo/.venv/bin/guestgraph-apaleo", "/bin/true"))

    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)

    # An unknown setting is only a warning, which names the unit.
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr


def test_the_image_refuses_to_start_without_a_database_url():
    done = subprocess.run([DEPLOY / "entrypoint", "serve"], env={}, capture_output=True, text=True)

    assert done.returncode == 1
    assert done.stderr.startswith("DATABASE_URL must")


@pytest.mark.slow
@pytest.mark.real_time
def test_the_health_check_passes_only_while_the_web_server_answers(world):
    def check():
        command = [sys.executable, DEPLOY / "healthcheck.py"]
        environment = os.environ | {"SERVER_PORT": str(world.port)}
        return subprocess.run(command, env=environment, capture_output=True).returncode

    assert check() == 1
    world.serve("--only", "web")
    assert check() == 0


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.postgresql
@pytest.mark.skipif(not shutil.which("psql"), reason="needs psql")
def test_the_role_script_gives_the_connector_all_it_needs(world):
    # Roles belong to the whole server, so this run's has a name of its own.
    role, password = f"apaleo_test_{secrets.token_hex(6)}", "it's a p@ssword"
    script = (DEPLOY / "role.sql").read_text().replace("apaleo_connector", role)
    server = urlsplit(databases.server_url())
    with databases.restricted_database(server.geturl(), schema=None) as other:
        database = server._replace(path=urlsplit(other).path)
        subprocess.run(
            ["psql", "--set", "ON_ERROR_STOP=1", database.geturl()],
            input=script.encode(),
            env=os.environ | {"DATABASE_PASSWORD": password},
            check=True,
        )
        done = world.command(
            "full_sync",
            DATABASE_URL=database.geturl(),
            DATABASE_USERNAME=role,
            DATABASE_PASSWORD=password,
            DATABASE_SCHEMA=role,
        )
    with psycopg.connect(server.geturl(), autocommit=True) as superuser:
        superuser.execute(f"drop role {role}")

    assert done.returncode == 0, done.stderr
