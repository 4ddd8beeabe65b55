"""What the export and the feed say of each stay."""

import csv
import re
import subprocess
import sys
from io import StringIO

import pytest

from sync.models import ApaleoObject
from tests.guests.erasing import command
from tests.guests.reader import Reader, get
from tests.people.entries import alone, arrive, deliver, guest_of, person
from tests.test_docs import DOCS

pytestmark = pytest.mark.both_databases

MEMBERS = ["bookingId", "propertyId", "arrival", "departure", "status", "channelCode"]
FIELDS = {
    "arrival": "2027-03-01T15:00:00+01:00",
    "departure": "2027-03-04T10:00:00+01:00",
    "status": "Confirmed",
    "channelCode": "Direct",
}


@pytest.fixture
def booked(world):
    world.full_sync()
    return arrive(world, person("Eva|Quandt"), alone("Ben|Roth"), property_id="ZRH", **FIELDS)


@pytest.fixture
def reader(world, booked):
    reader = Reader(world)
    reader.follow()
    return reader


def test_the_export_the_held_ids_and_the_feed_agree(world, booked):
    booking = booked.partition("-")[0]
    exported = list(csv.DictReader(StringIO(command("export", "lakeview"))))
    assert list(exported[0])[-7:] == ["at", *MEMBERS]

    for items in (exported, get(world, "held-ids").json()["items"], Reader(world).follow()):
        stays = {item["role"]: [item[member] or None for member in MEMBERS] for item in items}
        assert stays == {
            "PRIMARY_GUEST": [booking, "ZRH", *FIELDS.values()],
            "ADDITIONAL_GUEST": [booking, "ZRH", *FIELDS.values()],
            "BOOKER": [booking, None, None, None, None, None],
        }


@pytest.mark.parametrize(
    "edit", [{"status": "Canceled"}, {"departure": "2027-03-05T10:00:00+01:00"}]
)
def test_a_change_is_an_item_with_the_same_guest_and_sends_nothing(world, booked, reader, edit):
    records = len(world.tenant.records)
    world.edit(booked, **edit)
    deliver(world, booked)
    world.full_sync()

    items = reader.follow()

    assert [item["guestId"] for item in items] == [
        one.guest_id for one in world.held(booked).values()
    ]
    for item in items:
        assert (item["cause"], item["previousGuestId"]) == ("STAY_CHANGED", item["guestId"])
        assert item.items() >= edit.items()
    assert len(world.tenant.records) == records


def test_a_deleted_booking_marks_its_reservations_too(world, booked, reader):
    booking = booked.partition("-")[0]
    world.account.delete_reservation(booked)
    world.account.delete_booking(booking)

    world.post(world.account.event("Booking", "deleted", booking))
    world.settle()

    assert [(item["objectId"], item["status"]) for item in reader.follow()] == [
        (booking, "Deleted"),
        *[(booked, "Deleted")] * 2,
    ]


def test_a_property_that_leaves_is_not_covered_until_it_is_back(world, booked, reader):
    world.account.add_property("BRN")
    for listed, status in ((["BRN"], "NotCovered"), (["BRN", "ZRH"], "Confirmed")):
        world.change("lakeview", apaleoPropertyIds=listed)
        world.later()
        world.full_sync()

        items = [item for item in reader.follow() if item["objectId"] == booked]
        assert [(item["status"], item["propertyId"]) for item in items] == [(status, "ZRH")] * 2


def test_one_full_sync_fills_the_rows_of_an_earlier_release(world, booked, reader):
    deleted = arrive(world, alone("Cleo|Imhof"))
    world.account.delete_reservation(deleted)
    world.full_sync()
    ApaleoObject.objects.update(property_id="", arrival="", stay_status="")
    records = len(world.tenant.records)
    world.later()

    world.full_sync()

    assert [world.row(one).stay_status for one in (booked, deleted)] == ["Confirmed", "Deleted"]
    assert len(world.tenant.records) == records


def test_the_examples_in_the_manual_work(world, tmp_path):
    world.full_sync()
    eva, assistant = alone("Eva|Quandt", email="eva@example.org"), person("Petra|Imhof")
    stays = []
    for day, status in enumerate(["CheckedOut", "InHouse", "Canceled", "NoShow"], 1):
        arrival = f"2026-11-0{day}T15:00:00+01:00"
        stays.append(arrive(world, eva, booker=assistant, status=status, arrival=arrival))
    command("export", "lakeview", "--output", tmp_path / "ids.csv")
    (tmp_path / "reservations.csv").write_text(f"id,revenue\n{stays[0]},480\nUNKNOWN-1,90\n")

    outputs = []
    for code in re.findall(r"```python\n(.*?)```", (DOCS / "guest-ids.md").read_text(), re.DOTALL):
        run = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        outputs.append(run.stdout.splitlines())

    guest_id = guest_of(world, stays[0])
    assert outputs == [
        [f"{guest_id} 2"],
        ["id,revenue,guestId", f"{stays[0]},480,{guest_id}", "UNKNOWN-1,90,"],
    ]
