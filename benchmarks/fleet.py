"""One `serve` with many connections. Each benchmark takes several figures from one start."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import (
    Figure,
    connect_many,
    cpu_seconds,
    logged_in,
    migrate,
    new_site,
    rows,
    wait_until_synced,
)
from benchmarks.live import changes, waits
from guestgraph_apaleo.sandbox import Engine
from tests.harness.processes import eventually, free_port
from tests.soak.ticking import every

FEW, MANY = 100, 1_000
WORK_LEFT = """
    select 1 from sync_run where finished_at is null
    union select 1 from sync_syncstate where full_sync_requested_at is not null
    union select 1 from sync_apaleoobject where due_at is not null
    union select 1 from deliveries_delivery where state = 'PENDING'
"""


def forty_hotels():
    """`serve` with 40 connections: at rest, through reloads, throttled, and as engines hang"""
    with new_site() as site, Engine() as hanging:
        hotel = site.connect("lakeview")
        hotel.account.generate(reservations=100)
        others = connect_many(site, "hotel", 27)
        stuck = connect_many(site, "stuck", 12, engine=hanging)
        served = site.serve()
        wait_until_synced(40, served)
        yield from at_rest(served)
        site.apaleo.latency, site.engine.record_latency = 0.02, 0.01
        yield from reloads(site, served, others[-1])

        site.apaleo.throttle(times=20, retry_after=3000)
        for other in others[:20]:
            served.api("POST", f"/connections/{other.name}/sync/full")
        eventually(lambda: sum(request.status == 429 for request in site.apaleo.requests) == 20)
        took = reconciliation_starts(site, served, hotel)
        yield Figure("s until a reconciliation starts beside 20 throttled runs", took, at_most=10)

        hanging.hang()
        for other in stuck:
            served.post(other, other.account.add_reservation(notify=False))
        ids = list(hotel.account.reservations)[:50]
        longest = max(waits(hotel, changes(served, hotel, ids, age=3)))
        yield Figure("s for the slowest delivery as twelve engines hang", longest, at_most=15)
        hanging.heal()


def at_rest(served):
    time.sleep(2)
    before = cpu_seconds(served)
    time.sleep(20)
    used, family = cpu_seconds(served) - before, served.family()
    memory = sum(process.memory_full_info().pss for process in family) / 2**20
    yield Figure(f"MiB proportional set size, in {len(family)} processes", memory, at_most=600)
    yield Figure("% of one core at rest", 100 * used / 20, at_most=8)


def reloads(site, served, hotel):
    """Each rotates the webhook secret and the client. Apaleo posts where the subscription says."""
    account, refused = hotel.account, []

    def post_one():
        account.add_reservation()
        account.deliver()
        refused.extend(account.outbox)
        account.outbox.clear()

    def has_moved():
        [hook] = account.subscriptions.values()
        return hook["endpointUrl"].endswith(hotel.webhook_path)

    with every(0.1, post_one):
        for _ in range(3):
            time.sleep(1)
            client = account.add_client()
            login = {"apaleoClientId": client.id, "apaleoClientSecret": client.secret}
            site.change(hotel.name, webhookSecret=secrets.token_hex(12), **login)
            assert served.api("POST", "/reload").json()["reloaded"]
            eventually(has_moved)
        time.sleep(1)
    eventually(lambda: not rows(site, WORK_LEFT) and not hotel.out_of_step())
    processed = rows(site, "select event_id from deliveries_delivery where state = 'PROCESSED'")
    lost = account.acknowledged - {event_id for (event_id,) in processed}
    yield Figure("deliveries during three reloads", len(account.acknowledged))
    yield Figure("refused or lost", len(refused) + len(lost), at_most=0)


def reconciliation_starts(site, served, hotel):
    """Seconds until its first call to Apaleo, which nothing else calls meanwhile."""
    before, began = len(site.apaleo.requests), time.monotonic()
    assert served.api("POST", f"/connections/{hotel.name}/sync/reconcile").ok
    eventually(lambda: len(site.apaleo.requests) > before, within=300)
    return time.monotonic() - began


def thousand_hotels():
    """the first start of 1,000 connections against 100; then their overview and their refreshes"""
    cpu = []
    for number in (FEW, MANY):
        with new_site() as site:
            hotels = connect_many(site, "hotel", number, reservations=1)
            migrate(site)
            served, queued = site.serve(), [0]
            with every(1, lambda site=site, queued=queued: queued.append(queued_tasks(site))):
                wait_until_synced(number, served)
            cpu.append(cpu_seconds(served))
            yield Figure(f"s of CPU for {number:,}", cpu[-1])
            yield Figure("tasks queued at most", max(queued), at_most=2 * number)
            if number == MANY:
                yield Figure("times the CPU", cpu[1] / cpu[0], at_most=11)
                yield from overview_and_refreshes(site, served, hotels)
            yield Figure("processes restarted", len(served.restarts()), at_most=0)


def queued_tasks(site):
    return rows(site, "select count(*) from django_q_ormq")[0][0]


def overview_and_refreshes(site, served, hotels):
    page = logged_in(site, served).get(f"{served.url}/admin/", allow_redirects=False)
    assert page.status_code == 200
    yield Figure("kB for the overview", len(page.content) / 1000, at_most=200)

    # Each refresh then takes longer than its shortest slice, as a real hotel's does.
    site.engine.latency = 1.5
    rows(site, "update sync_syncstate set refresh_scheduled_at = '2000-01-01 00:00:00'")
    refreshes = "select count(*) from sync_run where kind = 'REFRESH'"
    eventually(lambda: time.sleep(0.5) or rows(site, refreshes)[0][0] >= len(hotels), within=300)
    took = reconciliation_starts(site, served, hotels[-1])
    yield Figure("s until a reconciliation starts beside their refreshes", took, at_most=10)
    site.engine.latency = 0


def two_instances():
    """full syncs of 36 connections of 40 reservations at 30 ms a record; then every worker busy"""
    seconds = []
    for instances in (1, 2):
        with new_site() as site:
            hotels = connect_many(site, "hotel", 36, reservations=40)
            site.engine.record_latency = 0.03
            served = [site.serve(SERVER_PORT=port) for port in (site.port, free_port())[:instances]]
            wait_until_synced(36, *served)
            busy = [span for hotel in hotels for span in hotel.tenant.busy]
            seconds.append(max(busy)[1] - min(busy)[0])
            yield Figure(f"s from first record to last, with {instances}", seconds[-1])
            if instances == 2:
                yield Figure("times as fast with the second", seconds[0] / seconds[1])
                if site.environment["DATABASE_URL"]:
                    most = most_database_connections(site, served, hotels)
                    # PostgreSQL keeps three of its hundred for superusers.
                    yield Figure("database connections at most", most, at_most=97)


def most_database_connections(site, instances, hotels):
    """The engine hangs until all clusters are full and their leases have been renewed."""
    others = "select count(*) - 1 from pg_stat_activity where usename = current_user"
    counts = []

    def load(hotel):
        for served in instances:
            served.post(hotel, hotel.account.add_reservation(notify=False))
            served.api("POST", f"/connections/{hotel.name}/sync/full")

    site.engine.hang()
    with every(0.05, lambda: counts.append(rows(site, others)[0][0])):
        with ThreadPoolExecutor(len(hotels)) as pool:
            list(pool.map(load, hotels))
        time.sleep(14)
    return max(counts)


BENCHMARKS = [forty_hotels, thousand_hotels, two_instances]
