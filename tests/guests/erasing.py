"""Erasing a guest, on both sides."""

from io import StringIO

from django.core.management import call_command

from tests.api.answers import status_of
from tests.guests.reader import PRIMARY, get

COMPANION = ("ADDITIONAL_GUEST", 0)


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue()


def records_of(world, guest_id):
    return get(world, f"guests/{guest_id}/records").json()


def delete_in_the_engine(world, guest_id):
    listed = records_of(world, guest_id)["records"]
    world.tenant.delete_records([record["sourceRecordId"] for record in listed])


def erase(world, stay, slot=PRIMARY):
    guest_id = world.held(stay)[slot].guest_id
    command("erase", "lakeview", guest_id, "--yes")
    delete_in_the_engine(world, guest_id)


def has(world, person):
    names = [person["firstName"], person["lastName"]]
    payloads = [record.body["payload"] for record in world.tenant.records.values()]
    return any([one.get("firstName"), one.get("lastName")] == names for one in payloads)


def assert_stays_out(world, person):
    world.full_sync()
    assert "; 0 differ" in command("verify", "--repair")
    assert not has(world, person)
    assert status_of(world)["objectsClashed"] == status_of(world)["objectsWithoutPeople"] == 0
