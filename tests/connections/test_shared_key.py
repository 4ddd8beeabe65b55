"""An entry that is copied with its engine key must not fill the other hotel's tenant."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.harness.health import health_of


@pytest.fixture
def copied(world):
    world.account.add_reservation()
    world.full_sync()
    alpine = world.connect("alpine", tenant=world.tenant)
    alpine.account.add_reservation()
    return alpine


def test_it_starts_paused_and_says_why_until_a_resume_confirms_it(world, copied, log):
    received = world.tenant.received
    with pytest.raises(CommandError):
        call_command("full_sync", "alpine")

    assert world.tenant.received == received
    assert "the same engineApiKey" in health_of(world, "alpine")[1]
    assert "alpine: it has the same engineApiKey as lakeview" in log.text
    assert not world.connection("lakeview").paused_at

    call_command("resume", "alpine", stdout=(out := StringIO()))
    assert "cannot be undone" in out.getvalue()
    world.write_file()
    world.full_sync("alpine")
    world.change("alpine", tenantLabel="Alpine Hotels")
    assert not world.connection("alpine").paused_at
    assert copied.out_of_step() == []


def test_a_corrected_key_ends_the_warning_but_not_the_pause(world, copied):
    world.change("alpine", engineApiKey=world.engine.add_tenant().key)

    assert world.connection("alpine").paused_at
    assert "engineApiKey" not in health_of(world, "alpine")[1]


def test_a_first_sync_that_found_nobody_does_not_confirm_a_key(world):
    world.connect("alpine")
    world.full_sync("alpine")

    world.change("alpine", engineApiKey=world.tenant.key)

    assert world.connection("alpine").paused_at
