"""The two forms of the soak, and how recovery from a round of faults is timed."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from tests.soak import faults, stalls
from tests.soak.faults import hold

LIMIT = 90


@dataclass(frozen=True)
class Form:
    connections: int
    rounds: dict


# The kills come early, so that the processes of the last rounds live long enough to show a leak.
# An outage of 20 s outlasts every lease.
FULL = Form(
    connections=40,
    rounds={
        "log's disk full 10 s": [stalls.full_log_disk, hold(10)],
        "twelve requests stall": [stalls.stalled_requests],
        "DJANGO_SECRET_KEY changed": [faults.new_key],
        "kill -9 idle workers": [faults.idle_workers],
        "kill -9 busy workers": [faults.busy_workers],
        "kill -9 web servers": [faults.web_servers],
        "kill -9 all children": [faults.all_children],
        "kill -9 an instance": [faults.whole_instance],
        "deliveries clusters frozen": [faults.frozen_clusters],
        "engine hangs 15 s, all workers busy": [faults.engine_hangs_under_load, hold(15)],
        "PostgreSQL crashed, 20 s": [faults.postgres_crash, hold(20)],
        "sessions read-only 9 s": [stalls.read_only_sessions, hold(9)],
        "sessions silenced": [stalls.silenced_sessions],
        "Apaleo down 20 s": [faults.apaleo_down, hold(20)],
        "engine down 20 s": [faults.engine_down, hold(20)],
        "clock 3 h fast, engine down 5 s": [stalls.fast_clock, faults.engine_down, hold(5)],
        "SQLite folder deleted": [stalls.deleted_sqlite_folder],
    },
)
SHORT = Form(
    connections=8,
    rounds={
        "log's disk full; requests stall": [stalls.full_log_disk, stalls.stalled_requests],
        "new key; kill -9 children, an instance": [
            faults.new_key,
            faults.all_children,
            faults.whole_instance,
        ],
        "kill -9 idle and busy workers, web servers": [
            partial(faults.idle_workers, instances=1),
            faults.busy_workers,
            faults.web_servers,
        ],
        "PostgreSQL crashed, 5 s": [faults.postgres_crash, hold(5)],
        "sessions read-only 3 s": [stalls.read_only_sessions, hold(3)],
        "sessions silenced; clusters frozen": [stalls.silenced_sessions, faults.frozen_clusters],
        "clock 3 h fast; Apaleo and engine down": [
            stalls.fast_clock,
            *(faults.apaleo_down, hold(3), faults.engine_down, hold(3)),
        ],
    },
)


def inflict(round_of_faults, rig, traffic):
    with ExitStack() as stack:
        for fault in round_of_faults:
            stack.enter_context(fault(rig, traffic))


def recovery(rig, traffic):
    """Seconds from now until each sign of life shows; None for one that misses the limit."""
    began, now = time.monotonic(), datetime.now(UTC)
    traffic.edit_probes()
    cut_off, beating = rig.open_runs(), "guestgraph_apaleo_heartbeat where beat_at > %s"
    beating += " and cluster <> ''"
    clusters = len(rig.alive) * len(faults.CLUSTERS)
    signs = {
        "edits": traffic.probes_arrived,
        "runs": lambda: not cut_off & rig.open_runs(),
        "processes": lambda: (
            rig.count(beating, now) >= clusters and all(served.answers() for served in rig.alive)
        ),
    }
    seconds = dict.fromkeys(signs)
    while None in seconds.values() and time.monotonic() - began < LIMIT:
        for name, shows in signs.items():
            if seconds[name] is None and shows():
                seconds[name] = time.monotonic() - began
        time.sleep(0.5)
    return seconds
