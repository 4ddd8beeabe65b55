"""A full sync into a real engine, timed beside simpler clients. Each has an empty tenant."""

import subprocess
import sys
import time
from contextlib import contextmanager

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

    with warm_site() as (site, account, _, theirs):
        account.generate(reservations=reservations)
        site.apaleo.latency = 0.15
        seconds = measure(site, "full_sync")[0]
        yield quality.verified(site, NAME)

        client = account.add_client()
        arguments = [site.apaleo.url, client.id, client.secret, theirs.url, theirs.key]
        began = time.monotonic()
        subprocess.run([sys.executable, "-m", "benchmarks.baseline", *arguments], check=True)
        baseline = time.monotonic() - began

        yield Figure("s for the baseline", baseline)
        yield Figure("s for the whole full_sync command", seconds)
        yield Figure("times as fast", baseline / seconds, at_least=11)


def beside_the_bare_client(stays=5_000):
    """a backfill of 5,000 lived stays into a real engine, beside a bare client"""
    if not engines.is_real():
        yield SKIPPED
        return

    with warm_site() as (site, account, ours, theirs):
        generate_lived(account, stays, seed=2)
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
    """A site with an empty account, its tenant, and a tenant for the other client.

    The engine speeds up as it warms, for lookups as for records. A sync into a spare tenant takes
    the steep part, and what is left favours the other client, which goes second.
    """
    with new_site() as site:
        spare, ours, theirs = (engines.empty_tenant(site) for _ in range(3))
        warm_up = site.apaleo.add_account("WARM")
        generate_lived(warm_up, WARM_UP_STAYS)
        quality.connect(site, "warm-up", warm_up, spare)
        measure(site, "full_sync")
        site.disconnect("warm-up")

        account = site.apaleo.add_account()
        quality.connect(site, NAME, account, ours)
        yield site, account, ours, theirs


BENCHMARKS = [beside_the_baseline, beside_the_bare_client]
