"""The code of a released commit, run against the site's own database, Apaleo and engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.processes import OPS_TOKEN

FORMAT_1 = "1c24e1d"
FORMAT_2 = "691212b"
FORMAT_3 = "b00482e"
ROOT = Path(__file__).parents[2]
PASSWORD = "a-password-from-before"


class Release:
    def __init__(self, site, commit):
        self.site = site
        self.code = unpack(commit, site.folder / "released")
        self.hotel = site.connect("lakeview")
        self.account = self.hotel.account
        self.tenant = self.hotel.tenant
        self.public_url = f"http://127.0.0.1:{site.port}"

    def manage(self, *arguments, **variables):
        environment = os.environ | self.site.environment | variables
        done = subprocess.run(
            [sys.executable, self.code / "manage.py", *arguments],
            env={name: str(value) for name, value in environment.items() if value is not None},
            cwd=self.code,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run_script(self, name, **plan):
        """Gives what the script printed."""
        plan |= {"password": PASSWORD, "webhook": self.hotel.webhook_path}
        script = Path(__file__).with_name(name).read_text()
        variables = {
            "UPGRADE_PLAN": json.dumps(plan),
            "CONNECTOR_PUBLIC_URL": self.public_url,
            "CONNECTOR_OPS_TOKEN": OPS_TOKEN,
        }
        return json.loads(self.manage("shell", "-v", "0", "-c", script, **variables))

    def add_stay(self, **fields):
        return self.account.add_reservation(notify=False, **fields)

    def edit_stay(self, stay, notify=False, **fields):
        self.account.edit_reservation(stay, notify=notify, **fields)
        self.site.apaleo.clock.advance(3)

    def primary_guest_of(self, stay):
        return self.tenant.roster("reservation", stay)["PRIMARY_GUEST", None]

    def records_of(self, person):
        """By the surname, which the sandbox gives to one person only."""
        with self.tenant.lock:
            records = list(self.tenant.records.values())
        return [r for r in records if r.body["payload"].get("lastName") == person["lastName"]]


def unpack(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {commit} is not in this clone; `git fetch --unshallow` brings it")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
