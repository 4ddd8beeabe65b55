"""An entry that is copied with its engine key must not fill the other hotel's tenant."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from connections.models import Connection, Instance, KeyUse
from sync.models.marks import tenant_of
from sync.tenant.refill import refill
from tests.api.answers import assert_problem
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

    call_command("resume", "alpine", "--share-tenant", stdout=(out := StringIO()))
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


def test_a_plain_resume_confirms_no_key(world, copied):
    with pytest.raises(CommandError, match="--share-tenant"):
        call_command("resume", "alpine")
    assert_problem(world.api("POST", "/connections/alpine/resume"), 409, "conflict")
    assert_waits_for_a_resume(world, "alpine")

    assert not world.api("POST", "/connections/alpine/resume?shareTenant=true").json()["paused"]
    assert world.full_sync("alpine").outcome == "SUCCEEDED"


def test_a_key_that_the_operators_file_no_longer_has_is_not_confirmed(world, copied):
    now = timezone.now()
    Instance.objects.create(id="1", seen_at=now, read_at=now, connection_names=["alpine"])
    copied.entry["engineApiKey"] = world.engine.add_tenant().key
    world.write_draft()

    with pytest.raises(CommandError, match="another entry"):
        call_command("resume", "alpine", "--share-tenant")

    assert world.connection("alpine").paused_at


def assert_waits_for_a_resume(world, name):
    received = world.tenant.received
    with pytest.raises(CommandError):
        call_command("full_sync", name)
    assert world.tenant.received == received
    assert "the same engineApiKey" in health_of(world, name)[1]


def test_a_key_that_is_pasted_during_a_refill_is_questioned(world):
    world.account.add_reservation()
    world.full_sync()
    world.connect("alpine").account.add_reservation()
    world.full_sync("alpine")
    world.change("alpine", engineApiKey=world.engine.add_tenant().key)
    refill(world.connection("alpine"), "ada")

    world.change("alpine", engineApiKey=world.tenant.key)

    assert_waits_for_a_resume(world, "alpine")


@pytest.mark.parametrize("left_before_the_upgrade", [False, True])
def test_the_key_of_a_connection_that_has_left_is_questioned(world, left_before_the_upgrade):
    world.account.add_reservation()
    world.full_sync()
    world.connect("spare")
    world.disconnect("lakeview")
    if left_before_the_upgrade:
        KeyUse.objects.all().delete()

    world.connect("alpine", tenant=world.tenant).account.add_reservation()

    assert_waits_for_a_resume(world, "alpine")


def test_the_check_at_the_first_write_needs_no_pause_from_the_reload(world, copied):
    Connection.objects.update(paused_at=None, questioned_key_hash="")

    assert_waits_for_a_resume(world, "alpine")


def test_a_resume_confirms_only_the_key_that_it_was_paused_for(world, copied):
    third = world.connect("third")
    world.full_sync("third")
    call_command("resume", "alpine", "--share-tenant")

    world.change("alpine", engineApiKey=third.tenant.key)

    assert_waits_for_a_resume(world, "alpine")


def test_the_other_hotels_threshold_is_not_raised(world, copied):
    with pytest.raises(CommandError):
        call_command("preview", "alpine", "--set-threshold")

    assert world.tenant.graph.review_threshold == 10


def test_an_entry_that_is_turned_into_another_hotels_is_questioned_at_its_refill(world):
    world.account.add_reservation()
    world.full_sync()
    other = world.apaleo.add_account("OTHER", properties=["ZRH"])
    other.add_reservation()
    world.connect("lakeview", other, world.tenant)

    refill(world.connection(), "ada")

    assert_waits_for_a_resume(world, "lakeview")


def test_two_spellings_of_an_address_are_one_tenant(world):
    address = world.connection().config.engine_base_url
    world.connect("alpine", tenant=world.tenant, engineBaseUrl=f"{address}/api/v1/")

    ours, theirs = (world.connection(name).config for name in ("lakeview", "alpine"))

    assert (ours.engine_base_url, tenant_of(ours)) == (theirs.engine_base_url, tenant_of(theirs))
