import argparse
import os
import platform
import sys
import time

from benchmarks import console, fleet, graph, guest_ids, live, syncing, webhook
from tests.harness import databases

BENCHMARKS = {
    benchmark.__name__: benchmark
    for module in (syncing, live, fleet, webhook, console, guest_ids, graph)
    for benchmark in module.BENCHMARKS
}

parser = argparse.ArgumentParser(prog="make bench ARGS=")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
names = parser.parse_args().names or list(BENCHMARKS)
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
        missed |= not figure.met
    print(f"  ({time.monotonic() - began:.0f} s)", flush=True)
sys.exit(missed)
