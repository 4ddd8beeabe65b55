"""A read that the engine fails for one object or guest stops no other."""

import pytest

from guestgraph_apaleo.tasks import purge
from sync.models import HeldGuestId
from tests.harness.health import OK, health_of

PRIMARY = ("PRIMARY_GUEST", None)


@pytest.fixture
def stays(world):
    ids = [world.account.add_reservation(age=age) for age in (90, 80, 70)]
    world.full_sync()
    return ids


def block(world, path, status=502):
    world.engine.fail(path, status, times=None)


@pytest.mark.slow
@pytest.mark.parametrize("status", [502, 403, None])
def test_an_object_whose_roster_cannot_be_read_is_refused_alone(world, stays, status):
    block(world, f"/{stays[0]}$", status)
    world.edit(stays[0], comment="the same people, so the engine is asked what it holds")
    world.edit(stays[1], primaryGuest=world.account.person())
    for stay in stays[:2]:
        world.deliver(stay)

    world.drain()

    assert world.hotel.in_step(stays[1])
    assert (world.row(stays[0]).state, world.row(stays[0]).attempts) == ("REFUSED", 1)
    assert world.connection().last_error_where == "ENGINE"
    world.engine.heal()
    world.later(10)
    world.drain()
    assert health_of(world) == OK


def test_an_object_that_cannot_be_compared_for_adoption_is_not_sent_blindly(world, stays):
    world.edit(stays[0], comment="a later version with the same people")
    purge(world.connection())
    world.write_file()
    world.deliver(stays[1])
    world.drain()
    block(world, f"/{stays[0]}$")
    sent = world.tenant.received

    assert world.full_sync().errors == 1

    world.engine.heal()
    world.later(10)
    world.drain()
    assert (world.tenant.received, world.row(stays[0]).state) == (sent, "ADOPTED")
    world.assert_converged()


def test_the_tenant_is_known_by_other_objects_when_the_newest_cannot_be_read(world, stays):
    newest = HeldGuestId.objects.order_by("object_id").last().object.object_id
    block(world, f"/{newest}$")
    assert world.reconcile().outcome == "SUCCEEDED"
    assert health_of(world) == OK

    world.deliver(world.account.add_reservation())
    world.drain()

    world.assert_converged()


def test_a_tenant_whose_objects_all_fail_is_neither_trusted_nor_called_emptied(world, stays):
    block(world, "/source-objects/.*/[A-Z]")
    world.deliver(world.account.add_reservation())
    sent = world.tenant.received

    world.drain()

    assert world.tenant.received == sent
    assert "The engine answered 502" in health_of(world)[1]


def test_a_merge_whose_history_cannot_be_read_is_left_to_the_refresh(world):
    guest = world.account.person()
    for half in ({**guest, "phone": None}, {**guest, "email": None}):
        world.account.add_reservation(primaryGuest=half)
    world.full_sync()
    block(world, "/explain$")

    world.deliver(world.account.add_reservation(primaryGuest=guest))
    world.drain()

    assert (world.hotel.out_of_step(), health_of(world)) == ([], OK)
    world.refresh()
    world.assert_converged()


@pytest.mark.parametrize("what", ["guest", "roster"])
def test_a_refresh_passes_over_what_cannot_be_read_and_changes_nothing_of_it(world, stays, what):
    unreadable, other = (world.held(stay)[PRIMARY].guest_id for stay in stays[:2])
    block(world, f"/{unreadable if what == 'guest' else stays[0]}$")
    world.tenant.retire(other)

    run = world.refresh()

    assert (run.outcome, run.errors) == ("FAILED", 1)
    assert [world.held(stay)[PRIMARY].status for stay in stays[:2]] == ["ACTIVE", "RETIRED"]
    assert world.held(stays[0])[PRIMARY].guest_updated_at == ""


def test_a_refresh_waits_while_no_guest_can_be_read(world, stays):
    block(world, "/guests/")

    run = world.see_through(world.start_run("REFRESH"), most_waits=2)

    assert (run.finished_at, run.errors) == (None, 0)
