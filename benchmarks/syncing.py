"""Full syncs, `verify` and the refresh, each as a whole command on a migrated database."""

import time

import requests

from benchmarks.bench import Figure, measure, migrate, new_site


def hotel_of(site, reservations, **options):
    hotel = site.connect("lakeview")
    hotel.account.generate(reservations=reservations, **options)
    migrate(site)
    return hotel


def second_sync_and_verify():
    """10,000 reservations modified in distinct seconds, with 8,000 bookings"""
    with new_site() as site:
        hotel = hotel_of(site, 10_000, bookings=8_000)
        measure(site, "full_sync")
        assert hotel.out_of_step() == []
        yield Figure("Apaleo requests", len(site.apaleo.requests), at_most=110)
        sent = hotel.tenant.received
        measure(site, "full_sync")
        yield Figure("records sent by a second sync", hotel.tenant.received - sent, at_most=0)
        peak = measure(site, "verify")[1]
    with new_site() as site:
        hotel_of(site, 1_000)
        measure(site, "full_sync")
        small = measure(site, "verify")[1]
    yield Figure("times the peak memory of `verify`, against 1,000", peak / small, at_most=1.2)


def engine_kept_busy():
    """2,000 reservations; the engine at 10 ms a record and 2 ms a read, Apaleo at 300 ms"""
    with new_site() as site:
        hotel = hotel_of(site, 2_000)
        site.apaleo.latency, site.engine.record_latency = 0.3, 0.01
        site.engine.read_latency = 0.002
        measure(site, "full_sync")
        busy = hotel.tenant.busy
        share = sum(end - start for start, end in busy) / (busy[-1][1] - busy[0][0])
        yield Figure("% of the time busy, first record to last", 100 * share, at_least=95)


def growth():
    """100,000 reservations against 10,000, into an engine that does no work"""
    results = []
    for size in (10_000, 100_000):
        with new_site() as site:
            hotel_of(site, size)
            site.engine.store = False
            seconds, memory = measure(site, "full_sync")
            results.append((seconds, memory))
            yield Figure(f"s for {size:,}", seconds)
            yield Figure(f"MiB at the peak for {size:,}", memory)
    yield Figure("times the time", results[1][0] / results[0][0], at_most=11)
    yield Figure("times the peak memory", results[1][1] / results[0][1], at_most=1.2)


def refresh():
    """a refresh of 20,000 guests at 5 ms a read, beside a loop that reads one at a time"""
    with new_site() as site:
        hotel = site.connect("lakeview")
        for _ in range(10_000):
            hotel.account.add_reservation(age=7200, notify=False)
        measure(site, "full_sync")
        guest_ids = {record.guest_id for record in hotel.tenant.records.values()}
        assert len(guest_ids) == 20_000
        site.engine.latency = 0.005
        first, later = (measure(site, "refresh")[0] for _ in range(2))
        session, began = requests.Session(), time.monotonic()
        for guest_id in list(guest_ids)[::10]:
            url = f"{site.engine.url}/api/v1/guests/{guest_id}"
            assert session.get(url, headers={"X-API-Key": hotel.tenant.key}).json()["id"]
        loop = 10 * (time.monotonic() - began)
    yield Figure("s for the loop, from a tenth of the guests", loop)
    yield Figure("s for the first refresh, which also reads each object's roster", first)
    yield Figure("s for a later refresh", later)
    yield Figure("times as fast, for a later refresh", loop / later, at_least=4)


BENCHMARKS = [
    second_sync_and_verify,
    engine_kept_busy,
    growth,
    refresh,
]
