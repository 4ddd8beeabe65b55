"""A guest's page says who the guest is, and where they have stayed."""

import pytest

from guestgraph_apaleo.models import ConnectionLimit
from tests.console.conftest import ACTIVITY, SEARCH, account, guest_page, logged_in, press, rows
from tests.guests.erasing import command
from tests.harness import crm, leaks
from tests.people.entries import EMAIL, alone, arrive, change, guest_of, person

GISELA = person("Gisela|Quandt")
DATES = {"arrival": "2027-03-01T15:00:00+01:00", "departure": "2027-03-04T10:00:00+01:00"}


@pytest.fixture(autouse=True)
def ready(world):
    world.full_sync()


def test_only_who_may_erase_sees_the_name_and_nothing_keeps_it(world, operator, viewer, log):
    arrive(world, person("Hans|Quandt"))
    page = guest_page(guest_of(world, arrive(world, GISELA)))

    answer = operator.get(page)

    assert "Erase <bdi>Gisela Quandt</bdi>?" in answer.text
    assert "no-store" in answer["Cache-Control"]
    press(operator, page, name="lakeview")
    elsewhere = [
        viewer.get(page).text,
        operator.get(ACTIVITY).text,
        log.text,
        leaks.database_text(),
    ]
    elsewhere += [answer.text.partition("</title>")[0], str(operator.session.items())]
    assert leaks.found_in("\n".join(elsewhere), {"Gisela", "Quandt"}) == []


def test_a_name_stays_text(world, operator):
    stay = arrive(world, alone("<script>Gisela|Quandt"))

    assert "<script>Gisela" not in operator.get(guest_page(guest_of(world, stay))).text


@pytest.mark.parametrize("successor", [alone("Ben|Roth"), None])
def test_a_stay_that_has_gone_on_without_her_is_set_apart(world, viewer, successor):
    kept = arrive(world, GISELA, property_id="ZRH", status="Canceled", **DATES)
    given_away = arrive(world, GISELA)
    change(world, given_away, successor)

    text = viewer.get(guest_page(guest_of(world, kept))).text

    assert rows(text, "Stays and bookings") == [
        [f"{kept} reservation", "Primary guest", "ZRH", "2027-03-01 to 2027-03-04", "Canceled"]
    ]
    assert [row[0] for row in rows(text, "No longer theirs")] == [f"{given_away} reservation"]


def test_a_namesake_in_the_same_circle_is_pointed_to(world, operator):
    assistant = person("Petra|Imhof")
    names = ("Marc|Roth|1970-03-04", "Marc|Roth|1970-11-23", "Nina|Roth")
    marc, namesake, _ = (arrive(world, alone(name), booker=assistant) for name in names)
    arrive(world, alone("Marc|Roth"))

    text = operator.get(guest_page(guest_of(world, marc))).text

    assert rows(text, "May be the same person") == [
        ["Marc Roth", guest_of(world, namesake), namesake]
    ]


def test_the_data_is_the_persons_records_and_not_for_a_viewer(world, operator, viewer):
    gisela = person("Gisela|Quandt|1960-05-06")
    stay = arrive(world, gisela, alone("Ben|Roth"))
    crm.add_customer(world.tenant, gisela)
    address = f"{guest_page(guest_of(world, stay))}records"

    answer = operator.get(f"{address}.json")

    records = answer.json()["records"]
    assert [record["payload"]["email"] for record in records] == [gisela["email"]] * 2
    assert "1960-05-06" in answer.text
    assert "Roth" not in answer.text
    assert "Downloaded the data of the guest" in operator.get(ACTIVITY).text
    assert [viewer.get(f"{address}.{kind}").status_code for kind in ("json", "sql", "xml")] == [
        403,
        403,
        404,
    ]


def test_the_script_is_offered_after_the_erasure_and_has_the_ids(world, operator):
    stay = arrive(world, GISELA, alone("Ben|Roth"))
    hers, his = world.held(stay).values()
    page = guest_page(hers.guest_id)
    assert "records.sql" not in operator.get(page).text
    assert "Erase the guest first" in operator.get(f"{page}records.sql", follow=True).text

    assert "records.sql" in press(operator, page, name="lakeview")

    script = operator.get(f"{page}records.sql").text
    assert hers.source_record_id in script
    assert his.source_record_id not in script


def test_an_erased_guest_is_still_found_and_still_points_to_her_namesake(world, operator):
    names = ("Hans|Quandt", "Gisela|Quandt|1960-05-06", "Gisela|Quandt|1988-11-23")
    hans, gisela, namesake = (guest_of(world, arrive(world, person(name))) for name in names)

    text = press(operator, guest_page(gisela), name="lakeview")

    assert [row[1] for row in rows(text, "May be the same person")] == [namesake]
    assert {row[1] for row in rows(press(operator, SEARCH, q=EMAIL))} == {hans, gisela, namesake}
    assert len(rows(operator.get(guest_page(hans)).text, "Withheld from other people")) == 1


def test_a_limited_user_sees_no_name_that_only_another_hotel_has_sent(world):
    world.connect("alpine", tenant=world.tenant)
    command("resume", "alpine", "--share-tenant")
    user = account("ida", "Operator")
    ConnectionLimit.objects.create(user=user).connections.set(["alpine"])
    client = logged_in(user)
    rita = alone("Rita|Blum", email="rita@example.org")
    arrive(world, GISELA)
    arrive(world, person("Max|Roth"), name="alpine")
    stay = arrive(world, rita, name="alpine")
    arrive(world, rita | {"lastName": "Blum-Imhof"})

    found = press(client, SEARCH, q=EMAIL)
    page = client.get(guest_page(guest_of(world, stay), "alpine")).text

    assert ("Max Roth" in found, "Gisela" in found) == (True, False)
    assert ("Rita Blum" in page, "Imhof" in page) == (True, False)


@pytest.mark.parametrize(
    "typed",
    [
        "Gisela Quandt",
        "IDA KUNZ",
        "Kunz,Ida",
        "Ida Kunz 12",
        "Hartmann",
        "KUNZ",
        "Roth-Öz",
        "Kunz1980",
        "Anna Frey - 1980",
        "Frey-204",
        "Ida Kunz XUNSAHOQ-1",
    ],
)
def test_a_name_that_is_typed_reaches_no_address(operator, typed):
    answer = operator.post(SEARCH, {"q": typed}, follow=True)

    assert answer.redirect_chain == [(SEARCH, 302)]
    assert "cannot find a name" in answer.text
