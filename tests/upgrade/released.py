"""A database that the released code made, with one row of every kind that an upgrade must keep."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.processes import OPS_TOKEN

COMMIT = "1c24e1d"
ROOT = Path(__file__).parents[2]
PASSWORD = "a-password-from-before"
REASONS = {
    "both_dismissed": "a training booking",
    "object_dismissed": "entered twice",
    "delivery_dismissed": "asked the front desk",
}
REFUSED = ("refused", *REASONS)
# Those that the release subscribes to by default.
EVENTS = [
    *(f"reservation/{event}" for event in ("created", "changed", "amended", "checked-in")),
    *("reservation/picked-up-from-block", "booking/created", "booking/changed"),
]


def unpack(folder):
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {COMMIT} is not in this clone; `git fetch --unshallow` brings it")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


class Released:
    """`stays` names each reservation by what happened to it. `said` has the old API's answers."""

    def __init__(self, site):
        self.site, self.code = site, unpack(site.folder / "released")
        self.hotel = site.connect("lakeview")
        self.account, self.tenant = self.hotel.account, self.hotel.tenant
        self.public_url = f"http://127.0.0.1:{site.port}"
        self.regular = self.account.person()
        self.stays = self.add_stays()
        self.manage("full_sync")

        self.choice = self.split_the_regular()
        for name in ("processed", "untried", *REFUSED):
            self.edit(name)
        self.refuse(*REFUSED)
        self.events = {
            name: self.account.event("Reservation", "changed", stay)
            for name, stay in self.stays.items()
        }
        self.events["ignored"] = self.account.event("Folio", "created", "F-1")
        endpoint = self.public_url + self.hotel.webhook_path
        self.account.add_subscription({"endpointUrl": endpoint, "events": EVENTS})
        self.said = self.run_script()

    def add_stays(self):
        # More than a page of bookings, so that a full sync can stop among them.
        self.account.generate(reservations=260, dirty=True)
        guests = dict.fromkeys(("decided", "undecided"), self.regular)
        guests |= {name: self.account.person() for name in ("processed", "untried", *REFUSED)}
        add = self.account.add_reservation
        return {name: add(primaryGuest=guest, notify=False) for name, guest in guests.items()}

    def split_the_regular(self):
        """Gives the guest who then owns the record of the stay `decided`."""
        rosters = (
            self.tenant.roster("reservation", self.stays[n]) for n in ("decided", "undecided")
        )
        records = [roster["PRIMARY_GUEST", None] for roster in rosters]
        self.tenant.unmerge(records[0].guest_id, [record.id for record in records])
        return records[0].guest_id

    def edit(self, name, notify=False):
        guest = self.account.person()
        self.account.edit_reservation(self.stays[name], primaryGuest=guest, notify=notify)
        self.site.apaleo.clock.advance(3)

    def refuse(self, *names):
        ids = {self.stays[name] for name in names}
        self.tenant.refuse = lambda record: record["sourceObject"]["id"] in ids

    def run_script(self):
        plan = {
            "stays": self.stays,
            "events": self.events,
            "reasons": REASONS,
            "choice": self.choice,
            "password": PASSWORD,
            "webhook": self.hotel.webhook_path,
        }
        script = Path(__file__).with_name("released_script.py").read_text()
        variables = {
            "UPGRADE_PLAN": json.dumps(plan),
            "CONNECTOR_PUBLIC_URL": self.public_url,
            "CONNECTOR_OPS_TOKEN": OPS_TOKEN,
        }
        return json.loads(self.manage("shell", "-v", "0", "-c", script, **variables))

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
