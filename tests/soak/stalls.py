"""Faults under which `serve` could stay alive and do nothing. Each is a context, as in `faults`."""

import shutil
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.harness import databases, processes
from tests.harness.processes import eventually
from tests.harness.site import Site
from tests.soak.faults import assert_unavailable
from tests.soak.rig import SCHEMA

OUR_TIMES = """
    select table_name, column_name from information_schema.columns
    where table_schema = %s and data_type = 'timestamp with time zone'
    and column_name not in ('modified_through', 'newest_modified', 'began_at_apaleo')
"""


@contextmanager
def full_log_disk(rig, traffic):
    """No process may make its log any longer, so each write fails as on a full disk."""

    def limit(served, size):
        for process in served.family():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    for served in rig.alive:
        limit(served, served.log_path.stat().st_size)
    yield
    for served in rig.alive:
        limit(served, psutil.RLIM_INFINITY)


@contextmanager
def stalled_requests(rig, traffic):
    with ExitStack() as stack:
        for served in rig.alive:
            stack.enter_context(processes.stalled_requests(served, rig.hotels[0].webhook_path))
        yield
        traffic.edit_probes()
        eventually(traffic.probes_arrived, what="edits pass the stalled requests")
        assert all(served.health() == "UP" for served in rig.alive)


@contextmanager
def silenced_sessions(rig, traffic):
    rig.proxy.silence()
    yield


@contextmanager
def read_only_sessions(rig, traffic):
    with databases.read_only_sessions(rig.postgres.url, rig.role):
        assert_unavailable(rig, traffic)
        yield
        assert_unavailable(rig, traffic)


@contextmanager
def fast_clock(rig, traffic):
    """At its end, each time written meanwhile lies 3 h ahead, as when a fast clock is corrected."""
    [(began,)] = rig.rows("select now()")
    yield
    with rig.connect() as database:
        for table, column in rig.rows(OUR_TIMES, SCHEMA):
            # It waits for no lock, since the soak counts deadlocks.
            rows = f'select ctid from {table} where "{column}" > %s for no key update skip locked'
            shifted = f'"{column}" = "{column}" + interval \'3 hours\''
            database.execute(f"update {table} set {shifted} where ctid in ({rows})", [began])


@contextmanager
def deleted_sqlite_folder(rig, traffic):
    """On a third instance with a hotel of its own, since the other two are on PostgreSQL."""
    with TemporaryDirectory() as folder, Site(Path(folder)) as site:
        site.connect("lakeview")
        data = Path(folder, "data")
        served = site.serve(CONNECTOR_DATA_DIR=data, DATABASE_URL=None).settled()
        shutil.rmtree(data.rename(Path(folder, "deleted")))
        assert served.wait(within=90).returncode == 1
        assert "was deleted or replaced" in served.stderr
    yield
