import pytest
from django.utils import timezone

from deliveries.models import Delivery, Inbox
from deliveries.process import drain
from tests.api.answers import status_of


@pytest.fixture
def stays(world):
    stays = [world.account.add_reservation() for _ in range(3)]
    for stay in stays:
        world.deliver(stay)
    return stays


def delivery(stay):
    return Delivery.objects.get(object_id=stay)


def refuse(world, stay):
    world.tenant.refuse = lambda record: record["sourceObject"]["id"] == stay


def wait_set_by_a_drain(world, due_at):
    """The least and the most that the wait can have been, whatever the drain itself took."""
    before = timezone.now()
    world.drain()
    return (due_at() - timezone.now()).total_seconds(), (due_at() - before).total_seconds()


def test_a_refused_delivery_backs_off_to_an_hour_and_holds_up_no_other(world, stays):
    refuse(world, stays[0])

    for attempts, wait in enumerate([10, 20, 40, 80, 160, 320, 640, 1280, 2560, 3600, 3600], 1):
        least, most = wait_set_by_a_drain(world, lambda: delivery(stays[0]).next_attempt_at)
        assert least <= wait <= most / 0.8
        assert (delivery(stays[0]).attempts, world.is_due()) == (attempts, False)
        world.later(wait)

    assert [delivery(stay).state for stay in stays] == ["PENDING", "PROCESSED", "PROCESSED"]
    assert delivery(stays[0]).reason == "The engine refused it (internal-error)"
    world.tenant.refuse = None
    world.drain()
    assert (delivery(stays[0]).state, delivery(stays[0]).reason) == ("PROCESSED", "")
    world.assert_converged()


def test_an_object_that_apaleo_fails_to_give_waits_alone(world, stays):
    world.apaleo.fail(f"/reservations/{stays[0]}", 500, times=None)

    world.drain()

    assert [delivery(stay).attempts for stay in stays] == [1, 0, 0]
    assert "Apaleo answered 500" in delivery(stays[0]).reason
    assert (Delivery.objects.pending().count(), Inbox.objects.get().failures) == (1, 0)


def test_an_object_that_is_malformed_waits_alone(world, stays):
    garbled = world.account.reservations[stays[0]] | {"additionalGuests": 5}
    world.apaleo.fail(f"/reservations/{stays[0]}", 200, garbled, times=2)

    world.drain()

    assert [delivery(stay).state for stay in stays] == ["PENDING", "PROCESSED", "PROCESSED"]
    assert delivery(stays[0]).reason == "Apaleo gave it in a form that cannot be read"
    world.later(10)
    world.drain()
    world.assert_converged()


def engine_without_its_database(world):
    world.tenant.has_database = False


OUTAGES = {
    "the engine is down": ("ENGINE", lambda world: world.engine.down()),
    "the engine has no database": ("ENGINE", engine_without_its_database),
    "the engine's key is refused": ("ENGINE", lambda w: w.engine.fail("", 401, times=None)),
    "Apaleo is down": ("APALEO", lambda world: world.apaleo.down()),
    "Apaleo's API fails": ("APALEO", lambda w: w.apaleo.fail("/booking/", 503, times=None)),
}


@pytest.mark.slow
@pytest.mark.parametrize("outage", OUTAGES)
def test_in_an_outage_the_connection_backs_off_as_one(world, stays, outage):
    side, begin = OUTAGES[outage]
    world.clock.stop()
    begin(world)

    for wait in (1, 2, 4, 8, 16, 30, 30):
        least, most = wait_set_by_a_drain(world, lambda: Inbox.objects.get().waits_until)
        assert least <= wait <= most / 0.8
        calls = len(world.engine.requests)
        world.drain()
        assert (world.is_due(), len(world.engine.requests)) == (False, calls)
        world.later(30)
        assert world.is_due()

    status = status_of(world)
    assert (status["lastError"]["where"], status["pendingEvents"]) == (side, 3)
    assert status["objectsAwaitingRetry"] == 0
    assert {delivery(stay).attempts for stay in stays} == {0}
    world.apaleo.heal()
    world.engine.heal()
    world.tenant.has_database = True
    world.drain()
    assert (Delivery.objects.pending().count(), Inbox.objects.get().failures) == (0, 0)
    world.assert_converged()


def test_an_engine_that_refuses_everything_but_answers_otherwise_is_not_down(world, stays):
    world.tenant.refuse = lambda record: True

    world.drain()

    assert {delivery(stay).attempts for stay in stays} == {1}
    assert Inbox.objects.get().waits_until is None


def test_a_retry_ends_the_pause_at_once(world, stays):
    world.engine.down()
    world.drain()
    world.engine.heal()

    assert world.api("POST", "/connections/lakeview/deliveries/retry").json() == {"retried": 3}
    world.drain()

    world.assert_converged()


def test_a_pause_ends_when_nothing_is_left_to_wait_for(world, stays):
    world.apaleo.down()
    world.drain()
    Delivery.objects.targets().dismiss("ada", "Test data")
    world.later(10)

    assert world.is_due()
    world.drain()

    assert not world.is_due()
    assert "paused" not in " ".join(status_of(world)["health"]["reasons"])


def test_a_dismissed_delivery_is_kept_and_can_be_taken_back(world, stays):
    first = Delivery.objects.filter(object_id=stays[0])
    assert first.targets().dismiss("ada", "Test data") == 1
    world.drain()

    kept = first.get()
    assert (kept.status, kept.dismissed_by, kept.next_attempt_at) == ("DISMISSED", "ada", None)
    assert kept.dismissal_reason == "Test data"
    assert (first.targets().retry_now(), world.apaleo.count("GET", stays[0])) == (0, 0)
    assert status_of(world)["pendingEvents"] == 0

    assert Delivery.objects.targets().take_back() == 1
    world.drain()
    assert Delivery.objects.targets().dismiss("ada", "Too late") == 0
    world.assert_converged()


def test_a_new_delivery_is_read_before_any_retry_and_in_a_round_without_one(world):
    world.full_sync()
    *failing, healthy = sorted(world.account.add_reservation() for _ in range(3))
    world.apaleo.fail(f"/({'|'.join(failing)})$", 500, times=None)
    for stay in failing:
        world.deliver(stay)
    world.drain()
    world.later(60)
    world.deliver(healthy)
    reads_before = world.apaleo.count("GET", f"/({'|'.join(failing)})$")

    drain("lakeview", should_end=lambda: True)

    assert world.hotel.in_step(healthy)
    assert world.apaleo.count("GET", f"/({'|'.join(failing)})$") == reads_before
