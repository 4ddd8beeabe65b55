from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import CommandError, call_command


def preflight():
    out, passed = StringIO(), False
    with suppress(CommandError):
        call_command("preflight", stdout=out)
        passed = True
    return passed, out.getvalue()


def test_a_sound_connection_passes_and_nothing_is_written(world):
    for phone in ("+41 44 555 01 02", "+41445550102", "044 555 01 09"):
        world.account.add_reservation(primaryGuest=world.account.person(phone=phone))

    passed, said = preflight()

    assert passed
    assert "shared phone: 2 people share one" in said
    assert "shared email: 0 people share one" in said
    assert "1 of 6 lack a +" in said
    writes = [r.path for r in world.apaleo.requests + world.engine.requests if r.method != "GET"]
    assert writes == ["/connect/token"]


@pytest.mark.parametrize(
    ("entry", "client", "fault"),
    [
        ({"apaleoClientSecret": "wrong-secret"}, {}, "invalid_client"),
        ({"apaleoAccount": "OTHER"}, {}, "'LAKEVIEW', not 'OTHER'"),
        ({"apaleoPropertyIds": ["ZRH", "XYZ"]}, {}, "the account has no XYZ"),
        ({"engineApiKey": "wrong-key"}, {}, "engine: The engine answered 401"),
        ({}, {"forbidden": ["reservations"]}, "reading: Apaleo answered 403"),
        ({}, {"personal_data": False}, "set the client to Retrieve"),
    ],
)
def test_each_fault_is_named(world, entry, client, fault):
    world.account.add_reservation()
    world.connect("lakeview", world.account, client=world.account.add_client(**client), **entry)

    passed, said = preflight()

    assert not passed
    assert fault in said
