"""What cannot be taken back is asked about first."""

import re

from connections.models import Connection
from connections.pause import pause
from guestgraph_apaleo.models import ConnectionLimit
from guestgraph_apaleo.reload import reload
from guestgraph_apaleo.serving.instance import ThisInstance
from tests.console.conftest import ACTIVITY, LAKEVIEW, account, logged_in, press
from tests.harness import leaks
from tests.harness.site import Site


def limited_to_lakeview():
    user = account("porter", "Operator")
    ConnectionLimit.objects.create(user=user).connections.add("lakeview")
    return logged_in(user)


def edit_only_the_file(world):
    assert world.connection().config
    world.write_file = lambda: Site.write_file(world)


def answer_to(question):
    return {
        "action": "reload",
        "confirmed": "yes",
        "file": re.search(r'name="file" value="(\w+)"', question)[1],
    }


def test_reload_names_what_would_change_and_adds_paused(world, operator):
    world.connect("closed")
    world.connect("same")
    edit_only_the_file(world)
    world.connect("alpine")
    world.change("lakeview", tenantLabel="Another label")
    world.disconnect("closed")

    question = press(operator, "/admin/", action="reload")
    for line in ("Adds: alpine.", "Changes: lakeview.", "Removes: closed."):
        assert line in question
    assert re.search(r'name="add_paused"[^>]* checked', question)
    assert leaks.found_in(question, [*leaks.private_values(world), "Another label"]) == []

    press(operator, "/admin/", **answer_to(question))
    assert not Connection.objects.exclude(paused_at=None).exists()
    press(operator, "/admin/", **answer_to(question), add_paused="on")
    assert [row.name for row in Connection.objects.exclude(paused_at=None)] == ["alpine"]


def test_a_file_that_is_edited_after_the_question_is_not_reloaded(world, operator):
    edit_only_the_file(world)
    question = press(operator, "/admin/", action="reload")
    assert "removes no connection" in question

    world.connect("alpine")
    assert "edited after you were asked" in press(operator, "/admin/", **answer_to(question))
    assert "Nobody has done anything" in operator.get(ACTIVITY).text


def test_activity_says_why_a_reload_failed_but_not_to_a_limited_user(world, operator):
    edit_only_the_file(world)
    world.change("lakeview", tenantLabel="")
    reason = "tenantLabel is blank"

    assert reason in press(operator, "/admin/", action="reload")
    reload("on-call")
    instance = ThisInstance()
    instance.note_file()
    instance.reload_by_signal()

    history = LAKEVIEW.replace("/change/", "/history/")
    page = operator.get(history, follow=True).text
    assert (page.count(reason), page.count("No instance is running")) == (2, 1)
    assert "reload" not in limited_to_lakeview().get(history, follow=True).text


def test_a_first_sync_and_a_refill_name_who_has_the_same_key(world, operator):
    world.connect("alpine", tenant=world.tenant)
    pause("lakeview", "a test")
    porter = limited_to_lakeview()

    for action in ("resume", "refill"):
        question = press(operator, LAKEVIEW, action=action)
        assert "cannot be undone" in question
        assert "used by alpine" in question
        question = press(porter, LAKEVIEW, action=action)
        assert "used by another connection" in question
        assert "alpine" not in question
    assert world.connection().paused_at

    press(operator, LAKEVIEW, action="resume", confirmed="yes")
    assert not world.connection().paused_at


def test_dismissing_what_only_waits_for_the_engine_is_advised_against(world, operator):
    stay = world.account.add_reservation()
    world.deliver(stay)
    world.engine.down()
    world.drain()

    page = f"/admin/sync/apaleoobject/lakeview/reservation/{stay}/change/"
    asked = operator.post(page, {"action": "dismiss"}, follow=True)

    assert "has never failed" in asked.text
