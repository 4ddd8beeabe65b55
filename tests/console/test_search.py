import pytest

from connections.pause import pause
from guestgraph_apaleo.admin.search import lookup
from sync.models import ApaleoObject
from tests.console.conftest import (
    DELIVERIES,
    LEFT,
    REFUSED,
    SEARCH,
    add_stay,
    guest_page,
    listed,
    object_page,
    press,
    primary,
    refuse_a_reservation,
)

pytestmark = pytest.mark.both_databases


def search(client, text, **more):
    return client.get("/admin/search/", {"q": text, **more})


@pytest.mark.parametrize("object_type", ["reservation", "booking"])
def test_an_id_that_was_never_seen_is_asked_of_apaleo_and_stores_nothing(
    world, viewer, object_type
):
    world.connect("alpine")
    stay = world.account.add_reservation()
    wanted = stay if object_type == "reservation" else stay.partition("-")[0]
    found = search(viewer, f" {wanted.lower()} ")
    assert found["Location"] == object_page(wanted, object_type)
    assert "has never read it" in viewer.get(found["Location"]).text
    assert not ApaleoObject.objects.exists()


def test_a_wrong_guess_leaves_no_row_and_an_old_one_captures_no_search(world, operator):
    world.connect("alpine")
    stay = world.account.add_reservation()
    assert "no such booking" in press(operator, object_page(stay, "booking"), action="fetch")
    assert not ApaleoObject.objects.exists()
    guess = {"connection_id": "alpine", "object_type": "booking", "object_id": stay}
    ApaleoObject.objects.create(**guess, state="GONE")
    assert search(operator, stay)["Location"] == object_page(stay)


def test_nothing_is_said_not_to_exist_unless_every_hotel_answered(world, viewer):
    assert "Nothing has this id" in search(viewer, "NONE-1").text
    world.apaleo.fail("/booking/", status=404, times=None)
    page = search(viewer, "NONE-1").text
    assert "Not found so far" in page
    assert "Apaleo answered 404" in page


def test_a_paused_hotel_is_not_asked(world, viewer):
    pause("lakeview", "a test")
    assert "The connection is paused" in search(viewer, "NONE-1").text
    assert world.apaleo.requests == []


def test_a_search_of_many_hotels_goes_on_where_it_stopped(world, viewer, monkeypatch):
    stay = world.connect("seaside").account.add_reservation()
    with monkeypatch.context() as hurried:
        hurried.setattr(lookup, "PATIENCE", 0)
        assert "from=lakeview" in search(viewer, stay).text
    assert "/seaside/" in search(viewer, stay, **{"from": "seaside"})["Location"]


def test_every_search_field_ignores_case_and_stray_spaces(world, viewer):
    deleted = add_stay(world)
    [held] = world.held(deleted).values()
    world.account.delete_reservation(deleted)
    world.full_sync()
    stuck = refuse_a_reservation(world)
    [delivery] = listed(viewer, DELIVERIES)
    for url, wanted in [
        (DELIVERIES, stuck),
        (DELIVERIES, delivery.event_id),
        (REFUSED, stuck),
        (LEFT, deleted),
        (LEFT, held.guest_id),
    ]:
        assert len(listed(viewer, f"{url}?q=+{wanted.swapcase()}+")) == 1, (url, wanted)
    assert search(viewer, f" {stuck.lower()} ")["Location"] == object_page(stuck)
    assert search(viewer, f" {held.guest_id.upper()} ")["Location"] == guest_page(held.guest_id)
    assert len(viewer.get("/admin/?name=+LAKEVIEW+").context["cards"]) == 1


@pytest.mark.parametrize("known", [True, False], ids=["to the connector", "to the engine alone"])
def test_a_guest_id_that_was_merged_away_leads_to_its_survivor(world, viewer, known):
    stays = [add_stay(world) for _ in range(2)]
    survivor, absorbed = (world.held(stay)["PRIMARY_GUEST", None].guest_id for stay in stays)
    if not known:
        world.edit(stays[1], primaryGuest=world.account.person())
        world.full_sync()
    world.tenant.merge(survivor, absorbed)
    world.refresh()
    page = viewer.get(SEARCH, {"q": absorbed}, follow=True).text
    assert guest_page(survivor) in page.partition("was merged into")[2]


def test_the_surviving_id_finds_all_stays_before_any_refresh(world, viewer):
    stays = [add_stay(world) for _ in range(2)]
    survivor, absorbed = (primary(world, stay).guest_id for stay in stays)
    world.tenant.merge(survivor, absorbed)
    page = press(viewer, SEARCH, q=survivor)
    assert [stay for stay in stays if stay in page] == stays


def test_a_guest_of_two_connections_has_a_page_in_each(world, viewer):
    world.full_sync()
    world.connect("alpine", tenant=world.tenant)
    world.api("POST", "/connections/alpine/resume?shareTenant=true")
    guest = world.account.person()
    stay = add_stay(world, primaryGuest=guest)
    add_stay(world, "alpine", primaryGuest=guest)
    guest_id = primary(world, stay).guest_id
    page = search(viewer, guest_id).text
    assert guest_page(guest_id) in page
    assert guest_page(guest_id, "alpine") in page


def test_a_lists_field_keeps_its_filters_and_leads_nowhere_else(viewer):
    filtered = f"{DELIVERIES}?state=PENDING"
    assert f'name="list" value="{filtered}"' in viewer.get(f"{filtered}&q=old&p=2").text
    answer = viewer.post(SEARCH, {"q": "QWERTZUI-1", "list": filtered})
    assert answer["Location"] == f"{filtered}&q=QWERTZUI-1"
    answer = viewer.post(SEARCH, {"q": "QWERTZUI-1", "list": "//elsewhere.example/admin/"})
    assert answer["Location"] == f"{SEARCH}?q=QWERTZUI-1"
