import pytest

from tests.sandbox import contracts

pytestmark = contracts.needs_contracts


@pytest.mark.slow
def test_every_request_of_the_connector_fits_the_published_contracts(world):
    world.account.generate(reservations=30)
    world.account.generate(reservations=30, seed=2, same_second=True)
    world.apaleo.page_cap = 20
    world.change("lakeview", apaleoPropertyIds=["ZRH", "GVA"])
    world.full_sync()
    world.deliver(world.account.add_reservation())
    world.drain()
    world.reconcile()
    world.refresh()

    world.assert_converged()
    for request in world.apaleo.requests:
        contracts.check_apaleo_request(request)
    for request in world.engine.requests:
        contracts.check_engine_request(request)


def test_the_example_documents_of_apaleos_swagger_sync(world):
    reservations, bookings = contracts.swagger_examples()
    world.account.load(reservations=reservations, bookings=bookings)

    assert world.full_sync().outcome == "SUCCEEDED"
    world.assert_converged()
