"""State that has come to differ from Apaleo or the engine shows, and can be mended."""

from contextlib import suppress
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import transaction

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from guestgraph_apaleo.tasks import purge
from sync.guest_ids import splits
from sync.mapping.versions import Key
from sync.models import Run
from sync.runs import schedule
from sync.tenant import verify
from tests.harness.health import OK, health_of

PRIMARY, LATER = ("PRIMARY_GUEST", None), "2031-01-01T10:00:00+01:00"


@pytest.fixture
def stay(world):
    world.account.add_reservation(age=900)
    stay = world.account.add_reservation()
    world.full_sync()
    return stay


def verified(*arguments):
    said = StringIO()
    with suppress(CommandError):
        call_command("verify", *arguments, stdout=said, stderr=StringIO())
    return said.getvalue()


def end_in_engine(world, booking):
    [record] = world.tenant.roster("booking", booking).values()
    return record.body["sourceObject"]["businessEnd"]


def lose_the_database(world):
    purge(world.connection())
    world.write_file()


def test_dates_that_moved_before_an_adoption_travel_with_the_bookings_next_version(world, stay):
    booking = world.row(stay).booking_id
    world.edit(stay, departure=LATER)
    lose_the_database(world)
    for _ in range(2):
        assert world.full_sync().records_submitted == 0
    assert (world.row(booking).state, health_of(world)) == ("REDATED", OK)

    world.account.edit_booking(booking, comment="a later version")
    world.later()
    world.full_sync()

    assert end_in_engine(world, booking) == LATER


def test_an_adoption_sends_the_dates_of_a_version_that_the_engine_lacks(world, stay):
    booking = world.row(stay).booking_id
    world.account.edit_booking(booking, comment="a later version")
    world.edit(stay, departure=LATER)
    lose_the_database(world)

    assert world.full_sync().records_submitted == 1
    assert end_in_engine(world, booking) == LATER


def test_a_full_sync_marks_what_apaleo_has_deleted(world, stay):
    booking = world.row(stay).booking_id
    world.account.delete_reservation(stay)
    world.account.delete_booking(booking)

    assert world.full_sync().outcome == "SUCCEEDED"
    assert (world.row(stay).state, world.row(booking).state) == ("GONE", "GONE")

    world.apaleo.requests.clear()
    world.full_sync()
    assert world.apaleo.count("GET", "/(reservations|bookings)/") == 0


@pytest.mark.slow
def test_ids_that_neither_apaleo_nor_a_restored_engine_has_stop_failing_the_refresh(world, stay):
    backup = world.tenant.snapshot()
    deleted = world.account.add_reservation()
    world.full_sync()
    world.account.delete_reservation(deleted)
    world.tenant.restore(backup)
    assert world.refresh().outcome == "FAILED"

    world.full_sync()
    verified("--repair")

    assert (world.refresh().outcome, world.held(deleted)) == ("SUCCEEDED", {})
    assert health_of(world) == OK
    world.assert_converged()


def test_a_guest_whose_id_was_released_as_lost_is_sent_again_on_returning(world, stay):
    backup = world.tenant.snapshot()
    lost = world.account.add_reservation(booking_id=world.row(stay).booking_id)
    guest = world.account.reservations[lost]["primaryGuest"]
    world.reconcile()
    world.tenant.restore(backup)
    world.edit(lost, primaryGuest=None)
    world.reconcile()
    world.refresh()
    assert world.held(lost) == {}

    world.edit(lost, primaryGuest=guest)
    world.reconcile()

    world.assert_converged()


def back_up():
    models = apps.get_app_config("sync").get_models()
    return {model: list(model._default_manager.all()) for model in models}


@transaction.atomic
def restore(backup):
    for model in backup:
        model._default_manager.all().delete()
    for model, rows in backup.items():
        model._default_manager.bulk_create(rows)


@pytest.mark.slow
@pytest.mark.parametrize("by", ["a delivery", "one that is deferred", "a run", "verify"])
def test_a_guest_who_is_put_back_after_a_database_restore_arrives(world, stay, by):
    a, backup = world.account.reservations[stay]["primaryGuest"], back_up()
    world.edit(stay, primaryGuest=world.account.person())
    world.reconcile()
    restore(backup)
    world.clock.stop()
    world.account.edit_reservation(stay, primaryGuest=a)

    if by != "one that is deferred":
        world.later()
    if by == "a run":
        world.reconcile()
    elif by == "verify":
        assert "1 differ; 1 repaired" in verified("--repair")
    else:
        world.deliver(stay)
        world.settle()

    world.assert_converged()


@pytest.fixture
def decided(world):
    """A record that left its guest with another, and whose slot an operator gave to its owner."""
    regular = world.account.person()
    stays = [world.account.add_reservation(primaryGuest=regular) for _ in range(3)]
    world.full_sync()
    slots = [world.held(stay)[PRIMARY] for stay in stays[:2]]
    owner, other = world.tenant.unmerge(slots[0].guest_id, [s.source_record_id for s in slots])
    world.tenant.merge(owner, other)
    world.refresh()
    assert splits.decide(world.held(stays[0])[PRIMARY], owner, "ada", owner)
    world.refresh()
    return stays[0]


@pytest.mark.slow
@pytest.mark.parametrize("by", ["the refresh", "Fetch again", "verify"])
def test_a_second_split_of_a_decided_slot_is_seen(world, decided, by):
    slot = world.held(decided)[PRIMARY]
    [owner] = world.tenant.unmerge(slot.guest_id, [slot.source_record_id])

    if by == "the refresh":
        world.refresh()
    elif by == "Fetch again":
        clients = Clients.open(world.connection(), RetryPolicy())
        verify.fetch_again(clients, Key("reservation", decided))
    else:
        assert "has moved the record" in verified()
        verified("--repair")

    slot = world.held(decided)[PRIMARY]
    assert (slot.status, owner in slot.candidates) == ("SPLIT", True)


def test_a_choice_can_be_changed_and_then_stands(world, decided):
    slot = world.held(decided)[PRIMARY]
    other = next(g for g in world.tenant.graph.guests if g != slot.guest_id)

    assert splits.decide(slot, other, "bob", slot.guest_id)
    assert not splits.decide(slot, slot.guest_id, "someone with an old page", slot.guest_id)

    world.refresh()
    after = world.held(decided)[PRIMARY]
    assert (after.guest_id, after.status, after.decided_by) == (other, "ACTIVE", "bob")


@pytest.mark.slow
def test_reconciliations_that_keep_finding_unannounced_changes_bring_a_full_sync(world, stay):
    world.account.edit_booking(world.row(stay).booking_id, booker=world.account.person())
    for _ in range(3):
        world.account.add_reservation(age=600)
        world.reconcile()
    assert world.hotel.out_of_step()

    schedule.start_due_runs()
    world.see_through(Run.objects.open().get(kind="FULL"))

    world.assert_converged()
