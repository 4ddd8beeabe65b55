"""Large work is done in short steps, and a check costs the same for any number of objects."""

import pytest
from django import db
from django.db import transaction
from django.test.utils import CaptureQueriesContext

from connections.access import Clients
from connections.clients.pace import pace_of
from connections.clients.retry import RetryPolicy
from sync.models import ApaleoObject
from sync.tenant.check import check_tenant
from sync.tenant.refill import refill


@pytest.mark.slow
def test_a_refill_deletes_in_several_transactions_so_that_the_webhook_gets_its_turn(world):
    ApaleoObject.objects.bulk_create(
        ApaleoObject(connection_id="lakeview", object_id=number, state="SUBMITTED")
        for number in range(2000)
    )
    rows_left = {2000}

    def count_after_commit(run, sql, *more):
        if sql.startswith("DELETE"):
            transaction.on_commit(lambda: rows_left.add(ApaleoObject.objects.count()))
        return run(sql, *more)

    with db.connection.execute_wrapper(count_after_commit):
        refill(world.connection(), "ada")

    assert min(rows_left) == 0
    assert len(rows_left) > 2


@pytest.mark.slow
def test_the_tenant_check_costs_the_same_for_more_objects(world):
    costs = []
    for seed, reservations in enumerate([10, 60]):
        world.account.generate(reservations=reservations, seed=seed)
        world.full_sync()
        clients = Clients.unchecked(world.connection(), RetryPolicy())
        world.engine.requests.clear()

        with CaptureQueriesContext(db.connection) as queries:
            check_tenant(clients, thorough=True)
        costs.append((len(queries), len(world.engine.requests)))

    assert costs[0] == costs[1]


@pytest.mark.slow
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
