"""How soon a change reaches the engine through a running `serve`."""

import random
import time
from datetime import timedelta

import requests

from benchmarks.bench import Figure, new_site, p95, wait_until_synced
from guestgraph_apaleo.sandbox import Engine
from tests.harness.processes import eventually


def change(served, hotel, reservation_id, age):
    """Give a reservation a new guest and post its delivery. Gives when that began."""
    modified = (hotel.account.clock.now() - timedelta(seconds=age)).replace(microsecond=0)
    began = time.time()
    hotel.account.edit_reservation(
        reservation_id,
        notify=False,
        primaryGuest=hotel.account.person(),
        modified=modified.isoformat(),
    )
    post(served, hotel, reservation_id)
    return began


def post(served, hotel, reservation_id, session=requests):
    event = hotel.account.event("Reservation", "changed", reservation_id)
    assert session.post(served.url + hotel.webhook_path, json=event).status_code == 202


def changes(served, hotel, reservation_ids, age):
    for reservation_id in reservation_ids:
        yield reservation_id, change(served, hotel, reservation_id, age)


def book(hotel, assistant, colleague, age):
    """A stay on a new booking of the assistant's, with her email on the colleague."""
    guest = colleague | {"email": assistant["email"]}
    return hotel.account.add_reservation(
        age=age, notify=False, primaryGuest=guest, booker=assistant
    )


def new_stays(served, hotel, assistant, colleagues):
    for colleague in colleagues:
        began = time.time()
        reservation_id = book(hotel, assistant, colleague, age=3)
        post(served, hotel, reservation_id)
        yield reservation_id, began


def waits(hotel, deliveries):
    """The seconds from each change to its record in the engine. Each is made as it is drawn."""
    began = {}
    for reservation_id, at in deliveries:
        began[reservation_id] = at
        time.sleep(random.uniform(0, 0.5))
    eventually(lambda: all(map(hotel.in_step, began)))
    rosters = {i: hotel.tenant.roster("reservation", i).values() for i in began}
    return [max(r.stored_at for r in rosters[i]) - at for i, at in began.items()]


def delay(served, hotel, reservation_ids, age):
    return p95(waits(hotel, changes(served, hotel, reservation_ids, age)))


def delays():
    """80 changes for each figure, about four a second; 20 ms to Apaleo, 10 ms a record"""
    with new_site() as site, Engine() as hanging:
        hotel = site.connect("lakeview")
        hotel.account.generate(reservations=320)
        ids = list(hotel.account.reservations)
        assistant = hotel.account.person()
        colleagues = [hotel.account.person(email=None, phone=None) for _ in range(50)]
        for number, colleague in enumerate(colleagues):
            book(hotel, assistant, colleague, age=3600 + number)
        stuck = [site.connect(f"stuck-{n}", engine=hanging) for n in range(6)]
        backfilled = site.connect("backfilled")
        served = site.serve()
        wait_until_synced(len(site.hotels), served)
        site.apaleo.latency, site.engine.record_latency = 0.02, 0.01

        settled = delay(served, hotel, ids[:80], age=3)
        yield Figure("s p95, delivery to engine", settled, at_most=0.3)
        yield Figure("s p95, edit to engine", delay(served, hotel, ids[80:160], age=0), at_most=4)

        guests = len(hotel.tenant.graph.guests)
        in_circle = p95(waits(hotel, new_stays(served, hotel, assistant, (2 * colleagues)[:80])))
        yield Figure("s p95, delivery to engine, in a circle of 50", in_circle, at_most=0.3)
        # A quick answer proves nothing if the traveller was not found.
        strays = len(hotel.tenant.graph.guests) - guests
        yield Figure("new guests from those stays", strays, at_most=0)

        backfilled.account.generate(reservations=10_000)
        served.api("POST", "/connections/backfilled/sync/full")
        eventually(lambda: backfilled.tenant.received)
        hanging.hang()
        for other in stuck:
            post(served, other, other.account.add_reservation(notify=False))
            served.api("POST", f"/connections/{other.name}/sync/full")
        beside = delay(served, hotel, ids[160:240], age=3)
        yield Figure("s p95 beside a backfill and six hanging engines", beside, at_most=2)

        hotel.account.generate(reservations=10_000, seed=2)
        sent = hotel.tenant.received
        served.api("POST", "/connections/lakeview/sync/full")
        eventually(lambda: hotel.tenant.received > sent + 100)
        during = delay(served, hotel, ids[240:], age=3)
        yield Figure("s p95 during the connection's own backfill, too", during, at_most=2)
        hanging.heal()


def backlog():
    """5,000 waiting deliveries for 500 reservations, each with a new guest"""
    with new_site() as site:
        hotel = site.connect("lakeview")
        hotel.account.generate(reservations=500)
        served = site.serve()
        wait_until_synced(1, served)
        served.stop()
        served, session = site.serve("--only", "web"), requests.Session()
        ids = list(hotel.account.reservations)
        for reservation_id in ids:
            change(served, hotel, reservation_id, age=3)
        for reservation_id in ids * 9:
            post(served, hotel, reservation_id, session)
        site.apaleo.requests.clear()
        site.serve("--only", "workers")
        eventually(lambda: served.status()["pendingEvents"] == 0, within=300)
        time.sleep(3)
        assert hotel.out_of_step() == []
        yield Figure("reservation reads", site.apaleo.count("GET", "/reservations/"), at_most=510)
        yield Figure("booking reads, for 400 bookings", site.apaleo.count("GET", "/bookings/"))


BENCHMARKS = [delays, backlog]
