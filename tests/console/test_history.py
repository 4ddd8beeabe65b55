from importlib import import_module

from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType

from guestgraph_apaleo.models import Action
from tests.console.conftest import ACTIVITY, LAKEVIEW, account, logged_in

HISTORY = LAKEVIEW.replace("/change/", "/history/")


def add_action(message, on="lakeview", **fields):
    """Without a content type, as earlier releases stored it."""
    user = User.objects.get(username="on-call")
    on = {"object_id": on, "object_repr": on}
    Action.objects.create(user=user, action_flag=2, change_message=message, **on, **fields)


def test_activity_is_filtered_by_connection_however_it_was_stored(world, operator):
    add_action("An old one")
    add_action("Of another hotel", "alpine")
    add_action("On a user", content_type=ContentType.objects.get_for_model(User))
    operator.post(LAKEVIEW, {"action": "refresh"})
    listed = operator.get(f"{ACTIVITY}?connection=lakeview").context["cl"].result_list
    assert [one.change_message for one in listed] == ["Asked for a refresh", "An old one"]
    assert operator.get(ACTIVITY).text.count("user lakeview") == 1


def test_a_connections_history_has_what_was_done_before_and_after_the_upgrade(operator, viewer):
    add_action("An old one")
    import_module("guestgraph_apaleo.migrations.0003_history").name_the_model(apps, None)
    operator.post(LAKEVIEW, {"action": "refresh"})
    page = viewer.get(HISTORY, follow=True).text
    assert page.index("An old one") > page.index("Asked for a refresh")
    assert logged_in(account("newcomer", None)).get(HISTORY).status_code == 403
