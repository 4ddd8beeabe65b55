"""A command that looks writes nothing, even when its file is a draft of the live one."""

from contextlib import suppress
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from tests.harness.site import Hotel


def edit_the_entry(world):
    edits = {"apaleoPropertyIds": ["ZRH"], "webhookSecret": "a-draft-secret-5f0c21"}
    world.hotel.entry |= edits | {"tenantLabel": "Draft"}


def name_another_tenant(world):
    world.hotel.entry["engineApiKey"] = world.engine.add_tenant().key


def name_another_account(world):
    world.hotel.entry["apaleoAccount"] = "OTHER"


def add_a_connection(world):
    entry = world.hotel.entry | {"webhookSecret": "a-draft-secret-5f0c21"}
    world.hotels["draft"] = Hotel("draft", world.account, world.tenant, entry)


def rows():
    return {
        model: list(model._default_manager.order_by("pk").values()) for model in apps.get_models()
    }


@pytest.mark.parametrize(
    "draft", [edit_the_entry, name_another_tenant, name_another_account, add_a_connection]
)
def test_no_row_changes_and_nothing_is_sent(world, log, draft):
    world.account.generate(reservations=4)
    world.full_sync()
    world.edit(next(iter(world.account.reservations)), primaryGuest=world.account.person())
    before = rows()
    world.apaleo.requests.clear()
    world.engine.requests.clear()
    draft(world)
    world.write_draft()

    for command in ("preflight", "status", "verify", "preview"):
        said = StringIO()
        with suppress(CommandError):
            call_command(command, stdout=said, stderr=StringIO())

        assert rows() == before, command
        if draft is not name_another_account:
            assert all(name in said.getvalue() for name in world.hotels), command

    assert "The connector failed" not in log.text
    writes = {r.path for r in world.apaleo.requests + world.engine.requests if r.method != "GET"}
    assert writes <= {"/connect/token"}
