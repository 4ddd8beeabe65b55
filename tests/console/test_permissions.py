import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from deliveries.models import Delivery
from guestgraph_apaleo.models import Action
from sync.models import Run
from sync.runs import lifecycle
from tests.console.conftest import (
    DELIVERIES,
    LAKEVIEW,
    LISTS,
    PASSWORD,
    REFUSED,
    RUNS,
    SPLITS,
    account,
    guest_page,
    logged_in,
    object_page,
    refuse_a_reservation,
    split_a_guest,
)
from tests.harness import leaks


@pytest.fixture
def site(world):
    """Every page, and a POST for every action."""
    held, owner = split_a_guest(world)
    stuck = refuse_a_reservation(world)
    run = lifecycle.start(world.connection(), Run.Kind.FULL, "a test")
    delivery = Delivery.objects.get()
    details = [
        LAKEVIEW,
        f"{RUNS}{run.id}/change/",
        f"{SPLITS}{held.pk}/change/",
        object_page(stuck),
    ]
    pages = ["/admin/", *LISTS, *details, f"{DELIVERIES}{delivery.pk}/change/"]
    pages += [guest_page(held.guest_id), f"/admin/search/?q={delivery.event_id}"]
    sure = {"confirmed": "yes", "reason": "a test", "name": "lakeview", "format": "csv"}
    posts = [
        *[(LAKEVIEW, {"action": a}) for a in ("resume", "pause", "export", "refill")],
        *[(LAKEVIEW, {"action": a}) for a in ("full_sync", "refresh", "remove", "restore")],
        (details[1], {"action": "cancel"}),
        (details[2], {"action": "decide", "guest_id": owner}),
        *[(details[3], {"action": action}) for action in ("compare", "fetch")],
        (DELIVERIES, {"action": "dismiss", "_selected_action": delivery.pk}),
        (REFUSED, {"action": "retry", "_selected_action": world.row(stuck).pk}),
    ]
    return pages, [(url, form | sure) for url, form in posts]


def test_a_viewer_sees_every_page_and_can_do_nothing(world, viewer, site):
    pages, posts = site
    for url in pages:
        page = viewer.get(url)
        assert page.status_code == 200, url
        assert 'name="action"' not in page.text
        assert leaks.found_in(page.text, leaks.private_values(world)) == []
    assert {viewer.post(url, form).status_code for url, form in posts} == {403}
    assert not Action.objects.exists()


def test_each_action_of_an_operator_is_recorded_with_their_name(operator, site, log):
    _, posts = site
    for url, form in reversed(posts):
        before = Action.objects.filter(user__username="on-call").count()
        answer = operator.post(url, form)
        assert answer.status_code in (200, 302)
        answer.getvalue()
        assert Action.objects.filter(user__username="on-call").count() == before + 1, form
    assert "lakeview: on-call dismissed 1 reservation" in log.text


def test_nobody_gets_in_without_a_login_and_a_group(world, site):
    pages, _ = site
    groupless = logged_in(account("newcomer", None))
    for url in pages:
        assert world.web.get(url)["Location"].startswith("/admin/login/")
        assert groupless.get(url).status_code == 403


@pytest.mark.slow
def test_a_connection_that_left_the_file_can_be_looked_at_but_not_acted_on(world, operator, site):
    pages, posts = site
    world.connect("alpine")
    world.disconnect("lakeview")
    assert {operator.get(url).status_code for url in pages} == {200}
    assert "is not in the connections file" in operator.get(LAKEVIEW).text
    assert 'name="action"' not in operator.get(LAKEVIEW).text
    assert "action-select" not in operator.get(DELIVERIES).text
    assert {operator.post(url, form).status_code for url, form in posts} == {302, 403}
    assert not Action.objects.exists()
    assert Delivery.objects.get().state == "PENDING"


def test_an_action_needs_the_csrf_token(world):
    client = Client(enforce_csrf_checks=True)
    client.force_login(account("on-call", "Operator"))
    answer = client.post(LAKEVIEW, {"action": "refresh"})
    assert (answer.status_code, Run.objects.count()) == (403, 0)
    assert "This form has expired" in answer.text


def test_not_even_a_superuser_can_edit_a_row_or_schedule_a_task(world, site):
    root, pk = logged_in(User.objects.create_superuser("root")), Delivery.objects.get().pk
    edits = [f"{DELIVERIES}add/", f"{DELIVERIES}{pk}/delete/", "/admin/auth/group/"]
    edits += ["/admin/axes/accessattempt/"]
    for url in [*edits, "/admin/django_q/", "/admin/django_q/schedule/add/"]:
        assert root.get(url).status_code == 404
    for form in ({"state": "PROCESSED", "_save": "Save"}, {"action": "delete_selected"}):
        assert root.post(f"{DELIVERIES}{pk}/change/", form).status_code == 400
    assert Delivery.objects.get().state == "PENDING"


def test_a_user_added_in_the_console_needs_a_strong_password_and_can_then_look(world, operator):
    root = logged_in(User.objects.create_superuser("root"))

    def add(client, password):
        form = {"username": "night-shift", "password1": password, "password2": password}
        groups = Group.objects.get(name="Viewer").pk
        return client.post("/admin/auth/user/add/", form | {"groups": groups})

    assert add(operator, PASSWORD).status_code == 403
    assert "too short" in add(root, "password").text
    assert "pbkdf2" not in root.get(add(root, PASSWORD)["Location"]).text
    assert logged_in(User.objects.get(username="night-shift")).get("/admin/").status_code == 200
