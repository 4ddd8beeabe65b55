import argparse
import os
import platform
import sys
import textwrap
import time

from benchmarks import (
    console,
    crowds,
    febrl,
    fleet,
    graph,
    guest_ids,
    live,
    lived,
    speed,
    syncing,
    webhook,
)
from tests.harness import databases

MODULES = (syncing, live, fleet, webhook, console, guest_ids, graph, lived, speed, febrl, crowds)
BENCHMARKS = {each.__name__: each for module in MODULES for each in module.BENCHMARKS}

parser = argparse.ArgumentParser(prog="make bench ARGS=")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
parser.add_argument("--misses", action="store_true", help="list who is split or misplaced")
arguments = parser.parse_args()
names = arguments.names or list(BENCHMARKS)
if unknown := set(names) - BENCHMARKS.keys():
    parser.error(f"no benchmark is named {', '.join(unknown)}")

database = "PostgreSQL" if databases.server_url() else "SQLite"
print(f"{database}, Python {platform.python_version()}, {os.cpu_count()} cores", flush=True)
missed = False
for name in names:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    began = time.monotonic()
    for figure in BENCHMARKS[name]():
        print(f"  {figure}", flush=True)
        if arguments.misses:
            for miss in filter(None, figure.misses):
                print(textwrap.indent(str(miss), " " * 6), end="\n\n")
        missed |= not figure.met
    print(f"  ({time.monotonic() - began:.0f} s)", flush=True)
sys.exit(missed)
