"""Faults under which `serve` could stay alive and do nothing. The soak has them under load."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing, suppress
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django import db
from django.apps import apps
from django.db.models import DateTimeField, F

from deliveries.models import Inbox
from tests.harness import databases, pgbouncer
from tests.harness.processes import OPS_TOKEN, eventually, read_only_root, stalled_requests
from tests.harness.proxy import proxy_to
from tests.serving.steps import arrives, ask_for, succeeds

BY_APALEOS_CLOCK = {"modified_through", "newest_modified", "began_at_apaleo"}


def logging_to(path):
    return ["sh", "-c", f'exec "$@" 2>"{path}"', "sh"]


def assert_unavailable(served, hotel):
    for _ in range(5):
        assert (served.health(), served.post(hotel, "R-1")) == ("DOWN", 503)


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_work_goes_on_while_the_logs_disk_is_full(world):
    served = world.serve(launcher=logging_to("/dev/full")).settled()

    arrives(served, world.hotel)

    assert served.stop().returncode == 0


@pytest.mark.slow
@pytest.mark.real_time
def test_work_goes_on_when_the_logs_reader_stalls_and_then_goes_away(world, tmp_path):
    os.mkfifo(pipe := tmp_path / "log")
    with os.fdopen(os.open(pipe, os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as reader:
        served = world.serve(launcher=logging_to(pipe)).settled()
        while reader.write(b"."):
            pass
        arrives(served, world.hotel)
        succeeds(ask_for(served, "refresh"))

    arrives(served, world.hotel)
    succeeds(ask_for(served, "refresh"))
    assert served.stop().returncode == 0


@pytest.mark.slow
@pytest.mark.real_time
def test_requests_that_stall_halfway_block_nobody(world):
    served = world.serve("--only", "web")

    with stalled_requests(served, world.hotel.webhook_path):
        for _ in range(10):
            assert (served.health(), served.post(world.hotel, "R-1")) == ("UP", 202)


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.postgresql
def test_sessions_that_a_proxy_silences_are_replaced(world):
    proxy = world.enter_context(proxy_to(os.environ["DATABASE_URL"]))
    served = world.serve(DATABASE_URL=proxy.url).settled()

    proxy.silence()

    arrives(served, world.hotel)
    assert served.health() == "UP"
    assert "the database gave no answer in time" in served.stderr


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.postgresql
def test_sessions_that_began_read_only_are_replaced(world):
    served, role = world.serve().settled(), urlsplit(os.environ["DATABASE_URL"]).username
    ours = db.connection.connection.info.backend_pid

    with databases.read_only_sessions(databases.server_url(), role, but_pid=ours):
        assert_unavailable(served, world.hotel)
        eventually(lambda: "cannot look for due work" in served.stderr)

    assert served.health() == "UP"
    arrives(served, world.hotel)
    succeeds(ask_for(served, "refresh"))


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.postgresql
@pytest.mark.skipif(not pgbouncer.PROGRAM, reason="needs PgBouncer")
def test_behind_pgbouncer_every_table_lands_in_the_schema(world):
    # The role may not create anything in `public`.
    url = world.enter_context(databases.restricted_database(databases.server_url()))
    through = world.enter_context(pgbouncer.pooled(url))

    refused = world.command("status", DATABASE_URL=through, DATABASE_SCHEMA="another")
    served = world.serve(DATABASE_URL=through).settled()

    assert "The schema another is missing" in refused.stderr
    arrives(served, world.hotel)
    assert " ERROR " not in served.stderr


@db.transaction.atomic
def as_if_the_clock_went_back(span):
    for model in apps.get_models():
        times = [f.name for f in model._meta.local_fields if isinstance(f, DateTimeField)]
        if ours := set(times) - BY_APALEOS_CLOCK:
            model.objects.update(**{name: F(name) + span for name in ours})


@pytest.mark.both_databases
@pytest.mark.slow
@pytest.mark.real_time
def test_work_goes_on_when_a_fast_clock_is_corrected_during_a_backoff(world):
    untold = world.account.add_reservation()
    served = world.serve().settled()
    world.engine.down()
    stay = world.account.add_reservation(notify=False)
    assert served.post(world.hotel, stay) == 202
    waiting = ask_for(served, "sync/reconcile")
    eventually(lambda: Inbox.objects.get().failures and waiting.get().failures)

    def corrected():
        # It locks every row, so it may be chosen to end a deadlock.
        with suppress(db.OperationalError):
            as_if_the_clock_went_back(timedelta(hours=3))
            return True

    eventually(corrected)
    world.engine.heal()

    eventually(lambda: world.hotel.in_step(stay))
    succeeds(waiting)
    assert "a clock has gone back" in served.stderr
    world.account.edit_booking(
        world.row(untold).booking_id, notify=False, booker=world.account.person()
    )
    succeeds(ask_for(served, "sync/full"))
    assert world.hotel.out_of_step() == []


@pytest.mark.slow
@pytest.mark.real_time
@pytest.mark.parametrize("is_made_anew", [False, True])
def test_serve_ends_and_says_why_when_its_sqlite_file_is_deleted(world, tmp_path, is_made_anew):
    on_sqlite = {"DATABASE_URL": None, "CONNECTOR_DATA_DIR": tmp_path / "data"}
    served = world.serve("--only", "web", **on_sqlite)
    assert served.post(world.hotel, "R-1") == 202

    served.popen.send_signal(signal.SIGSTOP)
    try:
        shutil.rmtree(tmp_path / "data")
        if is_made_anew:
            world.command("status", **on_sqlite)
        statuses = {served.post(world.hotel, "R-1") for _ in range(5)}
    finally:
        served.popen.send_signal(signal.SIGCONT)

    assert statuses == {503}
    assert served.wait().returncode == 1
    assert "was deleted or replaced, so `serve` has ended" in served.stderr


@pytest.mark.slow
@pytest.mark.real_time
def test_a_backup_in_place_of_a_deleted_sqlite_file_opens_as_it_was(world, tmp_path):
    served = world.serve("--only", "web", DATABASE_URL=None, CONNECTOR_DATA_DIR=tmp_path / "data")
    file = tmp_path / "data" / "connector.sqlite3"
    backup = tmp_path / "backup"
    with closing(sqlite3.connect(file)) as database:
        database.execute("vacuum into ?", [str(backup)])
    assert served.post(world.hotel, "R-1") == 202

    file.unlink()
    served.wait()
    backup.rename(file)

    with closing(sqlite3.connect(file)) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert database.execute("select * from deliveries_delivery").fetchall() == []


@pytest.mark.both_databases
def test_no_delivery_is_acknowledged_on_a_database_that_has_lost_its_rows(world):
    world.connection().delete()

    assert world.post(world.account.event("Reservation", "changed", "R-1")).status_code == 503


@pytest.mark.both_databases
@pytest.mark.slow
@pytest.mark.real_time
def test_it_writes_only_to_the_data_folder_and_shared_memory(world):
    data = os.environ["CONNECTOR_DATA_DIR"]
    if not (launcher := read_only_root(data, "/dev/shm")):
        pytest.skip("needs a mount namespace")
    given = {"CONNECTOR_PUBLIC_URL": world.apaleo.url, "CONNECTOR_OPS_TOKEN": OPS_TOKEN}

    refused = world.command("serve", launcher=read_only_root(data), **given)
    served = world.serve(launcher=launcher).settled()

    assert refused.stderr.startswith("/dev/shm must be writable")
    arrives(served, world.hotel)
    large = served.api("POST", world.hotel.webhook_path, data=b"[" * 1_000_000)
    assert (large.status_code, served.restarts()) == (400, [])
