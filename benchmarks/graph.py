"""A sync of a dirty account scored against the truth, beside a bare client."""

from dataclasses import replace
from math import inf

from benchmarks import bare_client, engines, quality
from benchmarks.bench import Figure, measure, new_site
from benchmarks.scoring import score

STAYS = 1_000
# A token, the account, its properties, and the pages of the two lists.
APALEO_REQUESTS = 14


def graph():
    """1,000 dirty stays, beside a bare client that posts Apaleo's values as they are"""
    with new_site() as site:
        ours, bare = (engines.empty_tenant(site) for _ in range(2))
        account = site.apaleo.add_account()
        account.generate(reservations=STAYS, dirty=True)
        people = {fact.person for fact in account.truth.values()}
        yield Figure(f"records of {len(people):,} people and placeholders", len(account.truth))

        quality.connect(site, "lakeview", account, ours)
        seconds = measure(site, "full_sync")[0]
        asked = len(site.apaleo.requests)
        verified = quality.verified(site, "lakeview")
        bare_seconds = bare_client.post_account(account, bare)

        yield from figures("connector", account, ours, targets=True)
        yield from figures("bare client", account, bare, targets=False)
        yield Figure("Apaleo requests", asked, at_most=APALEO_REQUESTS)
        yield verified
        yield Figure("s for the whole full_sync command", seconds)
        yield Figure("s for the bare client's posts", bare_seconds)


def larger_graph():
    """5,000 other dirty stays into the stand-in"""
    # 1,000 stays have so few varied names that three records decide the target.
    with new_site() as site:
        account, engine = site.apaleo.add_account(), engines.stand_in(site)
        for seed in range(2, 7):
            account.generate(reservations=STAYS, seed=seed, dirty=True)
        quality.connect(site, "lakeview", account, engine)
        measure(site, "full_sync")
        yield from figures("connector", account, engine, targets=True)


def figures(who, account, engine, targets):
    result = score(account.truth, engine)
    assert not result.unsent, "The engine does not hold all of the account's entries"

    joined = Figure(
        f"% of {len(result.varied):,} records with a varied name still joined",
        result.percent_joined,
        at_least=98,
        misses=[quality.describe(account, result, around(account, p)) for p in result.parted],
    )
    for figure in (
        quality.misplaced(account, result),
        Figure("people in the most crowded guest", result.most_in_one_guest),
        quality.split(account, result, at_most=inf),
        quality.strictly_split(account, result, "people", result.everyone),
        joined,
        Figure("reviews by a shared contact or the threshold", result.contact_reviews, at_most=0),
        Figure("reviews in all", result.reviews),
        Figure("the threshold at the end", engine.threshold()),
    ):
        if targets:
            yield replace(figure, what=f"{who}: {figure.what}")
        else:
            yield Figure(f"{who}: {figure.what}", figure.value)


def around(account, place):
    """That place, then the person's others."""
    person = account.truth[place].person
    places = [other for other, fact in account.truth.items() if fact.person == person]
    places.remove(place)
    return [place, *places]


BENCHMARKS = [graph, larger_graph]
