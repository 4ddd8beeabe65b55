"""Check now and Fetch again, and what an object's page and list say."""

from connections.pause import pause
from sync.models import ApaleoObject
from tests.console.conftest import (
    DELIVERIES,
    REFUSED,
    SEARCH,
    add_failing,
    add_stay,
    listed,
    object_page,
    press,
    refuse_a_reservation,
)


def test_a_booking_is_checked_and_fetched_with_its_reservations(world, operator):
    booking = add_stay(world).partition("-")[0]
    missed = world.account.add_reservation(booking_id=booking)
    world.later()
    url = object_page(booking, "booking")
    checked = press(operator, url, action="compare")
    assert "1 of its reservations needs attention" in checked
    assert missed in checked
    assert f"{missed}: Fetched, and sent" in press(operator, url, action="fetch")
    assert world.hotel.in_step(missed)
    assert "Apaleo and the engine agree" in press(operator, url, action="compare")


def test_fetching_a_healthy_object_sends_nothing_and_keeps_its_state(world, operator):
    stay = add_stay(world)
    assert "Nothing was sent" in press(operator, object_page(stay), action="fetch")
    assert world.row(stay).state == "SUBMITTED"


def test_an_object_is_not_gone_while_apaleo_answers_404_to_everything(world, operator):
    stay = add_stay(world)
    world.apaleo.fail("/booking/", status=404, times=None)
    assert "Apaleo answered 404" in press(operator, object_page(stay), action="fetch")
    assert world.row(stay).state == "SUBMITTED"


def test_duplicates_are_not_called_submitted_and_the_clash_is_listed(world, operator):
    stay = add_stay(world)
    # Another person under the same version.
    world.account.reservations[stay]["primaryGuest"] = world.account.person()
    told = press(operator, object_page(stay), action="fetch")
    assert "already has other people" in told
    assert "sent to the engine" not in told
    assert world.row(stay).state == "CLASHED"
    for url in (f"{REFUSED}?state=clashed", object_page(stay)):
        assert 'value="retry"' not in operator.get(url).text
    assert 'class="action-select"' not in operator.get(REFUSED).text
    assert "state=clashed" in operator.get("/admin/").text
    for query in ("", "?state=clashed"):
        assert listed(operator, REFUSED + query) == [world.row(stay)]
    assert listed(operator, f"{REFUSED}?state=waiting") == []


def test_an_objects_page_says_that_its_connection_waits(world, viewer):
    stay = add_stay(world)
    world.edit(stay, primaryGuest=world.account.person())
    world.engine.down()
    world.deliver(stay)
    world.drain()
    [delivery] = listed(viewer, DELIVERIES)
    for url in (object_page(stay), f"{DELIVERIES}{delivery.pk}/change/"):
        assert "this connection are waiting to be sent: The engine" in viewer.get(url).text


def test_nothing_is_read_or_sent_for_a_paused_connection(world, operator):
    stay = add_stay(world)
    pause("lakeview", "a test")
    asked = len(world.apaleo.requests) + len(world.engine.requests)
    for action in ("compare", "fetch"):
        assert "Resume it first" in press(operator, object_page(stay), action=action)
    assert len(world.apaleo.requests) + len(world.engine.requests) == asked


def test_tracking_ids_stay_on_the_page_and_split_no_reason(world, viewer):
    stays = [world.account.add_reservation() for _ in range(2)]
    for stay in stays:
        world.apaleo.fail(f"/reservations/{stay}", status=403, times=None)
        world.deliver(stay)
    world.later()
    world.drain()
    assert len(set(ApaleoObject.objects.values_list("reason"))) == 2
    for url in (REFUSED, DELIVERIES):
        [(reason, _)] = viewer.get(url).context["cl"].filter_specs[-1].lookup_choices
        assert len(viewer.get(url, {"reason": reason}).context["cl"].result_list) == 2
    assert "tracking id" in viewer.get(object_page(stays[0])).text


def test_fetching_a_booking_leaves_its_dismissed_reservation_alone(world, operator):
    stuck = refuse_a_reservation(world)
    press(operator, object_page(stuck), action="dismiss", confirmed="yes", reason="known")
    world.tenant.refuse = None
    world.later(10)

    told = press(operator, object_page(stuck.partition("-")[0], "booking"), action="fetch")
    world.drain()
    assert f"{stuck}: It is dismissed, and was left alone" in told
    assert world.row(stuck).dismissed_by == "on-call"
    assert not world.hotel.in_step(stuck)


def test_a_retry_on_a_paused_connection_is_said_to_wait(operator):
    [delivery] = add_failing(1, "Apaleo is down")
    pause("lakeview", "a test")
    told = press(operator, object_page(delivery.object_id), action="retry")
    assert "nothing is tried yet. That happens when you resume it" in told
    assert "retried" not in told


def test_a_pasted_id_is_found_whatever_came_with_it(viewer):
    [delivery] = add_failing(1, "Apaleo is down")
    for pasted in ("#{}", "# {}", "\ufeff{}\u200b", "\xa0\u200e#{}\xa0"):
        typed = pasted.format(delivery.object_id)
        found = viewer.post(SEARCH, {"q": typed}, follow=True)
        assert found.request["PATH_INFO"] == object_page(delivery.object_id)
        found = viewer.post(SEARCH, {"q": typed, "list": DELIVERIES}, follow=True)
        assert found.context["cl"].result_list == [delivery]
        assert viewer.get(REFUSED, {"q": typed}).context["cl"].result_list == [delivery.target]
