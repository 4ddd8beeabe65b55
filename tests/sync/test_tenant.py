"""Nothing goes to another tenant, and nothing is dropped unless an operator says so."""

from io import StringIO

import pytest
from django import db
from django.core.management import CommandError, call_command

from connections import config
from connections.access import Clients
from connections.clients.errors import TenantChanged
from connections.clients.retry import RetryPolicy
from connections.config import configs
from deliveries.models import Delivery
from sync import fetch
from sync.mapping.versions import Key
from sync.models import HeldGuestId, Run
from sync.runs import lifecycle
from sync.submit.path import Submission
from sync.tenant.refill import refill
from tests.api.answers import assert_problem, status_of


@pytest.fixture(autouse=True)
def stays(world):
    world.account.generate(reservations=40)
    world.full_sync()
    return list(world.account.reservations)


def held():
    return sorted(HeldGuestId.objects.values_list("pk", "guest_id"))


def reasons(world):
    return " ".join(status_of(world)["health"]["reasons"])


def edit_and_deliver(world, stay):
    world.edit(stay, primaryGuest=world.account.person())
    world.deliver(stay)
    world.drain()


def paste_another_key(world, settings):
    world.change("lakeview", engineApiKey=world.engine.add_tenant().key)


def name_another_account(world, settings):
    other = world.apaleo.add_account("OTHER", properties=["BER"])
    other.generate(reservations=5, seed=9)
    world.connect("lakeview", other, world.tenant)


def name_another_source_system(world, settings):
    settings.ENGINE_SOURCE_SYSTEM = "pms"
    world.write_file()


SLIPS = {
    "engineApiKey": paste_another_key,
    "account LAKEVIEW, not OTHER": name_another_account,
    "went in as apaleo": name_another_source_system,
    "emptied": lambda world, settings: world.tenant.empty(),
}


@pytest.mark.parametrize("cause", SLIPS)
def test_the_connection_stops_and_says_why(world, settings, stays, cause):
    before = held()
    SLIPS[cause](world, settings)
    world.engine.requests.clear()

    edit_and_deliver(world, stays[0])
    outcomes = {run().outcome for run in (world.reconcile, world.full_sync, world.refresh)}

    assert (outcomes, held()) == ({"FAILED"}, before)
    assert {request.method for request in world.engine.requests} == {"GET"}
    assert Delivery.objects.get().state == "PENDING"
    assert status_of(world)["health"]["state"] == "FAILING"
    for words in (cause, "Correct the file", "`refill lakeview`"):
        assert words in reasons(world)


@pytest.mark.slow
def test_a_tenant_with_the_same_objects_is_still_another(world):
    twin = world.connect("twin", world.account)
    world.full_sync("twin")

    world.connect("lakeview", world.account, twin.tenant)

    assert "holds none of its records" in world.reconcile().last_error


@pytest.mark.slow
def test_with_the_file_corrected_it_goes_on(world, settings, stays):
    paste_another_key(world, settings)
    edit_and_deliver(world, stays[0])

    world.change("lakeview", engineApiKey=world.tenant.key)
    world.later(30)
    world.drain()

    world.assert_converged()
    assert "stopped" not in reasons(world)


def test_a_new_address_of_the_same_tenant_just_goes_on(world, stays):
    world.change("lakeview", engineBaseUrl=f"{world.engine.url}/api/v1")

    edit_and_deliver(world, stays[0])

    world.assert_converged()
    assert world.reconcile().records_submitted == 0


@pytest.mark.real_time
@pytest.mark.slow
def test_a_shell_with_the_wrong_source_system_harms_nothing(world):
    before = held()

    done = world.command("reconcile", ENGINE_SOURCE_SYSTEM="pms")

    assert (done.returncode, held()) == (1, before)
    assert "ENGINE_SOURCE_SYSTEM is pms" in done.stderr
    assert "stopped" not in reasons(world)
    assert world.reconcile().outcome == "SUCCEEDED"


@pytest.mark.parametrize("content_type", ["text/html", "application/problem+json"])
def test_a_404_from_something_in_front_of_the_engine_is_no_empty_tenant(world, content_type):
    world.engine.fail("", 404, b"{}", {"Content-Type": content_type}, times=None)

    world.see_through(world.start_run("RECONCILE"), most_waits=1)

    assert "The engine answered 404" in world.connection().last_error_reason
    assert "stopped" not in reasons(world)


def test_a_tenant_that_lacks_its_oldest_objects_is_left_to_verify(world):
    backup, lost = world.tenant.snapshot(), list(world.tenant.graph.objects)[:10]
    for key in lost:
        del backup.objects[key]
    world.tenant.restore(backup)

    run = world.full_sync()

    assert (run.outcome, run.records_submitted) == ("SUCCEEDED", 0)
    assert "`verify` lists them" in reasons(world)


def test_refill_asks_first_and_then_fills_the_new_tenant(world, monkeypatch):
    world.connect("lakeview", world.account)
    monkeypatch.setattr("sys.stdin", StringIO("y\nlakeview\n"))

    with pytest.raises(CommandError, match="Nothing was changed"):
        call_command("refill", "lakeview", stdout=StringIO())
    assert held()
    call_command("refill", "lakeview", stdout=StringIO())
    lifecycle.advance(Run.objects.open().get())

    world.assert_converged()
    assert "stopped" not in reasons(world)


def test_refill_names_the_other_connections_that_fill_the_tenant(world, monkeypatch):
    world.connect("alpine", tenant=world.tenant)
    monkeypatch.setattr("sys.stdin", StringIO("no\n"))

    with pytest.raises(CommandError, match="Nothing was changed"):
        call_command("refill", "lakeview", stdout=(question := StringIO()))

    assert "The same engineApiKey is used by alpine" in question.getvalue()


@pytest.mark.slow
def test_a_refill_into_the_same_tenant_sends_nothing_again(world):
    sent = world.tenant.received

    run_id = world.api("POST", "/connections/lakeview/refill").json()["runId"]
    lifecycle.advance(Run.objects.get(id=run_id))

    world.assert_converged()
    assert world.tenant.received == sent


def test_a_refill_with_a_key_that_does_not_work_drops_nothing(world):
    before = held()
    world.change("lakeview", engineApiKey="a-key-nobody-issued")

    assert_problem(world.api("POST", "/connections/lakeview/refill"), 502, "engine-unreachable")
    assert held() == before


def test_a_process_that_missed_the_refill_records_nothing(world, stays, monkeypatch):
    old_file, old_tenant = configs(), world.tenant
    paste_another_key(world, None)
    call_command("refill", "lakeview", "--yes", stdout=StringIO())
    sent = old_tenant.received

    with monkeypatch.context() as old_process:
        old_process.setattr(config, "current", config.Loaded(old_file))
        edit_and_deliver(world, stays[0])
        assert not lifecycle.advance(Run.objects.open().get())
        assert_problem(
            world.api("POST", "/connections/lakeview/refill"), 409, "outdated-configuration"
        )
        assert "Reload it with the current file" in reasons(world)

    assert (held(), old_tenant.received) == ([], sent)


def test_an_edit_that_was_read_before_a_refill_is_not_sent_to_the_old_tenant(world, stays):
    old_tenant = world.tenant
    world.edit(stays[0], primaryGuest=world.account.person())
    clients = Clients.open(world.connection(), RetryPolicy())
    reads = fetch.fetch(clients.apaleo, [Key("reservation", stays[0])])
    paste_another_key(world, None)
    refill(world.connection(), "ada")
    sent = old_tenant.received

    with pytest.raises(TenantChanged):
        Submission(clients, reads, comparisons={}).complete()

    assert (held(), old_tenant.received) == ([], sent)


@pytest.mark.slow
def test_a_refill_that_broke_off_sends_nothing_until_it_is_run_again(world, stays):
    new_tenant = world.connect("lakeview", world.account).tenant

    def fail_to_delete(run, sql, *more):
        if sql.startswith("DELETE"):
            raise db.OperationalError
        return run(sql, *more)

    with db.connection.execute_wrapper(fail_to_delete), pytest.raises(db.OperationalError):
        refill(world.connection(), "ada")
    edit_and_deliver(world, stays[0])

    assert new_tenant.received == 0
    assert "If that refill broke off, run it again" in reasons(world)

    full_sync = refill(world.connection(), "ada")
    world.drain()

    assert Delivery.objects.get().state == "PROCESSED"
    assert world.see_through(full_sync).outcome == "SUCCEEDED"
    world.assert_converged()
