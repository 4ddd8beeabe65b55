import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from guestgraph_apaleo.models import ConnectionLimit
from guestgraph_apaleo.tasks import purge
from tests.console.conftest import LAKEVIEW, PASSWORD, account, listed, logged_in
from tests.console.test_logins import guess, log_in

USERS = "/admin/auth/user/"


@pytest.fixture
def root(world, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    return logged_in(User.objects.create_superuser("root"))


def save(client, name, **fields):
    """As the form does: a box that is not named is not ticked."""
    user = User.objects.get(username=name)
    groups = list(user.groups.values_list("pk", flat=True))
    return client.post(f"{USERS}{user.pk}/change/", {"username": name, "groups": groups} | fields)


def test_a_user_with_no_group_can_log_out(world):
    client = logged_in(account("newcomer", None))
    assert 'action="/admin/logout/"' in client.get("/admin/").text
    client.post("/admin/logout/")
    assert client.get("/admin/")["Location"].startswith("/admin/login/")


@pytest.mark.parametrize("kept", ["is_active", "is_superuser"])
def test_the_last_superuser_keeps_their_rights(root, kept):
    assert "This is the last superuser" in save(root, "root", **{kept: "on"}).text
    User.objects.create_superuser("heir")
    assert save(root, "root", **{kept: "on"}).status_code == 302


def test_reactivating_a_user_revives_no_session(root):
    old = logged_in(account("on-call", "Operator"))
    save(root, "on-call")
    save(root, "on-call", is_active="on")
    assert old.get("/admin/")["Location"].startswith("/admin/login/")
    assert root.get("/admin/").status_code == 200


def test_a_locked_account_is_shown_and_unlocked(root):
    account("on-call", "Operator", PASSWORD)
    guess()
    assert "Locked" in root.get(USERS).text
    save(root, "on-call", is_active="on", unlock="on")
    assert "Locked" not in root.get(USERS).text
    assert log_in(Client()) == 302


def test_a_limit_is_set_with_the_account_and_lifted_later(world, root):
    world.connect("alpine")
    form = {"username": "porter", "password1": PASSWORD, "password2": PASSWORD}
    form |= {"groups": Group.objects.get(name="Viewer").pk, "connections": "alpine"}
    assert root.post(f"{USERS}add/", form).status_code == 302
    porter = logged_in(User.objects.get(username="porter"))
    assert porter.get(LAKEVIEW).status_code == 404
    promoted = save(root, "porter", is_active="on", is_superuser="on", limited="on")
    assert "cannot have one" in promoted.text
    save(root, "porter", is_active="on", connections="alpine")
    assert porter.get(LAKEVIEW).status_code == 200


def test_a_user_whose_last_connection_is_purged_sees_none(world):
    world.connect("alpine")
    user = account("porter", "Viewer")
    ConnectionLimit.objects.create(user=user).connections.add("alpine")
    world.disconnect("alpine")
    purge(world.connection("alpine"))
    assert "lakeview" not in logged_in(user).get("/admin/").text


def test_a_password_cannot_be_disabled(root):
    user = User.objects.get(username="root")
    url = f"{USERS}{user.pk}/password/"
    root.post(url, {"password1": PASSWORD, "password2": PASSWORD})

    assert "unset-password" not in root.get(url).text
    assert "required" in root.post(url, {"usable_password": "false", "unset-password": "1"}).text
    user.refresh_from_db()
    assert user.check_password(PASSWORD)


def test_a_new_password_lifts_a_lock_and_each_change_is_in_the_history(root):
    user = account("on-call", "Operator")
    guess()
    assert "Unlock" in Client().post("/admin/login/", {"username": "on-call", "password": "x"}).text
    root.post(f"{USERS}{user.pk}/password/", {"password1": PASSWORD, "password2": PASSWORD})
    assert log_in(Client()) == 302

    save(root, "on-call", groups=Group.objects.get(name="Viewer").pk, connections="lakeview")
    save(root, "root", is_active="on", is_superuser="on")
    history = root.get(f"{USERS}{user.pk}/history/")["Location"]
    assert [action.change_message for action in listed(root, history)] == [
        "Groups: Viewer. Connections: lakeview. Made inactive",
        "Set a new password",
    ]
