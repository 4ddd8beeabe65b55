"""When a message goes out, and what it says."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django import db
from django.utils import timezone

from connections.pause import pause, resume
from guestgraph_apaleo.models import Trouble
from guestgraph_apaleo.monitoring import messages

pytestmark = pytest.mark.both_databases

FAILING, RECOVERED = "lakeview is FAILING", "lakeview has recovered"


@pytest.fixture
def told(watch, hook):
    watch.fail("lakeview")
    watch.during(120)
    assert hook.titles == [FAILING]


def test_two_minutes_of_failing_bring_one_message_with_the_reason_and_a_link(watch, hooks):
    watch.fail("lakeview", reason="HealthcheckFailed")
    watch.during(60)
    assert hooks[0].taken == []

    watch.during(240)

    for hook in hooks:
        [message] = hook.taken
        assert (hook.titles, message["type"]) == ([FAILING], "failure")
        assert "lakeview: There is no subscription (HealthcheckFailed)." in message["message"]
        link = message["message"].splitlines()[-1]
        assert link == "https://connector.example/admin/connections/connection/lakeview/change/"


def test_a_recovery_brings_one_message_and_the_next_failure_is_new(watch, hook, told):
    watch.mend("lakeview")
    watch.during(90)
    assert hook.titles == [FAILING, RECOVERED]

    watch.fail("lakeview")
    watch.during(120)

    assert hook.titles == [FAILING, RECOVERED, FAILING]


def test_a_short_failure_is_not_told(watch, hook):
    watch.fail("lakeview")
    watch.during(60)
    watch.mend("lakeview")
    watch.during(120)

    assert (hook.taken, Trouble.objects.count()) == ([], 0)


def test_a_moment_of_health_is_no_recovery(watch, hook, told):
    watch.mend("lakeview")
    watch.look()
    watch.fail("lakeview")
    watch.during(150)

    assert hook.titles == [FAILING]


def test_time_without_a_watcher_does_not_count_as_failing(watch, hook):
    watch.fail("lakeview")
    watch.look()
    watch.unwatched(3600)
    watch.look()
    assert hook.taken == []

    watch.during(120)

    assert hook.titles == [FAILING]


def test_a_long_stop_repeats_nothing_and_the_recovery_is_still_told(watch, hook, told):
    watch.unwatched(3600)
    watch.during(150)
    watch.mend("lakeview")
    watch.unwatched(3600)
    watch.during(30)

    assert hook.titles == [FAILING, RECOVERED]


def test_hotels_that_fail_and_recover_within_moments_share_a_message(world, watch, hook):
    names = ["lakeview", world.connect("alpine").name, world.connect("harbour").name]

    for change in (watch.fail, watch.mend):
        for name in names:
            change(name)
            watch.during(10)
        watch.during(150)

    assert hook.titles == ["3 connections are FAILING", "3 connections have recovered"]
    for message in hook.taken:
        assert "alpine, harbour, lakeview" in message["message"]
        assert message["message"].endswith("https://connector.example/admin/")


def test_a_later_failure_does_not_put_off_the_first(world, watch, hook):
    world.connect("alpine")
    watch.fail("lakeview")
    watch.during(90)
    watch.fail("alpine")
    watch.during(30)
    assert hook.titles == [FAILING]

    watch.during(90)

    assert hook.titles == [FAILING, "alpine is FAILING"]


def test_a_paused_connection_is_not_told(watch, hook):
    watch.fail("lakeview")
    watch.during(60)
    pause("lakeview", "a test")
    watch.during(120)

    assert hook.taken == []


def test_a_pause_is_no_recovery(world, watch, hook, told):
    pause("lakeview", "a test")
    watch.mend("lakeview")
    watch.during(90)
    assert hook.titles == [FAILING]

    resume(world.connection(), "a test")
    watch.during(30)

    assert hook.titles == [FAILING, RECOVERED]


def test_leaving_the_file_is_no_recovery(world, watch, hook, told):
    world.disconnect("lakeview")
    watch.during(60)
    watch.unwatched(600)
    watch.look()

    assert (hook.titles, Trouble.objects.count()) == ([FAILING], 0)


def test_an_instance_with_an_older_file_does_not_keep_the_message_back(world, watch, hook):
    alpine = world.connect("alpine")
    watch.fail("alpine")
    for _ in range(3):
        world.disconnect("alpine")
        watch.look()
        world.hotels["alpine"] = alpine
        world.write_file()
        watch.look()
        watch.unwatched(60)

    assert hook.titles == ["alpine is FAILING"]


def test_instances_that_look_at_once_send_it_once(watch, hooks):
    watch.beat()
    together = Barrier(4)

    def instance(_):
        together.wait()
        watch.look()
        db.connection.close()

    for change in (watch.fail, watch.mend):
        change("lakeview")
        for _ in range(3):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(instance, range(4)))
            watch.unwatched(60)

    assert [hook.titles for hook in hooks] == [[FAILING, RECOVERED]] * 2


@pytest.mark.parametrize("name", ["hotel-{}", "{}" + "x" * 195])
def test_a_message_about_a_thousand_hotels_fits_a_chat(settings, name):
    settings.PUBLIC_URL = "https://connector.example"
    reasons = {name.format(n): [f"Cause {n % 50}. " * 200] for n in range(1000)}

    for message in (
        messages.failing(reasons, timezone.now()),
        messages.recovered(reasons, timezone.now()),
    ):
        assert len(message.title + message.body) < 2000
        assert "1,000 connections" in message.title
        assert " more" in message.body
        assert message.body.endswith("https://connector.example/admin/")


@pytest.mark.parametrize(
    ("reads", "markup"), [("html", "<b>"), ("markdown", "[here](there)"), ("text", "@everyone")]
)
def test_outside_text_stays_text(world, watch, hook, settings, reads, markup):
    settings.ALERT_URLS = f"{hook.url}?format={reads}"
    world.connect("<b>*alpine*")
    watch.fail("<b>*alpine*", reason="<b>bold</b> [here](there) @everyone\nForged line")

    watch.during(120)

    assert hook.titles == ["1 connection is FAILING"]
    body = hook.taken[0]["message"]
    assert "Forged" in body
    assert markup not in body
    assert "\nForged" not in body
