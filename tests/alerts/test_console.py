from django.contrib.admin.models import LogEntry

from connections.activity import FAILED
from tests.console.conftest import account, logged_in, press


def test_the_overview_sends_a_test_alert_and_tells_how_each_channel_fared(world, hooks):
    hooks[1].status = 500

    page = press(logged_in(account("ada", "Operator")), "/admin/", action="test_alert")

    assert "Channel 1 (json) took the test alert" in page
    assert "Channel 2 (json) did not take" in page
    assert (len(hooks[0].taken), LogEntry.objects.get().action_flag) == (1, FAILED)


def test_without_a_channel_there_is_no_button(world):
    assert "test alert" not in logged_in(account("ada", "Operator")).get("/admin/").text
