import pytest
from django import db

from sync.guest_ids import splits
from sync.models import Change

pytestmark = pytest.mark.both_databases

PRIMARY = ("PRIMARY_GUEST", None)


@pytest.fixture
def stays(world):
    """Two stays of one guest, and one of another."""
    regular = world.account.person()
    ids = [world.account.add_reservation(primaryGuest=g) for g in (regular, regular)]
    ids.append(world.account.add_reservation())
    world.full_sync()
    return ids


def slot(world, stay):
    return world.held(stay)[PRIMARY]


def test_an_active_id_is_left_and_read_once(world, stays):
    world.refresh()
    world.engine.requests.clear()

    run = world.refresh()

    assert (run.outcome, run.done) == ("SUCCEEDED", 5)
    assert world.engine.count("GET", "/guests/") == 5
    assert world.engine.count("GET", "/source-objects/") == 1, "Only the tenant is checked"
    assert world.sync_state().last_refresh_at
    world.assert_converged()


def test_a_merged_id_is_replaced_and_both_are_logged(world, stays, log):
    absorbed, survivor = slot(world, stays[0]).guest_id, slot(world, stays[2]).guest_id
    world.tenant.merge(survivor, absorbed)

    world.refresh()

    assert {slot(world, stay).guest_id for stay in stays} == {survivor}
    assert f"guest {absorbed} was merged into {survivor}" in log.text


def test_a_split_id_is_kept_and_marked_with_its_successors(world, stays):
    held = [slot(world, stay) for stay in stays[:2]]
    successors = world.tenant.unmerge(held[0].guest_id, [s.source_record_id for s in held])

    world.refresh()

    after = slot(world, stays[0])
    assert (after.guest_id, after.status) == (held[0].guest_id, "SPLIT")
    assert sorted(after.candidates) == sorted(successors)


def test_a_retired_id_awaits_a_person(world, stays):
    world.tenant.retire(slot(world, stays[2]).guest_id)

    world.refresh()

    assert (slot(world, stays[2]).status, slot(world, stays[2]).candidates) == ("RETIRED", [])


@pytest.mark.parametrize("merged_after", [False, True])
def test_a_partial_unmerge_marks_only_the_slot_that_moved(world, stays, merged_after):
    world.refresh()
    moved = slot(world, stays[0])
    [new_owner] = world.tenant.unmerge(moved.guest_id, [moved.source_record_id])
    remaining = slot(world, stays[2]).guest_id if merged_after else moved.guest_id
    if merged_after:
        world.tenant.merge(remaining, moved.guest_id)

    for _ in range(2):
        world.refresh()

        after, stayed = slot(world, stays[0]), slot(world, stays[1])
        assert (after.guest_id, after.status) == (moved.guest_id, "SPLIT")
        assert after.candidates == [remaining, new_owner]
        assert (stayed.guest_id, stayed.status) == (remaining, "ACTIVE")


def test_a_merge_between_two_reads_is_not_taken_for_a_split(world, stays):
    absorbed, survivor = slot(world, stays[0]).guest_id, slot(world, stays[2]).guest_id
    world.engine.on(f"/{stays[0]}$", lambda _: world.tenant.merge(survivor, absorbed), times=1)

    world.refresh()
    assert slot(world, stays[0]).status == "ACTIVE"

    world.refresh()
    world.assert_converged()


def test_a_decision_stands_until_the_slot_is_submitted_again(world, stays):
    moved = slot(world, stays[0])
    [owner] = world.tenant.unmerge(moved.guest_id, [moved.source_record_id])
    world.refresh()
    assert splits.decide(slot(world, stays[0]), moved.guest_id, "an operator", owner)
    world.tenant.merge(moved.guest_id, slot(world, stays[2]).guest_id)

    world.refresh()
    assert (slot(world, stays[0]).status, slot(world, stays[0]).decided_by) == (
        "ACTIVE",
        "an operator",
    )

    world.edit(stays[0], primaryGuest=world.account.person())
    world.reconcile()
    assert slot(world, stays[0]).decided_by == ""


def test_an_unknown_id_is_an_error_and_the_others_are_still_refreshed(world, stays):
    unknown, other = slot(world, stays[0]).guest_id, slot(world, stays[2]).guest_id
    world.tenant.forget(unknown)
    world.tenant.retire(other)

    run = world.refresh()

    assert (run.outcome, run.errors) == ("FAILED", 1)
    assert (slot(world, stays[0]).guest_id, slot(world, stays[0]).status) == (unknown, "ACTIVE")
    assert slot(world, stays[2]).status == "RETIRED"
    assert world.sync_state().last_refresh_at


def test_an_engine_that_sends_no_status_is_read_as_active(world, stays):
    world.engine.retired_ids = False

    assert world.refresh().outcome == "SUCCEEDED"
    world.assert_converged()


def test_an_engine_that_forgets_retired_ids_shows_a_merge_by_its_rosters(world, stays):
    world.engine.retired_ids = False
    survivor, absorbed = (slot(world, stay).guest_id for stay in stays[1:3])
    world.tenant.merge(survivor, absorbed)

    assert world.refresh().outcome == "SUCCEEDED"

    world.assert_converged()
    item = Change.objects.latest("pk")
    assert (item.cause, item.previous_guest_id, item.guest_id) == ("MERGED", absorbed, survivor)


def test_and_a_split_too(world):
    world.engine.retired_ids = False
    guest = world.account.person()
    stays = [world.account.add_reservation(primaryGuest=guest) for _ in range(2)]
    world.full_sync()
    slots = [slot(world, stay) for stay in stays]
    parts = world.tenant.unmerge(slots[0].guest_id, [one.source_record_id for one in slots])

    assert world.refresh().outcome == "SUCCEEDED"

    held = slot(world, stays[0])
    assert (held.status, held.candidates) == ("SPLIT", sorted(parts))


def test_a_refresh_never_overwrites_a_newer_submission(world, stays):
    old = slot(world, stays[2]).guest_id
    world.tenant.retire(old)
    world.edit(stays[2], primaryGuest=world.account.person())
    world.deliver(stays[2])

    def submit_meanwhile(request):
        world.drain()
        db.connection.close()

    world.engine.on(f"/guests/{old}$", submit_meanwhile, times=1, after=True)

    world.refresh()

    assert slot(world, stays[2]).status == "ACTIVE"
    world.assert_converged()
