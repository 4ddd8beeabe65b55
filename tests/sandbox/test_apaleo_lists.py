from datetime import datetime, timedelta

import pytest

from guestgraph_apaleo.sandbox import Apaleo

from .callers import ask_token, sign_in

RESERVATIONS = "/booking/v1/reservations"


def ids(api, **query):
    response = api.get(RESERVATIONS, params=query)
    assert response.status_code in (200, 204)
    return [stay["id"] for stay in response.json()["reservations"]] if response.content else []


def test_an_edit_between_pages_shifts_a_reservation_out_of_sight(api, account):
    first, second, third, fourth = (account.add_reservation(age=age) for age in (40, 30, 20, 10))
    assert ids(api, sort="updated:asc", pageSize=2) == [first, second]
    account.edit_reservation(first, comment="Late")
    assert ids(api, sort="updated:asc", pageSize=2, pageNumber=2) == [fourth, first]
    assert ids(api, sort="updated:asc", pageSize=2) == [second, third]
    assert api.get(RESERVATIONS, params={"pageNumber": 2}).status_code == 204


def test_ties_and_unknown_sorts_are_not_in_id_order(api, account):
    account.generate(30, same_second=True)
    assert ids(api, sort="id:asc") == sorted(account.reservations)
    assert sorted(account.reservations) != ids(api, sort="updated:asc") != []
    assert ids(api, sort="modified:asc") == ids(api)


@pytest.mark.parametrize("sort", ["updated:asc", "id:asc"])
def test_a_window_includes_its_start_and_excludes_its_end(api, account, sort):
    stays = [account.add_reservation(age=age) for age in (30, 20, 10)]
    window = {"from": account.reservations[stays[1]]["modified"]}
    window["to"] = account.reservations[stays[2]]["modified"]
    assert ids(api, dateFilter="Modification", sort=sort, **window) == [stays[1]]
    account.delete_reservation(stays[1])
    assert ids(api, dateFilter="Modification", sort=sort, **window) == []


@pytest.mark.parametrize("time", ["2026-01-01T00:00:00", "2026-01-01T00:00:00.5Z"])
def test_a_time_needs_a_zone_and_whole_seconds(api, time):
    response = api.get(RESERVATIONS, params={"dateFilter": "Modification", "from": time})
    assert response.status_code == 422
    assert time in response.json()["messages"][0]


def test_pages_are_limited_and_may_be_capped(apaleo, api, account):
    account.generate(9)
    assert api.get(RESERVATIONS, params={"pageSize": 201}).status_code == 422
    apaleo.page_cap = 4
    assert ids(api, sort="id:asc", pageSize=200, pageNumber=2) == sorted(account.reservations)[4:8]


def test_booking_ids_are_ignored_and_reservations_need_expanding(api, account):
    account.generate(10)
    page = api.get("/booking/v1/bookings", params={"bookingIds": min(account.bookings)}).json()
    assert page["count"] == 8
    assert not any("reservations" in booking for booking in page["bookings"])


def test_archived_properties_are_hidden_unless_asked_for(api, account):
    account.add_property("BRN", archived=True)
    assert api.get("/inventory/v1/properties").json()["count"] == 2
    assert api.get("/inventory/v1/properties?includeArchived=true").json()["count"] == 3


def test_a_history_has_distinct_old_seconds_in_both_offsets(apaleo, account):
    account.generate(200)
    account.generate(200)
    spelled = [d["modified"] for d in (account.reservations | account.bookings).values()]
    instants = set(map(datetime.fromisoformat, spelled))
    assert len(instants) == 720
    assert max(instants) < apaleo.clock.now() - timedelta(hours=2)
    assert {text[-6:] for text in spelled} == {"+01:00", "+02:00"}


def test_the_same_seed_gives_the_same_people(apaleo, account):
    account.generate(50)
    with Apaleo() as other:
        twin = other.add_account("LAKE", properties=["ZRH", "GVA"])
        twin.generate(50)
    assert twin.reservations.keys() == account.reservations.keys()
    assert other.person_values == apaleo.person_values > apaleo.card_values > set()


def test_refusals_have_a_tracking_id_and_no_body(apaleo, api, account):
    forbidden = sign_in(apaleo, account.add_client(forbidden=["reservations"])).get(RESERVATIONS)
    apaleo.clock.advance(3600)
    for response, status in ((forbidden, 403), (api.get(RESERVATIONS), 401)):
        assert (response.status_code, response.content) == (status, b"")
        assert response.headers["Apaleo-Tracking-Id"]
    assert ask_token(apaleo, "nobody", "wrong").json() == {"error": "invalid_client"}


def test_a_limited_client_sees_its_properties_and_no_people(apaleo, account):
    zurich, geneva = account.add_reservation("ZRH"), account.add_reservation("GVA")
    api = sign_in(apaleo, account.add_client(personal_data=False, properties=["ZRH"]))
    assert ids(api) == [zurich]
    assert api.get(f"{RESERVATIONS}/{zurich}").json()["primaryGuest"] == {}
    assert api.get(f"{RESERVATIONS}/{geneva}").status_code == 403


def test_a_property_is_in_test_until_it_is_set_live(api, account):
    account.add_property("BRN", status="Live")
    account.set_live("ZRH")
    listed = api.get("/inventory/v1/properties").json()["properties"]
    assert {p["id"]: p["status"] for p in listed} == {"ZRH": "Live", "GVA": "Test", "BRN": "Live"}
