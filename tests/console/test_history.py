from importlib import import_module

from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType

from guestgraph_apaleo.models import Action
from sync.models import Run
from sync.tenant.refill import refill
from tests.console.conftest import (
    ACTIVITY,
    LAKEVIEW,
    RUNS,
    account,
    listed,
    logged_in,
    refuse_a_reservation,
    rows,
)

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
    actions = listed(operator, f"{ACTIVITY}?connection=lakeview")
    assert [action.change_message for action in actions] == ["Asked for a refresh", "An old one"]
    assert operator.get(ACTIVITY).text.count("user lakeview") == 1


def test_a_connections_history_has_what_was_done_before_and_after_the_upgrade(operator, viewer):
    add_action("An old one")
    import_module("guestgraph_apaleo.migrations.0003_history").name_the_model(apps, None)
    operator.post(LAKEVIEW, {"action": "refresh"})
    page = viewer.get(HISTORY, follow=True).text
    assert page.index("An old one") > page.index("Asked for a refresh")
    assert logged_in(account("newcomer", None)).get(HISTORY).status_code == 403


def test_activity_says_what_became_of_each_run_and_links_to_it(world, operator):
    operator.post(LAKEVIEW, {"action": "refresh"})
    world.see_through(Run.objects.get())
    world.api("POST", "/connections/lakeview/sync/full")
    refill(world.connection(), "on-call")

    page = operator.get(ACTIVITY).text
    assert [row[-1] for row in rows(page)] == ["Waiting Open", "Cancelled Open", "Succeeded Open"]
    for run in Run.objects.all():
        assert f"{RUNS}{run.pk}/change/" in page

    Run.objects.all().delete()
    assert operator.get(ACTIVITY).text.count("No longer kept") == 3


def test_a_run_that_left_only_retries_is_not_shown_as_failed(world, viewer):
    refuse_a_reservation(world)
    world.later(10)
    partial = world.full_sync()
    world.change("lakeview", apaleoPropertyIds=["ZRH", "ZZZ"])
    world.later(60)
    failed = world.full_sync()

    page = viewer.get(f"{RUNS}{partial.pk}/change/").text
    assert partial.outcome == "FAILED"
    assert 'badge warn">Done, some to retry' in page
    assert 'notice bad">' not in page
    assert listed(viewer, f"{RUNS}?state=done, some to retry") == [partial]
    assert listed(viewer, f"{RUNS}?state=failed") == [failed]
