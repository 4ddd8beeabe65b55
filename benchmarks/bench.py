"""What every benchmark needs: a site on a database of its own, and a way to state a figure."""

import os
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
import psycopg
import requests

from tests.harness import databases
from tests.harness.processes import OPS_TOKEN, eventually
from tests.harness.site import Site

PASSWORD = "a-password-for-the-benchmark"


@dataclass
class Figure:
    what: str
    value: float
    at_least: float = -inf
    at_most: float = inf
    # The cases that count against it, which `--misses` prints.
    misses: list = field(default_factory=list)

    @property
    def met(self):
        return self.at_least <= self.value <= self.at_most

    def __str__(self):
        value = f"{self.value:,.2f}" if isinstance(self.value, float) else f"{self.value:,}"
        line = f"{value:>10}  {self.what}"
        if self.at_least > -inf or self.at_most < inf:
            bound = f"at most {self.at_most}" if self.at_most < inf else f"at least {self.at_least}"
            line += f"  [{bound}: {'met' if self.met else 'MISSED'}]"
        return line


@dataclass
class Remark:
    text: str
    met = True
    misses = ()

    def __str__(self):
        return self.text


@contextmanager
def new_site():
    # An installed package has its bytecode, so the command must not compile itself each time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as folder, databases.of_its_own() as url, Site(Path(folder)) as site:
        site.environment |= {"CONNECTOR_DATA_DIR": folder, "DATABASE_URL": url or ""}
        site.apaleo.keep_bodies = site.engine.keep_bodies = False
        yield site
        site.apaleo.heal()
        site.engine.heal()


def migrate(site):
    assert site.command("status").returncode == 0


def measure(site, *arguments):
    """A whole command's seconds, from process start to exit, and its peak resident MiB."""
    began, peak = time.monotonic(), 0
    process = site.start(*arguments)
    watched = psutil.Process(process.popen.pid)
    while process.returncode is None:
        with suppress(psutil.Error):
            peak = max(peak, watched.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0, process.stdout + process.stderr
    return time.monotonic() - began, peak / 2**20


def connect_many(site, prefix, number, reservations=0, **options):
    # The file is written once, and not anew for each.
    with patch.object(site, "write_file"):
        hotels = [site.connect(f"{prefix}-{n}", **options) for n in range(number)]
    site.write_file()
    for seed, hotel in enumerate(hotels if reservations else []):
        hotel.account.generate(reservations=reservations, seed=seed)
    return hotels


def wait_until_synced(number, *instances):
    """By their logs, since asking for the status would be work for them."""

    def synced():
        time.sleep(0.5)
        return sum(served.stderr.count("full sync ended") for served in instances) >= number

    eventually(synced, within=1200)


def cpu_seconds(served):
    return sum(sum(process.cpu_times()[:2]) for process in served.family())


def rows(site, query):
    if url := site.environment["DATABASE_URL"]:
        database = psycopg.connect(url, autocommit=True, options="-c search_path=apaleo_connector")
    else:
        database = sqlite3.connect(
            site.folder / "connector.sqlite3", timeout=30, isolation_level=None
        )
    with closing(database):
        answer = database.execute(query)
        return answer.fetchall() if answer.description else []


def fill(site, what, first, last):
    command = [sys.executable, "-m", "benchmarks.fill", what, str(first), str(last)]
    subprocess.run(command, env=script_environment(site), check=True)


def milliseconds(session, url):
    times = []
    for _ in range(25):
        began = time.monotonic()
        assert session.get(url, allow_redirects=False).status_code == 200, url
        times.append(time.monotonic() - began)
    return 1000 * statistics.median(times)


def logged_in(site, served):
    arguments = ["createsuperuser", "--noinput", "--username=bench", "--email=bench@example.org"]
    assert site.command(*arguments, DJANGO_SUPERUSER_PASSWORD=PASSWORD).returncode == 0
    session, url = requests.Session(), f"{served.url}/admin/login/"
    token = session.get(url).cookies["csrftoken"]
    session.post(url, {"username": "bench", "password": PASSWORD, "csrfmiddlewaretoken": token})
    session.headers["Authorization"] = f"Bearer {OPS_TOKEN}"
    return session


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def script_environment(site):
    """For a script that loads the product's settings."""
    variables = site.environment | {"DJANGO_SETTINGS_MODULE": "guestgraph_apaleo.settings"}
    return os.environ | {name: str(value) for name, value in variables.items()}
