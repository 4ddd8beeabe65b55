"""The two forms of the soak, and how recovery from a round of faults is timed."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from tests.soak import faults
from tests.soak.faults import hold

LIMIT = 90


@dataclass(frozen=True)
class Form:
    connections: int
    rounds: dict


# The kills come first, so that the processes of the last rounds live long enough to show a leak.
# An outage of 20 s outlasts every lease.
FULL = Form(
    connections=40,
    rounds={
        "DJANGO_SECRET_KEY changed": [faults.new_key],
        "kill -9 idle workers": [faults.idle_workers],
        "kill -9 busy workers": [faults.busy_workers],
        "kill -9 gunicorn workers": [faults.gunicorn_workers],
        "kill -9 all leaders": [faults.all_leaders],
        "kill -9 an instance": [faults.whole_instance],
        "engine hangs 15 s, lanes full": [faults.engine_hangs_under_load, hold(15)],
        "PostgreSQL crashed, 20 s": [faults.postgres_crash, hold(20)],
        "Apaleo down 20 s": [faults.apaleo_down, hold(20)],
        "engine down 20 s": [faults.engine_down, hold(20)],
    },
)
SHORT = Form(
    connections=8,
    rounds={
        "new key; kill -9 leaders, an instance": [
            faults.new_key,
            faults.all_leaders,
            faults.whole_instance,
        ],
        "kill -9 idle, busy, gunicorn workers": [
            partial(faults.idle_workers, instances=1),
            faults.busy_workers,
            faults.gunicorn_workers,
        ],
        "PostgreSQL crashed, 5 s": [faults.postgres_crash, hold(5)],
        "Apaleo down 10 s, engine 5 s": [faults.apaleo_down, hold(5), faults.engine_down, hold(5)],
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
