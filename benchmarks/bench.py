"""What every benchmark needs: a site on a database of its own, and a way to state a figure."""

import os
import statistics
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.harness import databases
from tests.harness.processes import eventually
from tests.harness.site import Site


@dataclass
class Figure:
    what: str
    value: float
    at_least: float = -inf
    at_most: float = inf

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


def wait_until_synced(served):
    def synced():
        time.sleep(0.5)
        entries = served.api("GET", "/status").json()["connections"]
        return all(e["subscription"]["active"] and not e["fullSyncOwed"] for e in entries)

    eventually(synced, within=600)


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def script_environment(site):
    """For a script that loads the product's settings."""
    variables = site.environment | {"DJANGO_SETTINGS_MODULE": "guestgraph_apaleo.settings"}
    return os.environ | {name: str(value) for name, value in variables.items()}
