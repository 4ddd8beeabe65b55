"""What the console says of runs, errors and actions is true."""

import re
from datetime import timedelta
from html import unescape
from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command

from connections import subscriptions
from deliveries.models import Delivery
from guestgraph_apaleo.monitoring.status import statuses
from sync.models import Run
from tests.console.conftest import (
    ACTIVITY,
    DELIVERIES,
    LAKEVIEW,
    REFUSED,
    RUNS,
    add_failing,
    add_stay,
    listed,
    object_page,
    press,
    refuse_a_reservation,
)


def reasons():
    return " ".join(statuses()[0].health.reasons)


def test_a_cancelled_refresh_is_no_failure(operator):
    press(operator, LAKEVIEW, action="refresh")
    page = press(operator, f"{RUNS}{Run.objects.get().pk}/change/", action="cancel", confirmed="y")
    assert "Cancelled by on-call" in page
    assert "badge bad" not in page
    assert listed(operator, f"{RUNS}?state=failed") == []
    assert listed(operator, f"{RUNS}?state=cancelled") == [Run.objects.get()]
    assert "refresh failed" not in reasons()


def told(operator):
    """What the overview, the connection's page and `status` say."""
    printed = StringIO()
    call_command("status", stdout=printed)
    return [operator.get("/admin/").text, operator.get(LAKEVIEW).text, printed.getvalue()]


def test_a_refused_object_is_told_with_its_reason_until_it_is_sent(world, operator):
    stuck = refuse_a_reservation(world)
    for text in told(operator):
        assert f"reservation {stuck}: " in text
        assert "refused it" in text

    world.tenant.refuse = None
    press(operator, object_page(stuck), action="fetch")

    assert not any("refused it" in text for text in told(operator))
    [status] = world.api("GET", "/status").json()["connections"]
    assert "refused it" in status["lastError"]["reason"]


@pytest.mark.parametrize("side", ["engine", "apaleo"])
@pytest.mark.parametrize("status", [401, 403, 503])
def test_what_holds_up_deliveries_is_told_with_its_cause(world, operator, side, status):
    world.deliver(world.account.add_reservation())
    getattr(world, side).fail(status=status, times=None)
    world.drain()

    for text in told(operator):
        assert f"answered {status}" in text


def test_a_key_that_was_refused_before_a_pause_is_named(world, operator):
    world.deliver(world.account.add_reservation())
    world.engine.fail(status=401, times=None)
    world.drain()
    press(operator, LAKEVIEW, action="pause", confirmed="yes")

    for text in told(operator):
        assert "check engineApiKey" in text


def test_a_version_from_the_future_is_told_on_its_page(world, operator):
    next_year = world.clock.now().replace(microsecond=0) + timedelta(days=365)
    ahead = world.account.add_reservation(modified=next_year.isoformat())
    usual = add_stay(world)
    world.full_sync()

    assert "ignores later edits" in operator.get(object_page(ahead)).text
    assert "ignores later edits" not in operator.get(object_page(usual)).text


def test_advice_fits_a_wrong_key_and_names_the_engines_host(world):
    add_stay(world)
    world.engine.fail(status=401, times=None)
    world.refresh()
    assert f"[{urlsplit(world.engine.url).netloc}]; check engineApiKey" in reasons()
    assert "verify --repair" not in reasons()


def test_advice_fits_a_subscription_that_apaleo_forbids(world, settings):
    settings.PUBLIC_URL = "https://connector.example"
    world.apaleo.fail("/subscriptions", status=403, method="POST", times=None)
    subscriptions.confirm(world.connection())
    assert "check the client's permissions" in reasons()
    assert "CONNECTOR_PUBLIC_URL" not in reasons()


def test_activity_tells_a_failed_action_from_one_that_worked(world, operator):
    world.apaleo.fail("/subscriptions", times=None)
    press(operator, LAKEVIEW, action="remove", confirmed="yes")
    world.apaleo.heal()
    press(operator, LAKEVIEW, action="remove", confirmed="yes")
    worked, failed = re.findall(r'field-what">(.*?)</td>', operator.get(ACTIVITY).text)
    assert worked == "Removed the subscription"
    assert "Failed</span> Could not remove the subscription: Apaleo answered 503" in failed


@pytest.mark.parametrize("url", [DELIVERIES, REFUSED])
def test_a_rows_reason_keeps_the_hotel(world, viewer, url):
    world.connect("alpine")
    add_failing(2, "Apaleo is down")
    add_failing(1, "Apaleo is down", "alpine")
    page = viewer.get(f"{url}?connection=alpine").text
    link = unescape(re.search(r'class="reason" href="([^"]+)"', page)[1])
    assert [row.connection_id for row in listed(viewer, link)] == ["alpine"]


def test_each_bulk_action_names_its_count_first(operator):
    add_failing(3, "Apaleo is down")
    form = {"_selected_action": 0, "select_across": "1", "reason": "known"}
    for action, question in [
        ("retry", "Retry"),
        ("dismiss", "Dismiss"),
        ("take_back", "Take back"),
    ]:
        before = Delivery.objects.pending().count()
        asked = press(operator, DELIVERIES, **form, action=action)
        assert f"{question} 3 reservations of lakeview?" in asked
        assert Delivery.objects.pending().count() == before
        assert " 3 reservations." in press(
            operator, DELIVERIES, **form, action=action, confirmed="yes"
        )


def test_an_action_that_is_sent_twice_is_said_to_be_done(operator):
    [one] = add_failing(1, "Apaleo is down")
    form = {"action": "dismiss", "confirmed": "yes", "reason": "known"}
    press(operator, f"{DELIVERIES}{one.pk}/change/", **form)
    assert "dismissed already" in press(operator, f"{DELIVERIES}{one.pk}/change/", **form)


def test_an_update_uses_up_no_message(operator):
    operator.post(LAKEVIEW, {"action": "refresh"})
    operator.get("/admin/", headers={"X-Page-Update": "1"})
    assert "You started" in operator.get("/admin/").text


def test_a_paused_connection_says_so_everywhere_until_it_is_resumed(world, operator):
    stay = add_stay(world)
    press(operator, LAKEVIEW, action="pause", confirmed="yes")
    assert "1 is paused" in operator.get("/admin/").text
    for url in (LAKEVIEW, object_page(stay), f"{RUNS}{Run.objects.get().pk}/change/"):
        assert "was paused by on-call" in operator.get(url).text
    assert "Resume it first" in press(operator, LAKEVIEW, action="reconcile")
    assert "was paused" not in press(operator, LAKEVIEW, action="resume")


def test_the_root_leads_to_the_console(world):
    assert world.web.get("/")["Location"] == "/admin/"
