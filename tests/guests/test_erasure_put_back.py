"""Kept lists go back in after a restore, so that nobody who was erased is sent."""

import csv
from io import StringIO

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core import serializers
from django.core.management import CommandError
from django.db import transaction

from connections.pause import pause, resume
from sync.erasure import list_file
from sync.models import Erasure
from sync.tenant.refill import refill
from tests.conftest import empty_database
from tests.console.conftest import guest_page
from tests.guests.erasing import COMPANION, assert_stays_out, command, has
from tests.guests.reader import PRIMARY, activity, get, held_now
from tests.people.entries import arrive, change, person

HEADER = ",".join(list_file.COLUMNS)
RECORD_ID = "0a000000-0000-4000-8000-000000000001"
ROW = f"OWN,{RECORD_ID},,lakeview,reservation,ABC-1,ADDITIONAL_GUEST,0,2026-05-01T10:00:00+00:00"
LIST = f"{HEADER}\n{ROW}\n"


def back_up():
    rows = []
    for app in ("connections", "sync", "deliveries"):
        for model in apps.get_app_config(app).get_models():
            if not model._meta.proxy:
                rows += model.objects.all()
    return serializers.serialize("python", rows)


def restore(world, backup=()):
    """Without a backup, the database is lost."""
    empty_database()
    with transaction.atomic():
        for row in serializers.deserialize("python", backup):
            row.save()
    world.write_file()


def erase_and_keep(world, stay, slot=PRIMARY, is_deleted=True):
    guest_id = world.held(stay)[slot].guest_id
    path = world.folder / f"{guest_id}.csv"
    command("erase", "lakeview", guest_id, "--yes", "--save-list", str(path))
    if is_deleted:
        world.tenant.delete_records(own_record_ids(path))
    return path


def own_record_ids(path):
    rows = csv.DictReader(StringIO(path.read_text()))
    return [row["sourceRecordId"] for row in rows if row["whose"] == "OWN"]


def put_back(world, *paths, name="lakeview"):
    pause(name, "ada")
    said = command("erase", name, "--yes", "--put-back", *map(str, paths))
    resume(world.connection(name), "ada")
    return said


def companion_of(world, stay):
    return world.account.reservations[stay]["additionalGuests"][0]


@pytest.mark.both_databases
def test_a_backup_older_than_some_stays_sends_the_person_from_none(world, stay, anna):
    backup = back_up()
    later_stay = arrive(world, world.account.person(), anna)
    kept = erase_and_keep(world, stay)
    world.edit(later_stay, comment="A newer version than the list has")
    restore(world, backup)

    assert "taken off 2 place" in put_back(world, kept)
    assert list(world.held(stay)) == [COMPANION]
    assert get(world, "changes", limit=500).json()["items"][-1]["cause"] == "ERASED"

    newcomer = world.account.person()
    change(world, later_stay, anna, newcomer)
    assert_stays_out(world, anna)
    assert has(world, newcomer)


@pytest.mark.slow
@pytest.mark.parametrize("is_deleted", [True, False], ids=["deleted", "not deleted"])
@pytest.mark.parametrize("is_lost", [True, False], ids=["lost", "restored"])
@pytest.mark.parametrize("has_moved", [True, False], ids=["moved", "in place"])
def test_no_kind_of_work_sends_the_person(world, stay, anna, is_deleted, is_lost, has_moved):
    companion = companion_of(world, stay)
    backup = [] if is_lost else back_up()
    kept = erase_and_keep(world, stay, is_deleted=is_deleted)
    if has_moved:
        world.edit(stay, primaryGuest=companion, additionalGuests=[anna])
    restore(world, backup)

    said = put_back(world, kept)
    world.full_sync()

    assert ("administrator delete these" in said) != is_deleted
    assert len(world.held(stay)) == 1
    if not is_deleted:
        world.tenant.delete_records(own_record_ids(kept))
    change(world, stay, anna, companion, world.account.person())
    assert_stays_out(world, anna)
    assert len(world.held(stay)) == 2

    world.hotel = world.connect("lakeview", world.account)
    world.tenant = world.hotel.tenant
    world.see_through(refill(world.connection(), "ada"))
    assert_stays_out(world, anna)
    assert has(world, companion)


def test_where_nothing_shows_the_entry_only_known_companions_are_sent(world):
    fay, ben = world.account.person(), world.account.person()
    stay = arrive(world, fay, ben)
    kept = erase_and_keep(world, stay)
    world.edit(stay, primaryGuest=ben, additionalGuests=[fay])
    restore(world)

    assert f"will be sent:\n  reservation {stay}" in put_back(world, kept)

    assert_stays_out(world, fay)
    assert list(world.held(stay)) == [PRIMARY]


@pytest.mark.slow
def test_a_room_that_was_never_sent_stays_out_and_twice_changes_nothing(world, stay, anna):
    world.account.add_reservation(booking_id=world.row(stay).booking_id, primaryGuest=anna)
    kept = erase_and_keep(world, stay)
    restore(world)
    put_back(world, kept)
    before = list(Erasure.objects.order_by("pk").values())

    put_back(world, kept, kept)

    assert list(Erasure.objects.order_by("pk").values()) == before
    assert sum("Put back" in what for _, what in activity()) == 1
    assert_stays_out(world, anna)


@pytest.mark.slow
def test_two_lists_in_one_file_keep_both_people_out(world, stay, anna):
    companion = companion_of(world, stay)
    first = erase_and_keep(world, stay)
    change(world, stay, anna, companion | {"email": "another.one@example.org"})
    second = erase_and_keep(world, stay, COMPANION)
    first.write_text(first.read_text() + second.read_text())
    restore(world)

    put_back(world, first)

    assert_stays_out(world, anna)
    assert not has(world, companion)


@pytest.mark.slow
def test_one_guest_with_two_slots_of_a_stay_stays_out_of_both(world, stay, anna):
    companion = companion_of(world, stay)
    world.tenant.merge(*(slot.guest_id for slot in world.held(stay).values()))
    kept = erase_and_keep(world, stay)
    world.edit(stay, comment="A newer version than the list has")
    restore(world)

    put_back(world, kept)

    assert_stays_out(world, anna)
    assert not has(world, companion)


@pytest.mark.slow
def test_records_that_were_sent_again_too_early_are_named_and_released(world, stay, anna):
    backup = back_up()
    kept = erase_and_keep(world, stay)
    restore(world, backup)
    command("verify", "--repair")
    sent_again = world.held(stay)[PRIMARY].source_record_id

    assert sent_again in put_back(world, kept).partition("delete these")[2]
    assert list(world.held(stay)) == [COMPANION]


def test_rows_of_other_people_and_other_connections_erase_nobody(world):
    fays, gustavs = arrive(world, person("Fay|Quandt")), arrive(world, person("Gustav|Quandt"))
    backup = back_up()
    kept = erase_and_keep(world, fays)
    assert "ANOTHER_PERSON" in kept.read_text()
    restore(world, backup)
    world.connect("alpine", world.account)

    with pytest.raises(CommandError, match="no OWN row of these lists has alpine"):
        put_back(world, kept, name="alpine")
    put_back(world, kept)

    assert list(Erasure.objects.values_list("connection", "object_id")) == [("lakeview", fays)]
    assert PRIMARY in world.held(gustavs)


def test_a_bad_file_changes_nothing(world):
    stay = arrive(world, world.account.person())
    backup = back_up()
    kept = erase_and_keep(world, stay)
    restore(world, backup)
    before = held_now()

    with pytest.raises(CommandError, match=r"missing\.csv.*No such file.*Nothing was changed"):
        put_back(world, kept, world.folder / "missing.csv")

    assert (held_now(), Erasure.objects.exists()) == (before, False)


def test_the_command_saves_the_consoles_file_and_replaces_none(world):
    stay = arrive(world, person("Fay|Quandt"))
    arrive(world, person("Gustav|Quandt"))
    guest_id = world.held(stay)[PRIMARY].guest_id
    taken = world.folder / "taken.csv"
    taken.write_text("Another guest's list")

    with pytest.raises(CommandError, match="File exists"):
        command("erase", "lakeview", guest_id, "--yes", "--save-list", str(taken))
    assert (taken.read_text(), Erasure.objects.exists()) == ("Another guest's list", False)

    kept = erase_and_keep(world, stay, is_deleted=False)
    world.web.force_login(User.objects.create_superuser("root"))
    assert kept.read_bytes() == world.web.get(f"{guest_page(guest_id)}records.csv").content


@pytest.mark.parametrize(
    "content",
    [
        LIST.replace("\n", "\r\n").encode("utf-8-sig"),
        f"\n{HEADER}\n,,,,,,,,\n\n{ROW}\n\n".replace(",", ";").encode(),
        LIST.replace(",", "\t").encode("utf-16"),
        LIST.replace("\n", "\r").replace("ABC-1", '"ABC-1"').encode(),
        f"note,{HEADER}\nGelöscht,{ROW}".encode("cp1252"),
    ],
    ids=["BOM and CRLF", "semicolons and blank lines", "UTF-16", "CR and quotes", "own notes"],
)
def test_a_list_that_a_spreadsheet_has_saved_reads_the_same(tmp_path, content):
    (tmp_path / "list.csv").write_bytes(content)

    assert list_file.as_text(list_file.read(tmp_path / "list.csv")).split() == [HEADER, ROW]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no records"),
        (HEADER, "lists no records"),
        (ROW, "line 1 must name the list's columns"),
        ("PK\3\4\0\0", "Save it as CSV"),
        (LIST[:-40], "line 2 has too few cells"),
        (LIST.replace("OWN", "Keller"), "line 2 has a value under whose"),
        (LIST.replace(RECORD_ID, "0a00"), "under sourceRecordId"),
        (LIST.replace(",0,", ",,"), "under position"),
        (LIST.replace("2026-05-01T10:00:00+00:00", "01.05.2026 10:00"), "under version"),
    ],
    ids=range(9),
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)

    with pytest.raises(list_file.BadList, match=cause):
        list_file.read(tmp_path / "list.csv")
