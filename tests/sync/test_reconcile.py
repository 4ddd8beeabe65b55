from datetime import datetime, timedelta

from django.utils import timezone

from connections import config


def points(world):
    return dict(world.connection().sync_points.values_list("property_id", "modified_through"))


def test_it_lists_from_an_overlap_before_the_sync_points(world):
    world.account.generate(reservations=30)
    world.full_sync()
    [point] = set(points(world).values())

    run = world.reconcile()

    since = datetime.fromisoformat(world.apaleo.requests[-1].query["from"])
    assert since == (point - timedelta(hours=1)).replace(microsecond=0)
    assert (run.outcome, run.reservations_seen) == ("SUCCEEDED", 0)


def test_it_brings_the_booking_of_a_new_or_submitted_reservation_only(world):
    changed, unchanged = world.account.add_reservation(), world.account.add_reservation()
    world.full_sync()
    booking_id = world.account.reservations[changed]["bookingId"]
    world.account.edit_booking(booking_id, booker=world.account.person())
    world.account.add_reservation(primaryGuest=None, age=5)
    world.edit(changed, primaryGuest=world.account.person())
    world.edit(unchanged, comment="a quiet room")

    world.reconcile()

    world.assert_converged()
    assert world.apaleo.count("GET", "/bookings/") == 2


def test_a_completed_walk_moves_every_point_to_when_it_began_by_apaleos_clock(world):
    world.clock.connector_ahead = 600
    world.clock.stop()
    world.account.add_reservation(property_id="ZRH")
    world.full_sync()
    world.later(300)
    began = world.clock.now()
    world.apaleo.on("/reservations$", lambda _: world.later(100), after=True)
    world.later(-100)

    world.reconcile()

    assert points(world).keys() == {"ZRH", "GVA"}
    assert all(began - timedelta(seconds=30) < at <= began for at in points(world).values())


def test_a_point_moves_neither_back_nor_past_the_present(world):
    world.clock.connector_ahead = -900
    world.full_sync()
    before = points(world)
    assert max(before.values()) <= timezone.now()

    # Only Apaleo's clock goes back.
    world.later(-1800)
    world.clock.connector_ahead += 1800
    world.reconcile()

    assert points(world) == before


def test_a_property_that_the_account_gained_is_included_with_its_history(world):
    world.account.add_reservation()
    world.full_sync()
    world.account.add_property("BRN")
    world.account.add_reservation(property_id="BRN", age=30 * 86400)

    world.reconcile()

    world.assert_converged()
    assert "BRN" in points(world)


def test_reconciliations_count_in_a_row_while_they_find_what_nobody_announced(world):
    stay = world.account.add_reservation()
    world.full_sync()
    for _ in range(2):
        world.account.edit_reservation(stay, primaryGuest=world.account.person())
        world.later(300)
        world.reconcile()
    assert world.sync_state().unannounced_streak == 2

    world.reconcile()

    assert world.sync_state().unannounced_streak == 0


def test_an_instance_with_the_older_property_list_does_not_use_up_the_full_sync(world):
    world.account.generate(reservations=30)
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    world.full_sync()
    older_file = config.loaded()
    world.change("lakeview", apaleoPropertyIds=["ZRH", "GVA"])
    newer_file = config.loaded()

    config.use(older_file)
    world.full_sync()
    config.use(newer_file)

    assert world.reconcile().kind == "FULL"
    world.assert_converged()
    assert world.sync_state().full_sync_requested_at is None


def test_a_listed_property_that_the_account_lacks_fails_the_run_after_the_others(world):
    world.account.generate(reservations=10)
    world.change("lakeview", apaleoPropertyIds=["ZRH", "XYZ"])

    assert world.full_sync().last_error == "The account has no property XYZ"
    world.assert_converged()
