"""Erasing a guest, on both sides."""

from io import StringIO

from django.core.management import call_command

from tests.api.answers import status_of
from tests.guests.reader import PRIMARY

COMPANION = ("ADDITIONAL_GUEST", 0)


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue()


def delete_in_the_engine(world, guest_id):
    graph = world.tenant.graph
    for record in graph.remove(guest_id).records:
        del graph.records[record.body["externalKey"]]
        del graph.by_source_key["apaleo", record.body["externalKey"]]
        graph.objects[record.found.object].remove(record)
    graph.objects = {key: records for key, records in graph.objects.items() if records}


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
