"""A sync of a dirty account scored against the truth, beside a bare client."""

from dataclasses import replace

from benchmarks import bare_client, engines, quality
from benchmarks.bench import Figure, measure, new_site
from benchmarks.scoring import score

STAYS = 1_000
# A token, the account, its properties, and the pages of the two lists.
APALEO_REQUESTS = 14


def graph():
    """1,000 dirty stays, beside a bare client that posts Apaleo's values as they are"""
    with new_site() as site:
        ours, bare, ours_by_default, bare_by_default = (
            engines.empty_tenant(site) for _ in range(4)
        )
        account = site.apaleo.add_account()
        account.generate(reservations=STAYS, dirty=True)
        people = {fact.person for fact in account.truth.values()}
        yield Figure(f"records of {len(people):,} people and placeholders", len(account.truth))

        quality.connect(site, "advised", account, ours)
        measure(site, "preview", "--set-threshold", "advised")
        bare.set_threshold(ours.threshold())
        yield Figure("the threshold that `preview` advises", ours.threshold())
        yield from side_by_side(site, "advised", account, ours, bare)

        quality.connect(site, "default", account, ours_by_default)
        yield Figure("the engine's default threshold", ours_by_default.threshold())
        yield from side_by_side(site, "default", account, ours_by_default, bare_by_default)


def larger_graph():
    """5,000 other dirty stays into the stand-in, with the threshold as `preview` advises"""
    # 1,000 stays have so few varied names that three records decide the target.
    with new_site() as site:
        account, engine = site.apaleo.add_account(), engines.stand_in(site)
        for seed in range(2, 7):
            account.generate(reservations=STAYS, seed=seed, dirty=True)
        quality.connect(site, "advised", account, engine)
        measure(site, "preview", "--set-threshold")
        measure(site, "full_sync")
        yield from figures("connector", account, engine, targets=True)


def side_by_side(site, name, account, ours, bare):
    before = len(site.apaleo.requests)
    seconds = measure(site, "full_sync", name)[0]
    asked = len(site.apaleo.requests) - before
    verified = quality.verified(site, name)
    bare_seconds = bare_client.post_account(account, bare)
    yield from figures("connector", account, ours, targets=name == "advised")
    yield from figures("bare client", account, bare, targets=False)
    yield Figure("Apaleo requests", asked, at_most=APALEO_REQUESTS)
    yield verified
    yield Figure("s for the whole full_sync command", seconds)
    yield Figure("s for the bare client's posts", bare_seconds)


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
        Figure(f"% of people split ({len(result.split):,})", result.percent_split),
        joined,
        Figure("reviews by a shared contact or the threshold", result.contact_reviews, at_most=0),
        Figure("reviews in all", result.reviews),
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
