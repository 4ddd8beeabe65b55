"""A user who is limited to alpine meets nothing of lakeview, at any address of the console."""

import pytest
from django.contrib import admin
from django.urls import URLResolver, resolve
from django.utils import timezone

from connections import activity
from connections.models import Instance
from deliveries.models import Delivery
from guestgraph_apaleo.models import Action, ConnectionLimit
from sync.models import ApaleoObject, HeldGuestId, Run
from tests.console.conftest import (
    DELIVERIES,
    LAKEVIEW,
    LISTS,
    REFUSED,
    SEARCH,
    account,
    add_failing,
    add_stay,
    guest_page,
    logged_in,
    named,
    press,
    primary,
    refuse_a_reservation,
    split_a_guest,
)
from tests.console.test_lists import fill


@pytest.fixture
def porter(world):
    world.connect("alpine")
    user = account("porter", "Operator")
    ConnectionLimit.objects.create(user=user).connections.add("alpine")
    return logged_in(user)


@pytest.fixture
def theirs(world, porter):
    """The ids of lakeview's rows. It has some of every kind."""
    held, owner = split_a_guest(world)
    stuck = refuse_a_reservation(world)
    fill("lakeview", 2, "only-theirs")
    activity.record("lakeview", "someone else", "did only-theirs")
    activity.record(activity.EVERY_CONNECTION, "someone else", "reloaded only-theirs")
    now = timezone.now()
    Instance.objects.create(id="1", seen_at=now, read_at=now, refusal="lakeview is wrong")
    delivery = Delivery.objects.get(object_id=stuck)
    return {
        "stay": stuck,
        "unread": world.account.add_reservation(),
        "guest": held.guest_id,
        "unheld": owner,
        "event": delivery.event_id,
        "delivery": delivery.pk,
        "held": held.pk,
        "run": Run.objects.first().pk,
    }


def addresses(ids):
    """For each URL's name, the ways to ask it for something of lakeview."""
    hotel, user = LAKEVIEW.removesuffix("change/"), account("colleague", "Viewer").pk
    texts = [ids[name] for name in ("stay", "unread", "guest", "unheld", "event")]
    queries = ["", "?connection=lakeview", "?connection=lake", "?reason=only-theirs"]
    queries += ["?name=lake", "?connection__name=lakeview", *(f"?q={text}" for text in texts)]
    lists = {"_".join([*url.split("/")[2:4], "changelist"]): url for url in LISTS}
    guest_pages = [guest_page(ids["guest"], name) for name in ("lakeview", "alpine")]
    return {
        **{name: [url + query for query in queries] for name, url in lists.items()},
        "index": ["/admin/", "/admin/?name=lake", "/admin/?state=WARNING&p=2"],
        "search": [f"/admin/search/?q={text}&from=lakeview" for text in texts]
        + [f"/admin/search/?q={text}" for text in texts],
        "search_result": ["/admin/search/0/"],
        "connections_connection_guest": guest_pages,
        "connections_connection_guest_records": [f"{url}records.csv" for url in guest_pages],
        "confirm": ["/admin/confirm/0/"],
        "app_list": ["/admin/sync/", "/admin/connections/"],
        "connections_connection_change": [LAKEVIEW],
        "connections_connection_history": [f"{hotel}history/"],
        "deliveries_delivery_change": [f"{DELIVERIES}{ids['delivery']}/change/"],
        "sync_apaleoobject_change": [f"{REFUSED}lakeview/reservation/{ids['stay']}/change/"],
        "sync_heldguestid_change": [f"/admin/sync/heldguestid/{ids['held']}/change/"],
        "sync_run_change": [f"/admin/sync/run/{ids['run']}/change/"],
        "auth_user_changelist": ["/admin/auth/user/"],
        "auth_user_add": ["/admin/auth/user/add/"],
        "auth_user_password_change": [f"/admin/auth/user/{user}/password/"],
        "auth_user_change": [f"/admin/auth/user/{user}/change/"],
        "auth_user_delete": [f"/admin/auth/user/{user}/delete/"],
        "auth_user_history": [f"/admin/auth/user/{user}/history/"],
        "<path:object_id>/": [f"/admin/auth/user/{user}/"],
        "jsi18n": ["/admin/jsi18n/"],
        "password_change": ["/admin/password_change/"],
        "password_change_done": ["/admin/password_change/done/"],
        "login": ["/admin/login/"],
        "logout": ["/admin/logout/"],
    }


def names_of(patterns):
    for one in patterns:
        if isinstance(one, URLResolver):
            yield from names_of(one.url_patterns)
        else:
            yield one.name or str(one.pattern)


def actions_at(url):
    model_admin = getattr(resolve(url.partition("?")[0]).func, "model_admin", None)
    own = [*getattr(model_admin, "buttons", ()), *(getattr(model_admin, "actions", None) or ())]
    return own or ["test_alert", "reload"]


def test_no_address_shows_or_changes_another_connection(world, porter, theirs):
    walk = addresses(theirs)
    assert set(walk) == set(names_of(admin.site.get_urls())), "Give each new URL its addresses."
    marks = {"lakeview", "Lakeview", "only-theirs", "refused it"}
    marks |= {str(theirs[name]) for name in ("stay", "unread", "guest", "unheld", "event", "run")}
    form = {"confirmed": "yes", "reason": "a test", "name": "lakeview", "format": "csv"}
    form |= {"select_across": "1", "_selected_action": [theirs["delivery"], 0]}
    tables = [model.objects.all() for model in (ApaleoObject, Delivery, HeldGuestId, Run)]
    tables.append(Action.objects.exclude(object_id="alpine"))
    before = [list(table.order_by("pk").values()) for table in tables]
    asked = len(world.apaleo.requests)

    for urls in walk.values():
        for url in urls:
            answers = [porter.get(url, follow=True)]
            for action in actions_at(url) if url == urls[0] else ():
                answers.append(porter.post(url, form | {"action": action}, follow=True))
            for answer in answers:
                assert answer.status_code < 500, url
                # A page may repeat what was typed.
                assert [one for one in marks if one in answer.text and one not in url] == [], url
                shown = answer.context and answer.context.get("cl")
                assert not (shown and shown.result_list), url
                if answer.context and answer.context.get("wanted"):
                    assert "<table" not in answer.text, url
                if url.startswith((LAKEVIEW.removesuffix("change/"), f"{REFUSED}lakeview/")):
                    assert answer.status_code == 404, url

    assert [list(table.order_by("pk").values()) for table in tables] == before
    assert not world.connection().paused_at
    assert 200 not in {
        r.status for r in world.apaleo.requests[asked:] if theirs["unread"] in r.path
    }


def test_the_counts_are_of_their_own_connections(porter, theirs):
    add_failing(1, "Their own trouble", "alpine")
    shown = porter.get("/admin/").context
    assert [shown[name] for name in ("total", "pending", "refused", "splits")] == [1, 1, 1, 0]


def test_they_act_on_their_own_and_not_on_the_fleet(porter):
    assert 'value="reload"' not in porter.get("/admin/").text
    assert porter.post("/admin/", {"action": "reload"}).status_code == 403
    porter.post(LAKEVIEW.replace("lakeview", "alpine"), {"action": "refresh"})
    assert "Asked for a refresh" in porter.get(LISTS[-1]).text


@pytest.fixture
def one_tenant(world, porter):
    world.full_sync()
    world.connect("alpine", world.hotels["alpine"].account, world.tenant)
    world.api("POST", "/connections/alpine/resume?shareTenant=true")


def test_a_shared_tenant_shows_them_none_of_the_neighbours_records(
    world, porter, viewer, one_tenant
):
    guest = named("Anna Keller", email="anna@keller.example")
    own = add_stay(world, "alpine", primaryGuest=guest)
    neighbours = add_stay(world, primaryGuest=guest, additionalGuests=[guest | named("Ben Keller")])
    # As after a delivery about a property that is not alpine's.
    ApaleoObject.objects.create(
        connection_id="alpine", object_type="reservation", object_id=neighbours, state="ELSEWHERE"
    )
    url = guest_page(primary(world, own, "alpine").guest_id, "alpine")
    hidden = [neighbours, "lakeview"]
    hidden += [held.source_record_id for held in world.held(neighbours).values()]

    for address in (url, f"{url}records.csv"):
        text = porter.get(address).text
        assert own in text
        assert [mark for mark in hidden if mark in text] == []
        text = viewer.get(address).text
        assert [mark for mark in hidden if mark in text] == hidden
    assert "They need their own erasure there" in porter.get(url).text
    assert porter.post(SEARCH, {"q": guest["email"]})["Location"] == url


def test_search_does_not_tell_them_of_a_neighbours_guest(world, porter, one_tenant):
    stay = add_stay(world, primaryGuest=named("Anna Keller", email="anna@keller.example"))
    guest_id = primary(world, stay).guest_id
    page = press(porter, SEARCH, q="anna@keller.example")
    assert "No guest has this email" in page
    assert guest_id not in page
    assert "Nothing has this id" in press(porter, SEARCH, q=guest_id)

    page = porter.get(guest_page(guest_id, "alpine")).text
    assert "No record of this guest" in page
    assert "Another connection" not in page
    assert "Erase the guest" not in page
