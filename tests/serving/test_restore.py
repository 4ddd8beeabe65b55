"""The manual's steps for a backup and a restore, run as they are written."""

import csv
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.guests.erasing import has
from tests.harness import databases
from tests.harness.processes import FEW_WORKERS, kill
from tests.harness.site import Site

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]

PAGE = Path(__file__).parents[2] / "docs" / "restore.md"


class Manual:
    def __init__(self, site, database_url):
        self.data = site.folder / "the data"
        self.backup = site.folder / "the backup"
        self.variables = {"DATA": str(self.data), "BACKUP": str(self.backup)}
        self.database = "SQLite"
        if database_url:
            self.database = "PostgreSQL"
            as_superuser = urlsplit(databases.server_url())
            as_superuser = as_superuser._replace(path=urlsplit(database_url).path)
            self.variables["ADMIN_URL"] = as_superuser.geturl()

    def follow(self, step):
        """Gives what the shell block under that heading prints."""
        section = PAGE.read_text().partition(f"### {step} {self.database}\n")[2]
        script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
        shell = subprocess.run(
            ["sh", "-c", script],
            env=os.environ | self.variables,
            umask=0o022,
            capture_output=True,
            text=True,
        )
        return shell.stdout + shell.stderr


@pytest.fixture
def database_url():
    with databases.of_its_own() as url:
        yield url


@pytest.fixture
def site(database_url, tmp_path):
    with Site(tmp_path) as site:
        site.environment |= FEW_WORKERS
        site.environment["DATABASE_URL"] = database_url
        site.environment["CONNECTOR_DATA_DIR"] = tmp_path / "the data"
        site.hotel = site.connect("lakeview")
        site.tenant = site.hotel.tenant
        yield site


@pytest.fixture
def manual(site, database_url):
    return Manual(site, database_url)


def succeed(site, *arguments):
    process = site.command(*arguments)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["clean stop", "crash"])
def test_a_restore_brings_back_the_backup_and_sends_nobody_who_was_erased(site, manual, how):
    account = site.hotel.account
    account.generate(reservations=3)
    anna = account.person()
    stay = account.add_reservation(primaryGuest=anna, additionalGuests=[account.person()])
    served = site.serve().settled()
    guest_id = site.tenant.roster("reservation", stay)["PRIMARY_GUEST", None].guest_id
    assert manual.follow("Back up") == ""

    kept = site.folder / "kept.csv"
    succeed(site, "erase", "lakeview", guest_id, "--yes", "--save-list", kept)
    rows = csv.DictReader(kept.read_text().splitlines())
    site.tenant.delete_records([row["sourceRecordId"] for row in rows])
    if how == signal.SIGKILL:
        kill(served.family())
    else:
        served.stop()

    assert "Restored" in manual.follow("Restore")
    assert manual.backup.stat().st_mode & 0o777 == 0o600
    if manual.database == "SQLite":
        assert (manual.data / "connector.sqlite3").stat().st_mode & 0o777 == 0o600

    succeed(site, "pause", "lakeview")
    said = succeed(site, "erase", "lakeview", "--yes", "--put-back", kept)
    assert "taken off 1 place" in said
    succeed(site, "resume", "lakeview")
    assert "; 0 differ" in succeed(site, "verify", "lakeview", "--repair")
    site.serve().settled()
    assert not has(site, anna)


def test_a_bad_backup_changes_nothing_and_a_good_one_needs_no_old_database(site, manual):
    succeed(site, "pause", "lakeview")
    manual.follow("Back up")
    whole = manual.backup.read_bytes()

    manual.backup.unlink()
    assert "Restored" not in manual.follow("Restore")
    half = whole[: len(whole) // 2]
    for content in (b"", half, whole[:-500], half.ljust(len(whole), b"\0")):
        manual.backup.write_bytes(content)
        assert "Restored" not in manual.follow("Restore")
    assert is_paused(site)

    manual.backup.write_bytes(whole)
    if manual.database == "SQLite":
        (manual.data / "connector.sqlite3").write_bytes(b"damaged" * 1000)
        assert "Restored" in manual.follow("Restore")
        shutil.rmtree(manual.data)
    else:
        with psycopg.connect(manual.variables["ADMIN_URL"]) as superuser:
            superuser.execute("drop schema apaleo_connector cascade")
    assert "Restored" in manual.follow("Restore")
    assert is_paused(site)


def is_paused(site):
    return "is paused" in site.command("full_sync", "lakeview").stderr
