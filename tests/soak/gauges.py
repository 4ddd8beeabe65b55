"""Samples the instances' memory and their database connections while the soak runs."""

import time
from collections import defaultdict
from contextlib import suppress
from statistics import median

import psutil
import psycopg

from tests.harness.processes import running

LONG_LIVED = 45


class Gauges:
    def __init__(self, rig):
        self.rig, self.database = rig, None
        self.most_connections = 0
        self.sizes = defaultdict(list)

    def count_connections(self):
        try:
            self.database = self.database or self.rig.connect()
            query = "select count(*) from pg_stat_activity where usename = %s"
            [(held,)] = self.database.execute(query, [self.rig.role])
        except psycopg.OperationalError:
            self.database = None
        else:
            self.most_connections = max(self.most_connections, held)

    def weigh_processes(self):
        for served in self.rig.alive:
            with suppress(psutil.NoSuchProcess):
                for process in running(served.family()):
                    self.sizes[process].append((time.monotonic(), process.memory_info().rss / 1e6))

    def growths(self):
        """Megabytes (before, after) of each long-lived process. Its first half is its warm-up."""
        for samples in self.sizes.values():
            if samples[-1][0] - samples[0][0] >= LONG_LIVED:
                sizes = [size for _, size in samples]
                yield max(sizes[: len(sizes) // 2]), median(sizes[-len(sizes) // 4 :])
