"""What the connector knew must outlast a restore, and one odd answer."""

from io import StringIO

import pytest
from django.core.management import call_command

from guestgraph_apaleo.sandbox import Response
from sync.models import ApaleoObject, Contact, HeldGuestId, WithheldContact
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


@pytest.mark.parametrize("has_left", [False, True])
def test_a_contact_claimed_after_the_backup_keeps_its_person(world, has_left):
    world.account.generate(reservations=3)
    world.full_sync()
    models = (HeldGuestId, WithheldContact, Contact, ApaleoObject)
    backup = {model: model.objects.order_by("pk").last() for model in models}
    stay = arrive(world, email=EMAIL)
    if has_left:
        world.edit(stay, primaryGuest=world.account.person())
        world.reconcile()
    for model, last in backup.items():
        model.objects.filter(pk__gt=last.pk if last else 0).delete()

    repair()
    arrive(world, email=EMAIL)

    assert len(carriers(world)) == 1


def test_a_rebuild_gets_past_a_roster_that_the_engine_fails_on(world):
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


def test_the_warning_of_lacking_objects_stays_until_they_are_repaired(world):
    world.account.generate(reservations=30)
    world.full_sync()
    backup = world.tenant.snapshot()
    arrive(world)
    world.tenant.restore(backup)
    world.reconcile()
    arrive(world)
    world.reconcile()
    assert "lacks some objects" in str(status_of(world)["health"]["reasons"])

    repair()

    assert "lacks some objects" not in str(status_of(world)["health"]["reasons"])
