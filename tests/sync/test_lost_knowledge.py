"""What the connector knew must outlast a restore, and one odd answer."""

from io import StringIO

import pytest
from django.core.management import call_command

from guestgraph_apaleo.sandbox import Response
from sync.models import ApaleoObject, HeldGuestId, Marks, WithheldContact
from sync.tenant.refill import refill
from tests.api.answers import status_of

EMAIL = "agency@tours.example"


def repair():
    call_command("verify", "--repair", stdout=StringIO(), stderr=StringIO())


def carriers(world):
    payloads = [record.body["payload"] for record in world.tenant.records.values()]
    return {payload["lastName"] for payload in payloads if payload.get("email") == EMAIL}


def arrive(world, **fields):
    stay = world.account.add_reservation(primaryGuest=world.account.person(**fields))
    world.deliver(stay)
    world.drain()
    return stay


def guests_of(world, *stays):
    rosters = [world.tenant.roster("reservation", stay) for stay in stays]
    return {roster["PRIMARY_GUEST", None].guest_id for roster in rosters}


def engine_reads_for_an_arrival(world):
    world.engine.requests.clear()
    arrive(world)
    lookups = world.engine.count("GET", "/guests$")
    return lookups, world.engine.count("GET", "/records$"), world.engine.count("GET")


@pytest.mark.slow
@pytest.mark.parametrize("is_repaired", [False, True])
@pytest.mark.parametrize("has_left", [False, True])
def test_a_contact_claimed_after_the_backup_keeps_its_person(world, has_left, is_repaired):
    world.account.generate(reservations=3)
    world.full_sync()
    models = (HeldGuestId, WithheldContact, ApaleoObject)
    backup = {model: model.objects.order_by("pk").last() for model in models}
    stay = arrive(world, email=EMAIL)
    [owner_id] = guests_of(world, stay)
    if has_left:
        world.edit(stay, primaryGuest=world.account.person())
        world.reconcile()
    for model, last in backup.items():
        model.objects.filter(pk__gt=last.pk if last else 0).delete()
    Marks.objects.all().delete()

    if is_repaired:
        repair()
    other = arrive(world, email=EMAIL)

    assert (world.hotel.in_step(other), len(carriers(world))) == (True, 1)
    assert guests_of(world, other) != {owner_id}


@pytest.mark.slow
@pytest.mark.parametrize("arrives", ["before the sync", "in the sync"])
def test_a_refill_gives_no_stranger_the_contact_of_someone_whom_apaleo_has_lost(world, arrives):
    world.full_sync()
    stay = arrive(world, email=EMAIL)
    [owner_id] = guests_of(world, stay)
    world.account.delete_reservation(stay)
    run = refill(world.connection(), "ada")
    Marks.objects.all().delete()

    if arrives == "before the sync":
        other = arrive(world, email=EMAIL)
    else:
        other = world.account.add_reservation(primaryGuest=world.account.person(email=EMAIL))
    assert world.see_through(run).outcome == "SUCCEEDED"

    assert (world.hotel.in_step(other), len(carriers(world))) == (True, 1)
    assert guests_of(world, other) != {owner_id}


@pytest.mark.slow
def test_a_new_webhook_secret_costs_no_reads_of_the_engine(world):
    world.account.generate(reservations=30)
    world.full_sync()
    usual_reads = engine_reads_for_an_arrival(world)

    world.change("lakeview", webhookSecret="another-hook-7d02c9e1")

    assert engine_reads_for_an_arrival(world) == usual_reads
    world.engine.requests.clear()
    assert world.full_sync().records_submitted == 0
    assert world.engine.count("GET", "/guests") == 0
    world.assert_converged()


def test_a_contact_keeps_its_person_with_a_new_secret_and_a_roster_that_fails(world):
    world.full_sync()
    stay = arrive(world, email=EMAIL)
    world.engine.fail(f"/reservation/{stay}", 500, times=None)
    world.change("lakeview", webhookSecret="another-hook-7d02c9e1")

    other = arrive(world, email=EMAIL)
    world.drain()

    assert (world.hotel.in_step(other), len(carriers(world))) == (True, 1)


@pytest.mark.parametrize("status", [204, 403, 404])
def test_a_property_stays_left_out_while_apaleo_does_not_list_them(world, status):
    world.account.set_live("ZRH")
    world.full_sync()
    world.apaleo.fail("/properties", status, times=None)

    world.deliver(world.account.add_reservation("GVA"))
    world.drain()
    world.full_sync()

    assert (world.tenant.received, status_of(world)["propertiesLeftOut"]) == (0, ["GVA"])


def test_a_first_page_that_stays_empty_does_not_complete_a_full_sync(world):
    world.account.generate(reservations=10)
    answers = [Response(204)] * 5
    world.apaleo.on(
        "/reservations$", lambda r: answers.pop() if answers and "sort" in r.query else None
    )

    assert world.full_sync().reservations_seen == 10
    world.assert_converged()


@pytest.mark.slow
def test_the_warning_of_lacking_objects_stays_until_they_are_repaired(world):
    world.account.generate(reservations=30)
    world.full_sync()
    backup = world.tenant.snapshot()
    arrive(world)
    world.tenant.restore(backup)
    world.reconcile()
    arrive(world)
    world.reconcile()
    assert "lacks some reservations" in str(status_of(world)["health"]["reasons"])

    repair()

    assert "lacks some reservations" not in str(status_of(world)["health"]["reasons"])
