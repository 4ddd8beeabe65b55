import pytest

from connections.models import Connection
from sync.models import ApaleoObject
from tests.harness import leaks


@pytest.mark.slow
@pytest.mark.both_databases
def test_every_guest_and_booker_reaches_the_engine(world):
    world.account.generate(reservations=450)

    run = world.full_sync()

    world.assert_converged()
    assert (run.outcome, run.reservations_seen, run.bookings_seen) == ("SUCCEEDED", 450, 360)
    assert (run.versions_submitted, run.records_submitted) == (810, len(world.tenant.records))
    assert world.connection().records_submitted == run.records_submitted == world.tenant.received
    assert world.sync_state().full_sync_requested_at is None
    assert not ApaleoObject.objects.exclude(due_at=None).exists()


def test_a_second_sync_of_an_unchanged_account_sends_nothing(world):
    world.account.generate(reservations=50)
    world.full_sync()
    sent = world.tenant.received

    assert world.full_sync().outcome == "SUCCEEDED"
    assert world.tenant.received == sent


def test_an_empty_account_syncs(world):
    assert world.full_sync().outcome == "SUCCEEDED"


def test_two_tenants_on_one_account_get_only_their_own_guests_and_bookers(world):
    world.account.generate(reservations=120)
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    geneva = world.connect("geneva", world.account, apaleoPropertyIds=["GVA"])

    for hotel, property_id in ((world.hotel, "ZRH"), (geneva, "GVA")):
        world.full_sync(hotel.name)
        world.assert_converged(hotel.name)
        bodies = [record.body for record in hotel.tenant.records.values()]
        sources = {(body["sourceObject"]["type"], body["sourceObject"]["id"]) for body in bodies}
        assert sources == set(hotel.objects())
        stays = [s for b in bodies for s in b["payload"].get("booking", {}).get("reservations", [])]
        assert {stay["property"]["id"] for stay in stays} == {property_id}


def test_credentials_of_another_account_submit_nothing(world):
    other = world.apaleo.add_account("OTHER", properties=["BER"])
    other.generate(reservations=5)
    world.connect("lakeview", world.account, world.tenant, client=other.add_client())

    run = world.full_sync()

    assert run.outcome == "FAILED"
    assert "'OTHER', not 'LAKEVIEW'" in run.last_error
    assert world.apaleo.count("GET", "/booking/") == world.tenant.received == 0


def test_the_account_may_be_typed_in_any_case(world):
    world.change("lakeview", apaleoAccount="lakeView")

    assert world.full_sync().outcome == "SUCCEEDED"


def test_a_client_that_may_read_neither_account_nor_properties_still_syncs(world):
    world.account.generate(reservations=20)
    client = world.account.add_client(forbidden=["account", "properties"])
    world.connect("lakeview", world.account, world.tenant, client=client)

    assert world.full_sync().outcome == "SUCCEEDED"

    world.assert_converged()
    assert world.connection().account_check == Connection.AccountCheck.FORBIDDEN
    assert [point.property_id for point in world.connection().sync_points.all()] == ["GVA", "ZRH"]


def test_a_client_without_personal_data_has_its_objects_counted(world):
    world.account.generate(reservations=10)
    client = world.account.add_client(personal_data=False)
    world.connect("lakeview", world.account, world.tenant, client=client)

    world.full_sync()

    assert ApaleoObject.objects.without_people().count() == 18
    assert world.tenant.received == 0


@pytest.mark.slow
def test_card_data_reaches_nothing(world):
    world.account.generate(reservations=200)

    world.full_sync()

    sent = b"".join(request.body for request in world.engine.requests).decode()
    assert world.apaleo.card_values
    assert leaks.found_in(sent, world.apaleo.card_values) == []
    assert "paymentAccount" not in sent
    assert "registeredCard" not in sent


@pytest.mark.slow
def test_requests_and_queries_follow_pages_not_objects(world, django_assert_max_num_queries):
    world.account.generate(reservations=1000)

    with django_assert_max_num_queries(500):
        world.full_sync()

    assert len(world.apaleo.requests) <= 15
    assert world.engine.count("POST", "/records") <= 30
    lookups = world.engine.count("GET", "/guests$")
    rosters = world.engine.count("GET", "/source-objects/")
    assert world.engine.count("GET", "") - lookups - rosters <= len(world.account.reservations) / 5
    # Each reservation needs to know who else is on its booking.
    assert rosters <= len(world.account.reservations)
    # A record has an email, a phone and an id, and some have a document.
    assert lookups <= 4 * world.tenant.received
