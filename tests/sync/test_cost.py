"""Large work is done in short steps, and a check costs the same for any number of objects."""

from collections import Counter

import pytest
from django import db
from django.db import transaction

from connections import batches
from connections.access import Clients
from connections.clients.pace import pace_of
from connections.clients.retry import RetryPolicy
from deliveries.models import Delivery
from sync.models import ApaleoObject, HeldGuestId
from sync.runs import lifecycle
from sync.submit import drop
from sync.tenant import refill
from sync.tenant.check import check_tenant

BATCH = 10


@pytest.fixture
def refilling(world, monkeypatch):
    """A refill into a new tenant, whose caller has dropped one batch."""
    for module in (batches, drop):
        monkeypatch.setattr(module, "BATCH", BATCH)
    monkeypatch.setattr(refill, "DROP_FOR", 0)
    world.account.generate(reservations=30)
    world.full_sync()
    world.connect("lakeview", world.account)
    return refill.refill(world.connection(), "ada")


def test_a_refill_deletes_a_batch_of_each_table_in_a_transaction(world, refilling):
    models, deleted, commits = (ApaleoObject, HeldGuestId), [], []
    left = Counter({model: model.objects.count() for model in models})
    assert min(left.values()) > 4 * BATCH

    def count():
        nonlocal left
        commits.clear()
        now = Counter({model: model.objects.count() for model in models})
        deleted.append(left - now)
        left = now

    def after_each_commit(run, *query):
        if db.connection.in_atomic_block and not commits:
            commits.append(transaction.on_commit(count))
        return run(*query)

    with db.connection.execute_wrapper(after_each_commit):
        world.see_through(refilling)

    # An object has several slots.
    most = {ApaleoObject: BATCH, HeldGuestId: 4 * BATCH}
    assert all(0 < max(step[model] for step in deleted) <= most[model] for model in models)
    world.assert_converged()


def test_any_worker_goes_on_with_a_refill_and_nothing_is_sent_before_it_has_dropped_all(
    world, refilling
):
    last = max(world.account.reservations)
    world.deliver(last)
    tenant = world.hotels["lakeview"].tenant

    for _ in range(3):
        before = ApaleoObject.objects.count()
        lifecycle.advance(refilling, should_end=lambda: True)
        assert (before - ApaleoObject.objects.count(), tenant.received) == (BATCH, 0)
    world.drain()

    assert (world.hotels["lakeview"].in_step(last), Delivery.objects.get().state) == (
        True,
        "PROCESSED",
    )
    assert world.see_through(refilling).outcome == "SUCCEEDED"
    world.assert_converged()


def test_the_tenant_check_sorts_no_objects(world):
    world.account.generate(reservations=20)
    world.full_sync()
    queries = []

    def note(run, sql, parameters, *more):
        queries.append((sql, parameters))
        return run(sql, parameters, *more)

    with db.connection.execute_wrapper(note):
        check_tenant(Clients.unchecked(world.connection(), RetryPolicy()), thorough=True)

    explain = db.connection.ops.explain_query_prefix()
    with transaction.atomic(), db.connection.cursor() as cursor:
        if db.connection.vendor == "postgresql":
            # Sorting so few rows is cheap, so the planner must be asked whether it can do without.
            cursor.execute("set local enable_sort = off")
        for sql, parameters in queries:
            cursor.execute(f"{explain} {sql}", parameters)
            plan = str(cursor.fetchall())
            assert "Sort" not in plan
            assert "TEMP B-TREE" not in plan


def test_after_a_first_429_a_burst_keeps_to_a_developer_accounts_limit(world):
    world.full_sync()
    first = world.account.add_reservation()
    world.deliver(first)
    world.apaleo.throttle()
    world.drain()
    booking = world.account.reservations[first]["bookingId"]
    for _ in range(9):
        world.deliver(world.account.add_reservation(booking_id=booking))
    world.apaleo.rate_limit = 5
    # As in another worker, which knows of the 429 only from the connection's row.
    pace_of.cache_clear()

    # A busy machine may bunch requests once. Without the pace, every round meets a 429.
    for _ in range(2):
        world.later(1)
        world.drain()

    world.assert_converged()
