import csv
import json
import os
import stat
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from sync.guest_ids import export as exporting
from sync.models import ApaleoObject
from tests.guests.reader import PRIMARY, Reader, activity, get, held_now, slot_of

pytestmark = pytest.mark.both_databases

READ_TOKEN = "read-token-4be81c07d2"


@pytest.fixture
def stays(world):
    stays = [world.account.add_reservation() for _ in range(4)]
    world.full_sync()
    return stays


def export(*arguments):
    out, err = StringIO(), StringIO()
    call_command("export", "lakeview", *arguments, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_an_export_and_the_feed_from_its_cursor_equal_the_held_ids(world, stays):
    lines, said = export("--format", "ndjson")
    reader = Reader(world, cursor=said.split()[-1])
    reader.apply(map(json.loads, lines.splitlines()))
    assert reader.copy == held_now()

    world.edit(stays[0], primaryGuest=world.account.person())
    world.reconcile()

    assert len(reader.follow()) == 1
    assert reader.copy == held_now()
    assert activity() == [("the command line", "Exported the guest ids as ndjson")]


def test_an_export_has_the_members_of_the_feed(world, stays, tmp_path):
    said, _ = export("--output", str(tmp_path / "ids.csv"))

    rows = list(csv.DictReader(StringIO((tmp_path / "ids.csv").read_text())))
    assert rows[0].keys() == get(world, "changes").json()["items"][0].keys()
    assert {row["guestId"] for row in rows} == {guest_id for guest_id, _ in held_now().values()}
    assert get(world, "changes", cursor=said.split()[-1]).json()["items"] == []


def test_an_id_that_looks_like_a_formula_stays_text_in_a_spreadsheet(world, stays):
    ApaleoObject.objects.filter(object_id=stays[0]).update(object_id='=SUM(1,"2")')

    assert '\'=SUM(1,"2")' in [row["objectId"] for row in csv.DictReader(StringIO(export()[0]))]
    assert '=SUM(1,"2")' in [
        json.loads(x)["objectId"] for x in export("--format=ndjson")[0].split("\n")[:-1]
    ]


def test_a_file_that_cannot_be_written_is_named(world, tmp_path):
    with pytest.raises(CommandError, match=r"Cannot write .*No such file"):
        export("--output", str(tmp_path / "missing" / "ids.csv"))


def test_an_export_goes_through_a_symlink_and_keeps_the_mode_of_its_file(world, tmp_path):
    target = tmp_path / "kept.csv"
    target.touch()
    target.chmod(0o640)
    link = tmp_path / "link.csv"
    link.symlink_to(target.name)

    export("--output", str(link))

    assert link.is_symlink()
    assert target.read_text().startswith("objectType,")
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_an_export_that_breaks_off_leaves_the_old_file(world, stays, tmp_path, monkeypatch):
    def pages_until_the_disk_is_full(held):
        yield held.page(1)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(exporting.HeldIds, "__iter__", pages_until_the_disk_is_full)
    target = tmp_path / "ids.csv"
    target.write_text("old")

    with pytest.raises(CommandError, match="No space left"):
        export("--output", str(target))

    assert [path.read_text() for path in tmp_path.glob("ids*")] == ["old"]


def test_an_export_into_a_pipe_leaves_the_pipe(world, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)

    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        export("--output", str(pipe))
        assert reader.read().startswith("objectType,")
    assert pipe.is_fifo()


def test_the_api_gives_the_same_export_with_its_cursor(world, stays):
    answer = get(world, "export", format="ndjson")

    reader = Reader(world, answer.headers["Changes-Cursor"])
    reader.apply(map(json.loads, b"".join(answer.streaming_content).splitlines()))
    assert (reader.follow(), reader.copy) == ([], held_now())


def test_pages_that_are_read_during_edits_are_corrected_by_the_feed(world, stays):
    reader, cursor, unedited = Reader(world), None, list(stays)
    while True:
        page = get(world, "held-ids", limit=3, cursor=cursor).json()
        reader.apply(page["items"])
        if not (cursor := page["nextCursor"]):
            break
        world.edit(unedited.pop(0), primaryGuest=world.account.person())
        world.reconcile()
    reader.cursor = page["changesCursor"]
    reader.follow()

    assert len(unedited) < len(stays)
    assert reader.copy == held_now()


def test_held_ids_are_found_by_a_guest_id_that_was_merged_away_twice(world, stays):
    first, second, third = (world.held(stay)[PRIMARY].guest_id for stay in stays[:3])
    for survivor, absorbed in ((second, first), (third, second)):
        world.tenant.merge(survivor, absorbed)
        world.refresh()

    items = get(world, "held-ids", guestId=f" {first.upper()} ").json()["items"]

    assert {slot_of(one)[1]: one["guestId"] for one in items} == dict.fromkeys(stays[:3], third)


def test_a_read_token_opens_the_reads_of_its_own_connection_and_nothing_else(world, stays):
    world.connect("alpine")
    world.change("lakeview", readToken=READ_TOKEN)
    world.secrets.add(READ_TOKEN)
    document = world.api("GET", "/api-docs").json()
    filled = {
        "type": "reservation",
        "id": stays[0],
        "guestId": "x",
        "runId": "00000000-0000-0000-0000-000000000000",
    }

    opened = set()
    for path, calls in document["paths"].items():
        for method in calls.keys() if "secret" not in path else ():
            for name in world.hotels:
                url = path.format(connectionId=name, **filled)
                answer = world.web.generic(
                    method, url, headers={"Authorization": f"Bearer {READ_TOKEN}"}
                )
                if answer.status_code != 401:
                    opened.add(
                        (method, url.removeprefix("/connections/lakeview"), answer.status_code)
                    )

    reads = ["/changes", "/held-ids", "/export", f"/objects/reservation/{stays[0]}"]
    assert opened == {("get", url, 200) for url in [*reads, "/actuator/health"]}


def test_without_a_read_token_an_empty_one_opens_nothing(world):
    for token in ("", "None"):
        headers = {"Authorization": f"Bearer {token}"}
        assert world.web.get("/connections/lakeview/changes", headers=headers).status_code == 401
