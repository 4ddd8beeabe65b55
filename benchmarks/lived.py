"""Stays that are booked, checked in and edited, scored against the truth of every version."""

from benchmarks import bare_client, engines, quality
from benchmarks.bench import Figure, Remark, measure, new_site
from benchmarks.scoring import score
from tests.stays.lived import generate_lived, live

NAME = "lakeview"
WARM_UP_STAYS = 1_000


def lived_1000():
    """1,000 lived stays, synced as they happen"""
    yield from scored(as_they_happen, stays=1_000, seed=1)


def lived_1000_backfill():
    """1,000 lived stays, synced once they are over"""
    yield from scored(as_a_backfill, stays=1_000, seed=1)


def lived_5000():
    """5,000 other lived stays, synced as they happen"""
    yield from scored(as_they_happen, stays=5_000, seed=2)


def lived_5000_backfill():
    """5,000 other lived stays, synced once they are over"""
    yield from scored(as_a_backfill, stays=5_000, seed=2)


def lived_time():
    """1,000 lived stays into a real engine as they happen, beside a bare client"""
    yield from timed(as_they_happen, stays=1_000, seed=1)


def lived_time_backfill():
    """1,000 lived stays into a real engine once they are over, beside a bare client"""
    yield from timed(as_a_backfill, stays=1_000, seed=1)


def as_they_happen(account, stays, seed):
    yield from live(account, stays, seed)


def as_a_backfill(account, stays, seed):
    generate_lived(account, stays, seed)
    yield


def sync_as_advised(site):
    """The seconds of the sync alone. `preview` runs each time, since the account has grown."""
    measure(site, "preview", "--set-threshold")
    return measure(site, "full_sync")[0]


def scored(play, stays, seed):
    with new_site() as site:
        account = site.apaleo.add_account()
        engine = engines.empty_tenant(site)
        quality.connect(site, NAME, account, engine)
        for _ in play(account, stays, seed):
            sync_as_advised(site)
        verified = quality.verified(site, NAME)

        result = score(account.truth, engine)
        yield Figure(f"records of {result.people:,} people", len(result.guest_of))
        yield Figure("the threshold that `preview` advises", engine.threshold())
        yield quality.split(account, result)
        yield quality.misplaced(account, result)
        yield Figure(f"guests, where the data allows {result.fewest_guests:,}", result.guests)
        yield Figure("reviews by a shared contact or the threshold", result.contact_reviews)
        yield Figure("reviews in all", result.reviews)
        yield quality.unsent(account, result)
        yield verified


def timed(play, stays, seed):
    if not engines.is_real():
        yield Remark("Skipped: set TEST_ENGINE_URL and TEST_ENGINE_KEYS to a real engine.")
        return

    with new_site() as site:
        spare, ours, bare = (engines.empty_tenant(site) for _ in range(3))
        # The engine speeds up as it warms, for lookups as for records. This takes the steep part,
        # and what is left favours the bare client, which goes second in each wave.
        warm_up = site.apaleo.add_account("WARM")
        generate_lived(warm_up, WARM_UP_STAYS)
        quality.connect(site, "warm-up", warm_up, spare)
        sync_as_advised(site)
        site.disconnect("warm-up")

        account = site.apaleo.add_account()
        quality.connect(site, NAME, account, ours)
        seconds = bare_seconds = 0
        posted = set()
        for _ in play(account, stays, seed):
            seconds += sync_as_advised(site)
            bare.set_threshold(ours.threshold())
            bare_seconds += bare_client.post_account(account, bare, posted)

        yield Figure("records", len(posted))
        yield Figure("s for the whole full_sync commands", seconds)
        yield Figure("s for one more, with nothing to send", measure(site, "full_sync")[0])
        yield Figure("s for the bare client's posts", bare_seconds)
        yield Figure("times the bare client's time", seconds / bare_seconds, at_most=1.25)


BENCHMARKS = [
    lived_1000,
    lived_1000_backfill,
    lived_5000,
    lived_5000_backfill,
    lived_time,
    lived_time_backfill,
]
