"""Real tasks on the shared queues: who waits, who goes first, and what is never lost."""

from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ

from connections.models import Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.sandbox import Engine
from guestgraph_apaleo.serving import tick
from sync.models import Run, SyncState
from sync.runs import lifecycle
from tests.harness.clock import MINUTE
from tests.harness.processes import eventually, free_port
from tests.serving.steps import all_settled, arrives, ask_for, succeeds


@pytest.mark.slow
@pytest.mark.real_time
def test_six_throttled_runs_hold_no_worker_from_a_seventh(world):
    names = [world.connect(f"throttled-{number}").name for number in range(6)]
    served = all_settled(world, world.serve(SYNC_WORKERS=2))
    world.apaleo.throttle(times=6, retry_after=3000)
    for name in names:
        ask_for(served, "sync/full", name)
    throttled = Run.objects.open().filter(wait_kind="THROTTLED", lease_token=None, queued_at=None)
    eventually(lambda: throttled.count() == 6)

    succeeds(ask_for(served, "sync/reconcile"))

    assert throttled.count() == 6
    assert all("429" in run.waits_for for run in throttled)


@pytest.mark.slow
@pytest.mark.real_time
def test_a_throttled_refresh_leaves_its_engine_to_other_tenants(world):
    for hotel in (world.hotel, world.connect("alpine")):
        hotel.account.generate(reservations=10)
    served = all_settled(world, world.serve(SYNC_WORKERS=1))
    world.engine.fail("/guests/", 429, headers={"Retry-After": "3000"})
    waiting = ask_for(served, "refresh", "alpine")
    eventually(lambda: waiting.get().wait_kind == "THROTTLED")

    succeeds(ask_for(served, "refresh"))

    assert not waiting.get().finished_at


@pytest.mark.slow
@pytest.mark.real_time
def test_a_first_start_syncs_each_hotel_once_and_its_queue_stays_short(world):
    for number in range(15):
        world.connect(f"hotel-{number}")
    served = world.serve(SYNC_WORKERS=1)

    def is_synced():
        waiting = OrmQ.objects.filter(lock__lte=timezone.now())
        # A hotel has two jobs here: its subscription and its run.
        assert waiting.count() <= 2 * len(world.hotels)
        return not SyncState.objects.exclude(full_sync_requested_at=None).exists()

    eventually(is_synced, within=120)

    assert Run.objects.count() == len(world.hotels)
    assert served.restarts() == []


def test_a_job_that_waits_for_a_worker_is_not_queued_again(world):
    world.connect("alpine")
    Subscription.objects.filter(connection="alpine").update(due_at=timezone.now())
    world.deliver("R-1")

    for _ in range(3):
        tick.enqueue_inboxes()
        tick.enqueue_runs()
        world.later()

        # The inbox and the first sync of lakeview, and the subscription of alpine.
        assert OrmQ.objects.count() == 3


@pytest.mark.both_databases
def test_a_long_queue_is_not_taken_for_lost(world):
    for number in range(3):
        world.connect(f"hotel-{number}")
    tick.enqueue_runs()
    world.later(10 * MINUTE)

    tick.release_lost()
    tick.enqueue_runs()

    assert OrmQ.objects.count() == 4


@pytest.mark.both_databases
@pytest.mark.slow
@pytest.mark.real_time
def test_reconciliations_go_before_full_syncs_and_those_before_refreshes(world):
    # Each has a subscription already, and starts nothing by itself.
    kinds = ["REFRESH", "REFRESH", "FULL", "FULL", "RECONCILE", "RECONCILE"]
    names = [world.connect(f"hotel-{number}").name for number in range(len(kinds))]
    world.disconnect("lakeview")
    for name in names:
        world.full_sync(name)
    Subscription.objects.update(state="REMOVED")
    Run.objects.all().delete()
    for name, kind in zip(names, kinds, strict=True):
        lifecycle.start(world.connection(name), kind, "ada").row.enqueue_due()

    world.serve("--only", "workers", SYNC_WORKERS=1)
    eventually(lambda: not Run.objects.open().exists())

    assert [run.kind for run in Run.objects.order_by("finished_at")] == kinds[::-1]


@pytest.mark.slow
@pytest.mark.real_time
def test_health_fails_while_every_worker_is_stuck(world, monkeypatch):
    monkeypatch.setattr("guestgraph_apaleo.models.SILENT_AFTER", timedelta(seconds=8))
    stuck = world.enter_context(Engine())
    names = [world.connect(f"stuck-{number}", engine=stuck).name for number in range(4)]
    served = all_settled(world, world.serve(SYNC_WORKERS=1))

    def health():
        return world.api("GET", "/status").json()["connections"][0]["health"]

    stuck.hang()
    runs = [ask_for(served, "sync/full", name) for name in names]
    eventually(lambda: "The workers are silent (sync)" in "".join(health()["reasons"]))
    assert health()["state"] == "FAILING"

    stuck.heal()
    for run in runs:
        succeeds(run)
    eventually(lambda: health()["state"] == "OK")


@pytest.mark.both_databases
@pytest.mark.slow
@pytest.mark.real_time
def test_a_task_that_is_lost_is_queued_again(world):
    world.deliver(stay := world.account.add_reservation())
    Inbox.objects.all().enqueue_due()
    tick.enqueue_runs()
    assert OrmQ.objects.all().delete()[0] == 2

    world.serve("--only", "workers")

    eventually(lambda: world.hotel.in_step(stay))
    succeeds(Run.objects.filter(pk=Run.objects.earliest("started_at").pk))


@pytest.mark.slow
@pytest.mark.real_time
def test_instances_with_different_django_keys_get_their_work_done(world):
    web = world.serve("--only", "web", DJANGO_SECRET_KEY="one-key-" * 8)
    workers = world.serve(
        "--only", "workers", DJANGO_SECRET_KEY="another-" * 8, SERVER_PORT=free_port()
    )

    web.settled()
    arrives(web, world.hotel)

    assert " ERROR " not in workers.stderr
