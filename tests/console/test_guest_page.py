"""The page of a guest, and its download."""

import csv
from io import StringIO
from uuid import uuid4

import pytest

from guestgraph_apaleo.admin.guest import download
from guestgraph_apaleo.admin.guest.listing import Line, Listing
from sync.erasure.find import Found
from sync.mapping.versions import Key, Slot
from tests.console.conftest import (
    ACTIVITY,
    add_stay,
    guest_page,
    named,
    object_page,
    press,
    primary,
    rows,
    split_a_guest,
)
from tests.harness import leaks

ANNA = named("Annegret Keller", email="post@keller.example")
BRUNO = ANNA | {"firstName": "Brunhold"}


def downloaded(client, guest_id):
    answer = client.get(f"{guest_page(guest_id)}records.csv")
    assert answer["Content-Disposition"].startswith("attachment")
    return list(csv.DictReader(StringIO(answer.text)))


@pytest.fixture
def household(world):
    """The slots of Anna, and of Bruno, who gave her email."""
    return [primary(world, add_stay(world, primaryGuest=guest)) for guest in (ANNA, BRUNO)]


def test_it_says_what_was_withheld_in_both_directions_and_shows_no_detail(viewer, household):
    anna, bruno = household
    hers = viewer.get(guest_page(anna.guest_id)).text
    assert [row[3] for row in rows(hers, "Records")] == [anna.source_record_id]
    assert object_page(anna.object.object_id) in hers
    [other] = rows(hers, "Withheld from other people")
    assert other[2:] == [
        "Email They count as two people: another first name",
        bruno.source_record_id,
        bruno.guest_id,
    ]

    his = viewer.get(guest_page(bruno.guest_id)).text
    [withheld] = rows(his, "Withheld from this guest")
    assert withheld[1:3] == ["Email", anna.guest_id]
    assert "Withheld from other people" not in his
    assert leaks.found_in(hers + his, {*ANNA.values(), *BRUNO.values()}) == []


def test_the_download_tells_the_persons_records_from_those_of_others(viewer, household):
    anna, bruno = household
    lines = downloaded(viewer, anna.guest_id)
    assert [(line["whose"], line["sourceRecordId"], line["guestId"]) for line in lines] == [
        ("OWN", anna.source_record_id, anna.guest_id),
        ("ANOTHER_PERSON", bruno.source_record_id, bruno.guest_id),
    ]
    assert f"Downloaded the list of the guest {anna.guest_id}" in viewer.get(ACTIVITY).text


def test_a_spreadsheet_takes_no_cell_for_a_formula():
    record = Found(Key("reservation", "=1+1"), Slot("PRIMARY_GUEST"), "@record")
    listing = Listing([Line(record, None, [])], [], has_hidden=False)
    [line] = csv.DictReader(StringIO(download.as_list(listing)))
    assert (line["objectId"], line["sourceRecordId"]) == ("'=1+1", "'@record")


def test_it_is_right_straight_after_a_merge(world, viewer, household):
    anna, bruno = household
    survivor = primary(world, add_stay(world))
    world.tenant.merge(survivor.guest_id, anna.guest_id)

    lines = downloaded(viewer, survivor.guest_id)
    assert {line["sourceRecordId"]: line["whose"] for line in lines} == {
        anna.source_record_id: "OWN",
        survivor.source_record_id: "OWN",
        bruno.source_record_id: "ANOTHER_PERSON",
    }


def test_an_id_that_was_merged_away_links_to_its_survivor_and_offers_nothing(
    world, operator, household
):
    survivor, absorbed = (held.guest_id for held in household)
    world.tenant.merge(survivor, absorbed)
    text = operator.get(guest_page(absorbed)).text
    assert guest_page(survivor) in text.partition("was merged into")[2]
    assert "Erase the guest" not in text
    assert operator.get(f"{guest_page(absorbed)}records.csv")["Location"] == guest_page(absorbed)


def test_a_split_id_links_to_each_successor(world, operator):
    slots = [primary(world, add_stay(world, primaryGuest=ANNA)) for _ in range(2)]
    guest_id = slots[0].guest_id
    successors = world.tenant.unmerge(guest_id, [held.source_record_id for held in slots])
    text = operator.get(guest_page(guest_id)).text.partition("was split into")[2]
    assert [one for one in successors if guest_page(one) in text] == successors
    assert "Erase the guest" not in text


def test_a_slot_that_awaits_a_choice_is_shown_apart_from_the_records(world, viewer):
    held, _ = split_a_guest(world)
    text = viewer.get(guest_page(held.guest_id)).text
    [row] = rows(text, "Stays that need a guest chosen")
    assert held.object.object_id in row[1]
    assert held.source_record_id not in text


def test_the_same_persons_records_in_another_guest_are_listed(world, viewer):
    stay = add_stay(world, primaryGuest=named("Annegret Keller"), booker=ANNA)
    held = primary(world, stay)
    # As version 0.2.0 sent them: with no id of their own, so that nothing joined the two.
    for record in world.tenant.records.values():
        del record.body["payload"]["externalGuestId"]
    [apart] = world.tenant.unmerge(held.guest_id, [held.source_record_id])
    world.tenant.graph.negative_rules.clear()

    text = viewer.get(guest_page(held.guest_id)).text
    assert "the same person in 1 other guest" in text
    assert {row[-1] for row in rows(text, "Records")} == {"This one", apart}
    assert {line["guestId"] for line in downloaded(viewer, held.guest_id)} == {held.guest_id, apart}


def test_without_the_engine_it_shows_what_the_connector_remembers(world, operator, household):
    anna, bruno = household
    world.engine.fail(times=None)
    text = operator.get(guest_page(anna.guest_id)).text
    assert "The engine answered 503" in text
    assert "only what the connector remembers" in text
    assert anna.source_record_id in text
    assert bruno.source_record_id in text
    assert "Erase the guest" not in text
    assert "Download the list" not in text
    answer = operator.get(f"{guest_page(anna.guest_id)}records.csv", follow=True)
    assert "Nothing was downloaded" in answer.text


def test_a_connection_that_left_the_file_asks_no_engine(world, operator, household):
    anna, _ = household
    world.connect("alpine")
    world.disconnect("lakeview")
    asked = world.engine.count()
    text = operator.get(guest_page(anna.guest_id)).text
    assert anna.source_record_id in text
    assert "Erase the guest" not in text
    assert world.engine.count() == asked


def test_a_guest_whom_the_engine_has_deleted_can_still_be_erased(world, operator, household):
    anna, bruno = household
    world.tenant.delete_records([anna.source_record_id])
    text = operator.get(guest_page(anna.guest_id)).text
    assert "no records under this guest any more" in text
    assert "Erase the guest" in text

    text = press(operator, guest_page(anna.guest_id), name="lakeview")
    assert "You erased the guest" in text
    assert "No record of this guest" in text
    [line] = downloaded(operator, anna.guest_id)
    assert line["sourceRecordId"] == bruno.source_record_id


def test_an_erased_guest_who_stays_again_can_be_erased_again(world, operator, household):
    anna, _ = household
    assert "Erase the guest" not in press(operator, guest_page(anna.guest_id), name="lakeview")
    add_stay(world, primaryGuest=ANNA)
    text = operator.get(guest_page(anna.guest_id)).text
    assert "was erased before" in text
    assert "Erase the guest" in text


@pytest.mark.slow
def test_a_regulars_page_is_capped_and_the_download_is_whole(world, viewer):
    world.tenant.graph.review_threshold = 1000
    stays = [
        world.account.add_reservation(primaryGuest=ANNA, age=age) for age in range(200, 98, -1)
    ]
    world.full_sync()
    guest_id = primary(world, stays[0]).guest_id
    text = viewer.get(guest_page(guest_id)).text
    assert "102 records on 102 reservations" in text
    assert [row[0].split()[0] for row in rows(text, "Records")] == stays[::-1][:100]
    assert [line["objectId"] for line in downloaded(viewer, guest_id)] == stays[::-1]


def test_an_unknown_id_has_no_records_and_other_text_has_no_page(viewer):
    assert "No record of this guest" in viewer.get(guest_page(uuid4())).text
    assert viewer.get(guest_page("nobody")).status_code == 404
