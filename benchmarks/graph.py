"""A sync of a dirty account scored against the truth, beside a bare client.

It runs against the stand-in, or against the engine at TEST_ENGINE_URL if TEST_ENGINE_KEYS has
the keys of five empty tenants, separated by commas.
"""

import os
import re

from benchmarks import bare_client
from benchmarks.bench import Figure, measure, migrate, new_site
from benchmarks.scoring import EngineApi, score

STAYS = 1_000
TENANTS = 5
# A token, the account, its properties, and the pages of the two lists.
APALEO_REQUESTS = 14


def graph():
    """1,000 dirty stays, beside a bare client that posts Apaleo's values as they are"""
    real = real_tenants()
    with new_site() as site:
        stand_ins = (stand_in(site) for _ in range(TENANTS))
        spare, ours, bare, ours_by_default, bare_by_default = real or stand_ins
        account = site.apaleo.add_account()
        account.generate(reservations=STAYS, dirty=True)
        people = {fact.person for fact in account.truth.values()}
        yield Figure(f"records of {len(people):,} people", len(account.truth))
        if real:
            # The engine speeds up as it warms. This takes the steep part, and what is left
            # favours the bare client, which always goes second.
            bare_client.post_account(account, spare)

        connect(site, "advised", account, ours)
        measure(site, "preview", "--set-threshold", "advised")
        bare.set_threshold(ours.threshold())
        yield Figure("the threshold that `preview` advises", ours.threshold())
        yield from side_by_side(site, "advised", account, ours, bare, real=bool(real))

        connect(site, "default", account, ours_by_default)
        yield Figure("the engine's default threshold", ours_by_default.threshold())
        yield from side_by_side(
            site, "default", account, ours_by_default, bare_by_default, real=bool(real)
        )


def larger_graph():
    """5,000 other dirty stays into the stand-in, with the threshold as `preview` advises"""
    # 1,000 stays have so few varied names that three records decide the target. Over more of
    # them, slips in first names show, which are withheld on purpose.
    with new_site() as site:
        account, engine = site.apaleo.add_account(), stand_in(site)
        for seed in range(2, 7):
            account.generate(reservations=STAYS, seed=seed, dirty=True)
        connect(site, "advised", account, engine)
        measure(site, "preview", "--set-threshold")
        measure(site, "full_sync")
        yield from figures(
            "connector", score(account.truth, engine), targets=True, joined_at_least=95
        )


def stand_in(site):
    return EngineApi(site.engine.url, site.engine.add_tenant().key)


def real_tenants():
    url, keys = os.environ.get("TEST_ENGINE_URL"), os.environ.get("TEST_ENGINE_KEYS")
    if not (url and keys):
        return []
    tenants = [EngineApi(url, key.strip()) for key in keys.split(",")]
    if len(tenants) < TENANTS:
        raise SystemExit(f"TEST_ENGINE_KEYS needs the keys of {TENANTS} empty tenants.")
    return tenants[:TENANTS]


def connect(site, name, account, engine):
    site.connect(name, account, engineBaseUrl=engine.url, engineApiKey=engine.key)
    migrate(site)


def side_by_side(site, name, account, ours, bare, real):
    before = len(site.apaleo.requests)
    seconds = measure(site, "full_sync", name)[0]
    asked = len(site.apaleo.requests) - before
    differ = differing(site, name)
    bare_seconds = bare_client.post_account(account, bare)
    yield from figures("connector", score(account.truth, ours), targets=name == "advised")
    yield from figures("bare client", score(account.truth, bare), targets=False)
    yield Figure("Apaleo requests", asked, at_most=APALEO_REQUESTS)
    yield Figure("objects that differ in a `verify` straight after", differ, at_most=0)
    yield Figure("s for the whole full_sync command", seconds)
    yield Figure("s for the bare client's posts", bare_seconds)
    # The stand-in takes next to no time, so against it the ratio says nothing.
    if real:
        yield Figure("times the bare client's time", seconds / bare_seconds, at_most=1)


def differing(site, name):
    done = site.start("verify", name).wait(within=600)
    summary = re.search(r"objects; ([\d,]+) differ", done.stdout)
    assert summary, done.stdout + done.stderr
    return int(summary[1].replace(",", ""))


def figures(who, result, targets, joined_at_least=98):
    misplaced = f"% of people inside another person's guest ({result.misplaced_people:,})"
    joined = f"% of {len(result.varied):,} records with a varied name still joined"
    for what, value, target in (
        (misplaced, result.percent_misplaced, {"at_most": 0.5}),
        ("people in the most crowded guest", result.most_in_one_guest, {}),
        (joined, result.percent_joined, {"at_least": joined_at_least}),
        ("reviews by a shared contact or the threshold", result.contact_reviews, {"at_most": 0}),
        ("reviews in all", result.reviews, {}),
    ):
        yield Figure(f"{who}: {what}", value, **(target if targets else {}))


BENCHMARKS = [graph, larger_graph]
