"""Channels that work, refuse or hang, and the URLs that name them."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from guestgraph_apaleo.models import Action, QueuedAlert
from guestgraph_apaleo.monitoring import channels
from guestgraph_apaleo.serving.watcher import Watcher
from tests.harness.processes import eventually
from tests.sandbox.contracts import check_openapi_answer

BOTH = ["lakeview is FAILING", "lakeview has recovered"]


def fail_and_recover(watch):
    watch.fail("lakeview")
    watch.during(120)
    watch.mend("lakeview")
    watch.during(30)


def test_a_broken_channel_gets_its_messages_later_and_in_order(watch, hooks, log):
    broken, sound = hooks
    broken.status = 500
    fail_and_recover(watch)
    assert (broken.titles, sound.titles) == ([], BOTH)
    assert "alert channel 1 (json) did not take" in log.text

    broken.status = 200
    watch.during(120)

    assert (broken.titles, sound.titles) == (BOTH, BOTH)


def test_a_corrected_url_gets_what_waited(watch, hooks, settings):
    hooks[0].status = 404
    settings.ALERT_URLS = hooks[0].url
    fail_and_recover(watch)

    settings.ALERT_URLS = hooks[1].url
    watch.during(120)

    assert hooks[1].titles == BOTH


def test_a_broken_channel_is_left_in_peace_between_tries_and_given_up(world, watch, hook, log):
    world.clock.stop()
    hook.status = 500
    watch.fail("lakeview")
    watch.during(120)
    watch.look()
    assert hook.calls == 1

    watch.unwatched(86400)
    watch.look()

    assert not QueuedAlert.objects.exists()
    assert "so it is dropped" in log.text


def test_a_clock_that_ran_fast_does_not_put_a_message_off(watch, hook):
    hook.status = 500
    fail_and_recover(watch)
    hook.status = 200

    watch.unwatched(-365 * 86400)
    watch.look()

    assert hook.titles == BOTH


def test_a_hanging_channel_holds_up_neither_the_other_nor_the_watcher(watch, hooks, monkeypatch):
    monkeypatch.setattr(channels, "ANSWER_WITHIN", 600)
    hanging, sound = hooks
    hanging.answering.clear()
    watcher = Watcher()

    for number, change in enumerate([watch.fail, watch.mend], 1):
        change("lakeview")
        for _ in range(3):
            watch.beat()
            watcher.once()
            watch.unwatched(60)
        eventually(lambda number=number: watcher.once() or len(sound.taken) == number)
    assert (hanging.calls, hanging.titles, sound.titles) == (1, [], BOTH)

    hanging.answering.set()
    for sender in watcher.senders.values():
        sender.join()
    assert hanging.titles == BOTH


@pytest.mark.parametrize("between", [" ", ",", ", ", " , ", ";", "\n", "\r\n\r\n"])
def test_urls_may_be_listed_in_any_usual_way(settings, between):
    urls = ["mailto://127.0.0.1:1?from=a@example.org&to=b@example.org,c@example.org"]
    urls.append("json://127.0.0.1:1/hook")
    settings.ALERT_URLS = between.join(urls) + between

    assert [channel.url for channel in channels.configured()] == urls


@pytest.mark.parametrize(
    "bad",
    ["s3cr3t", "s3cr3t://host", "slack://s3cr3t", "https://127.0.0.1/s3cr3t", "json://[s3cr3t"],
)
def test_a_bad_url_is_refused_by_its_position(settings, log, capfd, bad):
    settings.ALERT_URLS = f"json://127.0.0.1:1 {bad} json://127.0.0.1:1"

    with pytest.raises(ImproperlyConfigured, match=r"at position 2\.$") as refusal:
        channels.configured()

    assert "s3cr3t" not in str(refusal.value)
    assert (log.text, capfd.readouterr().err) == ("", "")


def test_a_test_alert_tells_of_each_channel_and_is_listed(world, hooks):
    hooks[1].status = 403

    answer = world.api("POST", "/alerts/test")

    assert answer.json() == {
        "worked": False,
        "channels": [
            {"position": 1, "scheme": "json", "worked": True, "failure": None},
            {
                "position": 2,
                "scheme": "json",
                "worked": False,
                "failure": "the server answered with HTTP status 403",
            },
        ],
    }
    document = world.web.get("/api-docs").json()
    check_openapi_answer(document, "POST", "/alerts/test", 200, answer.content)
    assert hooks[0].titles == ["test alert"]
    [action] = Action.objects.all()
    assert action.user.username == "the ops API"
    assert action.change_message == "Sent a test alert, which 1 of 2 channels took"


def test_a_test_alert_does_not_wait_for_a_hanging_channel(hooks, monkeypatch):
    monkeypatch.setattr(channels, "ANSWER_WITHIN", 600)
    monkeypatch.setattr(channels, "TEST_WITHIN", 1)
    hooks[0].answering.clear()

    assert channels.send_test("a test")[0] == (1, "json", "the server did not answer in time")
    eventually(lambda: hooks[1].taken)


def test_a_test_alert_needs_the_token(world, hook):
    assert world.web.post("/alerts/test").status_code == 401
    assert hook.calls == 0


def test_without_a_channel_the_test_has_not_worked(world):
    assert world.api("POST", "/alerts/test").json() == {"worked": False, "channels": []}
