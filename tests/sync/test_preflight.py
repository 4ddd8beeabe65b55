from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.harness.leaks import database_text


def preflight():
    out, passed = StringIO(), False
    with suppress(CommandError):
        call_command("preflight", stdout=out)
        passed = True
    return passed, out.getvalue()


def test_a_sound_connection_passes_and_nothing_is_written(world):
    world.account.add_reservation()
    before = database_text()
    world.hotel.entry["apaleoPropertyIds"] = ["ZRH"]
    world.write_draft()

    passed, said = preflight()

    assert passed
    assert "it has none of the sampled reservations yet" in said
    writes = [r.path for r in world.apaleo.requests + world.engine.requests if r.method != "GET"]
    assert (writes, sorted(database_text())) == (["/connect/token"], sorted(before))


def test_it_tells_whether_the_tenant_holds_the_connections_objects(world):
    world.account.add_reservation()
    world.full_sync()
    assert "it has this connection's reservations" in preflight()[1]

    world.change("lakeview", engineApiKey=world.engine.add_tenant().key)

    passed, said = preflight()
    assert not passed
    assert "the tenant holds none of its records" in said


def test_it_warns_of_two_connections_with_one_key(world):
    world.connect("alpine", tenant=world.tenant)

    assert "warning  engine key: it is also used by alpine" in preflight()[1]


@pytest.mark.parametrize(
    ("entry", "client", "fault"),
    [
        ({"apaleoClientSecret": "wrong-secret"}, {}, "invalid_client"),
        ({"apaleoClientId": "wrong-id"}, {}, "id and secret. Correct the connections file"),
        ({"apaleoAccount": "OTHER"}, {}, "'LAKEVIEW', not 'OTHER'"),
        ({"apaleoPropertyIds": ["ZRH", "XYZ"]}, {}, "the account has no XYZ"),
        ({"engineApiKey": "wrong-key"}, {}, "engine: The engine answered 401"),
        ({}, {"forbidden": ["reservations"]}, "reservations: Apaleo answered 403"),
        ({}, {"forbidden": ["subscriptions"]}, "may not list subscriptions"),
        ({}, {"personal_data": False}, "set the client to Retrieve"),
    ],
)
def test_each_fault_is_named(world, entry, client, fault):
    world.account.add_reservation()
    world.connect("lakeview", world.account, client=world.account.add_client(**client), **entry)

    passed, said = preflight()

    assert not passed
    assert fault in said


@pytest.mark.parametrize(
    ("side", "status", "advice"),
    [
        ("apaleo", 429, "wait a minute"),
        ("engine", 429, "wait a minute"),
        ("apaleo", 404, "can reach Apaleo"),
        ("engine", 503, "Check engineBaseUrl"),
    ],
)
def test_the_advice_fits_the_cause(world, side, status, advice):
    getattr(world, side).fail("", status, headers={"Retry-After": "60"}, times=None)

    assert advice in preflight()[1]


def test_a_missing_permission_is_told_once_and_on_apaleos_side(world):
    world.account.add_reservation()
    client = world.account.add_client(forbidden=["reservations"])
    world.connect("lakeview", world.account, client=client)

    failures = [line for line in preflight()[1].splitlines() if "FAILED" in line]

    [failure] = failures
    assert "reservations: Apaleo answered 403" in failure
    assert failure.count("permission") == 1
