"""A full sync into a real engine, timed beside simpler clients. Each has an empty tenant."""

import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median

from benchmarks import bare_client, engines, quality
from benchmarks.bench import Figure, Remark, measure, new_site
from tests.stays.lived import generate_lived

NAME = "lakeview"
WARM_UP_STAYS = 1_000
SKIPPED = Remark("Skipped: set TEST_ENGINE_URL and TEST_ENGINE_KEYS to a real engine.")


def beside_the_baseline(reservations=1_300):
    """1,300 reservations into a real engine with Apaleo 150 ms away, beside the baseline script"""
    if not engines.is_real():
        yield SKIPPED
        return

    with warm_site() as (site, account):
        account.generate(reservations=reservations)
        site.apaleo.latency = 0.15
        # From one tenant to the next, the engine's own time for these records varies by a fifth.
        # That hardly shows in the baseline, which mostly waits for Apaleo.
        times = []
        for name in ("first", "second", "third"):
            quality.connect(site, name, account, engines.empty_tenant(site))
            times.append(measure(site, "full_sync", name)[0])
            yield Figure(f"s for the whole full_sync command, into the {name} tenant", times[-1])
            yield quality.verified(site, name)

        theirs = engines.empty_tenant(site)
        client = account.add_client()
        arguments = [site.apaleo.url, client.id, client.secret, theirs.url, theirs.key]
        began = time.monotonic()
        subprocess.run([sys.executable, "-m", "benchmarks.baseline", *arguments], check=True)
        baseline = time.monotonic() - began

        yield Figure("s for the baseline", baseline)
        yield Figure("times as fast, by the median", baseline / median(times), at_least=11)


def beside_the_bare_client(stays=5_000):
    """a backfill of 5,000 lived stays into a real engine, beside a bare client"""
    if not engines.is_real():
        yield SKIPPED
        return

    with warm_site() as (site, account):
        ours, theirs = engines.empty_tenant(site), engines.empty_tenant(site)
        generate_lived(account, stays, seed=2)
        quality.connect(site, NAME, account, ours)
        seconds = measure(site, "full_sync")[0]
        yield quality.verified(site, NAME)

        # At the default threshold, the bare client's time would go into queueing reviews.
        theirs.set_threshold(ours.threshold())
        bare_seconds = bare_client.post_account(account, theirs)

        yield Figure("records", len(account.truth))
        yield Figure("the threshold of both", ours.threshold())
        yield Figure("s for the whole full_sync command", seconds)
        yield Figure("s for the bare client's posts", bare_seconds)
        yield Figure("times the bare client's time", seconds / bare_seconds, at_most=1.5)


@contextmanager
def warm_site():
    """A site, and an empty account.

    The engine speeds up as it warms, for lookups as for records. A sync into a spare tenant takes
    the steep part, and what is left favours the other client, which goes second.
    """
    with new_site() as site:
        warm_up = site.apaleo.add_account("WARM")
        generate_lived(warm_up, WARM_UP_STAYS)
        quality.connect(site, "warm-up", warm_up, engines.empty_tenant(site))
        measure(site, "full_sync")
        site.disconnect("warm-up")
        yield site, site.apaleo.add_account()


BENCHMARKS = [beside_the_baseline, beside_the_bare_client]
