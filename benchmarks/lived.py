"""Stays that are booked, checked in and edited, scored against the truth of every version."""

from benchmarks import engines, quality
from benchmarks.bench import Figure, measure, new_site
from benchmarks.scoring import score
from tests.stays.lived import generate_lived
from tests.stays.lived import waves as lived_stays
from tests.stays.play import as_a_backfill, as_they_happen
from tests.stays.returning import waves as returning_guests

NAME = "lakeview"


def lived_1000():
    """1,000 lived stays, synced as they happen"""
    yield from scored(lived_stays, as_they_happen, stays=1_000, seed=1)


def lived_1000_backfill():
    """1,000 lived stays, synced once they are over"""
    yield from scored(lived_stays, as_a_backfill, stays=1_000, seed=1)


def lived_5000():
    """5,000 other lived stays, synced as they happen"""
    yield from scored(lived_stays, as_they_happen, stays=5_000, seed=2)


def lived_5000_backfill():
    """5,000 other lived stays, synced once they are over"""
    yield from scored(lived_stays, as_a_backfill, stays=5_000, seed=2)


def returning():
    """2,000 stays of corporate travellers, families, regulars and walk-ins, as they happen"""
    yield from scored(returning_guests, as_they_happen, stays=2_000, seed=1)


def returning_backfill():
    """the same 2,000 stays, synced once they are over"""
    yield from scored(returning_guests, as_a_backfill, stays=2_000, seed=1)


def reads(sizes=(1_000, 5_000)):
    """GET requests to the stand-in engine in a backfill of lived stays"""
    for seed, stays in enumerate(sizes, 1):
        with new_site() as site:
            hotel = site.connect(NAME)
            generate_lived(hotel.account, stays, seed)
            measure(site, "full_sync")
            each = site.engine.count("GET") / len(hotel.tenant.records)
            yield Figure(f"reads for each record, at {stays:,} stays", each, at_most=1.8)
            lookups = site.engine.count("GET", "/guests$") / len(hotel.tenant.records)
            yield Figure("of them lookups of an identifier", lookups)


def scored(write, play, stays, seed):
    with new_site() as site:
        account = site.apaleo.add_account()
        engine = engines.empty_tenant(site)
        quality.connect(site, NAME, account, engine)
        for _ in play(account, write(account, stays, seed)):
            measure(site, "full_sync")
        verified = quality.verified(site, NAME)

        result = score(account.truth, engine)
        yield Figure(f"records of {result.people:,} people", len(result.guest_of))
        if write is returning_guests:
            outside = result.returning - result.in_a_crowd
            inside = result.returning & result.in_a_crowd
            who = "returning people"
            yield quality.strictly_split(account, result, f"{who} outside a crowd", outside, 1)
            yield quality.strictly_split(account, result, f"{who} in a crowd", inside)
        yield quality.strictly_split(account, result, "people", result.everyone)
        yield quality.split(account, result)
        yield quality.misplaced(account, result)
        yield Figure(f"guests; bookings and contacts give {result.fewest_guests:,}", result.guests)
        yield Figure("reviews by a shared contact or the threshold", result.contact_reviews)
        yield Figure("reviews in all", result.reviews)
        yield Figure("the threshold at the end", engine.threshold())
        yield quality.unsent(account, result)
        yield verified


BENCHMARKS = [
    lived_1000,
    lived_1000_backfill,
    lived_5000,
    lived_5000_backfill,
    returning,
    returning_backfill,
    reads,
]
