from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from django import db
from django.db import transaction

from guestgraph_apaleo.tasks import prune
from sync.guest_ids import splits
from sync.models import Change
from sync.tenant.refill import refill
from tests.api.answers import assert_problem
from tests.guests.reader import PRIMARY, Reader, get, held_now
from tests.harness.clock import DAY
from tests.harness.processes import eventually

pytestmark = pytest.mark.both_databases


@pytest.fixture
def stay(world):
    world.account.generate(reservations=5)
    stay = world.account.add_reservation(additionalGuests=[world.account.person()])
    world.full_sync()
    return stay


@pytest.fixture
def reader(world, stay):
    reader = Reader(world)
    reader.follow()
    return reader


def told(items):
    return [(one["cause"], one["previousGuestId"], one["guestId"]) for one in items]


def test_the_first_sync_is_in_the_feed_page_by_page(world, stay):
    reader = Reader(world)

    items = reader.follow(limit=3)

    assert (reader.copy, len(items)) == (held_now(), len(held_now()))
    assert {(one["cause"], one["previousGuestId"]) for one in items} == {("SUBMITTED", None)}


def test_a_new_person_and_a_released_slot_are_told_with_the_id_before(world, stay, reader):
    first, second = (slot.guest_id for slot in world.held(stay).values())
    world.edit(stay, primaryGuest=world.account.person(), additionalGuests=[])
    world.reconcile()

    assert told(reader.follow()) == [
        ("SUBMITTED", first, world.held(stay)[PRIMARY].guest_id),
        ("SUBMITTED", second, None),
    ]
    assert reader.copy == held_now()


def test_a_slot_that_is_sent_again_to_the_same_guest_is_no_change(world, stay, reader):
    world.edit(stay, additionalGuests=[])
    world.reconcile()

    assert [one["role"] for one in reader.follow()] == ["ADDITIONAL_GUEST"]


def test_a_merge_a_split_and_a_decision_are_told(world, stay, reader):
    absorbed, survivor = (slot.guest_id for slot in world.held(stay).values())
    world.tenant.merge(survivor, absorbed)
    world.refresh()
    assert told(reader.follow()) == [("MERGED", absorbed, survivor)]

    [owner] = world.tenant.unmerge(survivor, [world.held(stay)[PRIMARY].source_record_id])
    world.refresh()
    [split] = reader.follow()
    assert (split["resolutionStatus"], split["guestId"]) == ("SPLIT", survivor)

    assert splits.decide(world.held(stay)[PRIMARY], owner, "ada", owner)
    assert told(reader.follow()) == [("DECIDED", survivor, owner)]
    assert reader.copy == held_now()


def test_a_refill_releases_every_id_and_then_tells_the_new_ones(world, reader):
    before = held_now()
    world.tenant.empty()

    run = refill(world.connection(), "ada")
    assert {one["cause"] for one in reader.follow()} == {"REFILLED"}
    assert reader.copy == {}
    world.see_through(run)
    reader.follow()

    assert (reader.copy, reader.copy.keys()) == (held_now(), before.keys())


def test_a_change_that_is_rolled_back_is_not_told(world, stay, reader):
    world.tenant.retire(world.held(stay)[PRIMARY].guest_id)
    with transaction.atomic():
        world.refresh()
        transaction.set_rollback(True)

    assert (reader.follow(), reader.copy) == ([], held_now())


@pytest.mark.postgresql
def test_a_slow_commit_is_not_passed_by_a_later_change(world, stay, reader):
    for slot in world.held(stay).values():
        world.tenant.retire(slot.guest_id)
    world.refresh()
    reader.follow()
    slow, quick = world.held(stay).values()
    written, may_commit = Event(), Event()

    def decide(slot):
        with transaction.atomic():
            splits.decide(slot, f"chosen-{slot.pk}", "ada", None)
            written.set()
            assert slot is quick or may_commit.wait(60)
        db.connection.close()

    def another_session_waits():
        with db.connection.cursor() as cursor:
            cursor.execute("select count(*) from pg_locks where not granted")
            return cursor.fetchone()[0]

    with ThreadPoolExecutor() as pool:
        pool.submit(decide, slow)
        written.wait(60)
        later = pool.submit(decide, quick)
        eventually(lambda: later.done() or another_session_waits())
        reader.follow()
        may_commit.set()
    reader.follow()

    assert reader.copy == held_now()


def age_the_feed(world):
    world.later(31 * DAY)
    prune()


def test_a_cursor_past_the_retention_is_told_to_export(world, stay):
    cursor = get(world, "changes", limit=1).json()["nextCursor"]
    age_the_feed(world)

    refusal = assert_problem(get(world, "changes", cursor=cursor), 410, "cursor-expired")

    assert "Export" in refusal["detail"]
    assert not Change.objects.exists()


def test_a_reader_that_missed_nothing_goes_on_however_long_it_was_quiet(world, stay, reader):
    age_the_feed(world)
    assert reader.follow() == []

    world.edit(stay, primaryGuest=world.account.person())
    world.reconcile()

    assert len(reader.follow()) == 1
    assert reader.copy == held_now()


def test_a_cursor_from_before_a_restored_database_is_told_to_export(world, reader):
    last = Change.objects.last()
    last.at += timedelta(hours=1)
    last.save()

    assert_problem(get(world, "changes", cursor=reader.cursor), 410, "cursor-expired")


@pytest.mark.parametrize("call", ["changes", "held-ids"])
@pytest.mark.parametrize("cursor", ["x", "1-2-3", "-1-0", "9" * 30 + "-0", "\u0661-0", "1-\0"])
def test_a_made_up_cursor_is_refused(world, call, cursor):
    assert_problem(get(world, call, cursor=cursor), 400, "invalid-request")


def test_each_connection_has_its_own_feed(world, reader):
    world.connect("alpine").account.generate(reservations=3)
    world.full_sync("alpine")

    assert reader.follow() == []
    assert len(get(world, "changes", "alpine").json()["items"]) == len(held_now("alpine"))
    assert get(world, "changes", "alpine", cursor=reader.cursor).status_code == 410
