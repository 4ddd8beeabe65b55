"""Runs the soak, prints a line for each round and each check, and exits 1 if any failed."""

import argparse
import shutil
import signal
import sys
import time
from pathlib import Path

from tests.harness.processes import eventually
from tests.soak import rounds, verdicts
from tests.soak.gauges import Gauges
from tests.soak.rig import rig_of
from tests.soak.ticking import every
from tests.soak.traffic import Traffic
from tests.soak.walks import WalkWatch

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def line(verdict, title, figures):
    print(f"{verdict:<6}{title:<48}{figures}", flush=True)


def report(title, held, figures):
    line("ok" if held else "FAIL", title, figures)
    return held


def soak(form, rig, seed):
    traffic, gauges, walks = Traffic(rig, seed), Gauges(rig), WalkWatch(rig.site.apaleo)
    held = []
    with every(0.1, gauges.count_connections), every(1, gauges.weigh_processes):
        for what in rig.untried:
            line("skip", what, "this machine does not offer it")
        rig.start()
        eventually(rig.is_synced, within=180, what="every connection completes its first sync")
        line("", "seconds after the fault, until", f"{'edits':>7}{'runs':>7}{'processes':>11}")
        with traffic.flowing():
            for title, faults in form.rounds.items():
                rounds.inflict(faults, rig, traffic)
                seconds = rounds.recovery(rig, traffic).values()
                cells = ["never" if s is None else f"{s:.1f}" for s in seconds]
                held.append(report(title, None not in seconds, "{:>7}{:>7}{:>11}".format(*cells)))
                rig.start_missing()
        held.append(report(*falls_quiet(rig, traffic)))
    walks.watching = False
    return all(held + [report(*verdict) for verdict in verdicts.all_of(rig, gauges, walks)])


def falls_quiet(rig, traffic):
    began = time.monotonic()
    while not (quiet := rig.is_quiet()) and time.monotonic() - began < rounds.LIMIT:
        time.sleep(0.5)
    figures = f"{time.monotonic() - began:.1f} s after the last of {traffic.edits:,} edits"
    return "no work left", quiet, figures


def interrupt(*_):
    # A second Ctrl-C would cut the clearing up short.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def keep_logs(rig, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(rig.postgres.log_path, folder / "postgres.log")
    for process in rig.site.processes:
        shutil.copy(process.log_path, folder)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--short", action="store_true", help="fewer connections, faults together")
    parser.add_argument("--seed", type=int, default=1, help="chooses the edits")
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="keep the logs there")
    options = parser.parse_args()
    form = rounds.SHORT if options.short else rounds.FULL
    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)
    began = time.monotonic()
    print(f"Two instances, {form.connections} connections, {rounds.LIMIT} s to recover", flush=True)
    with rig_of(form.connections) as rig:
        try:
            passed = soak(form, rig, options.seed)
        except AssertionError as failure:
            passed = report("the soak could not go on", False, failure)
        finally:
            if options.logs:
                keep_logs(rig, options.logs)
    print(f"{'Passed' if passed else 'Failed'} in {time.monotonic() - began:.0f} s.")
    return 0 if passed else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
