"""Export, erasure and the guests that are left in the engine."""

from sync.models import Erasure
from tests.console.conftest import ACTIVITY, LAKEVIEW, LEFT, add_stay, object_page, press
from tests.harness import leaks


def erase_page(guest_id):
    return LAKEVIEW.replace("change/", f"erase/?guest={guest_id}")


def test_the_export_is_downloaded_and_its_cursor_shown(world, operator):
    [held] = world.held(add_stay(world)).values()
    asked = press(operator, LAKEVIEW, action="export")
    answer = operator.post(LAKEVIEW, {"action": "export", "confirmed": "yes", "format": "ndjson"})
    assert held.guest_id in b"".join(answer.streaming_content).decode()
    assert f"the cursor {answer['Changes-Cursor']}" in asked
    assert "Exported the held guest ids as ndjson" in operator.get(ACTIVITY).text


def test_erasing_lists_the_records_first_and_keeps_the_list(world, operator, viewer):
    stay = add_stay(world)
    [held] = world.held(stay).values()
    url, form = erase_page(held.guest_id), {"guest_id": held.guest_id, "name": "lakeview"}
    for start in (object_page(stay), f"/admin/search/?q={held.guest_id}"):
        assert url in operator.get(start).text
    page = viewer.get(url).text
    assert held.source_record_id in page
    assert "Erase the guest" not in page
    assert leaks.found_in(page, leaks.private_values(world)) == []
    assert viewer.post(url, form).status_code == 403
    assert "Nothing was erased" in press(operator, url, **form | {"name": "alpine"})
    assert not Erasure.objects.exists()

    done = press(operator, url, **form)
    assert "This guest is erased" in done
    assert held.source_record_id in done
    assert world.held(stay) == {}
    assert f"Erased the guest {held.guest_id}" in operator.get(ACTIVITY).text
    assert "Everyone on it is erased" in press(operator, object_page(stay), action="compare")


def test_nobody_is_erased_whose_records_were_not_listed(world, operator):
    survivor, absorbed = (
        world.held(add_stay(world))["PRIMARY_GUEST", None].guest_id for _ in range(2)
    )
    world.tenant.merge(survivor, absorbed)
    told = press(operator, erase_page(absorbed), guest_id=absorbed, name="lakeview")
    assert "merged meanwhile" in told
    assert not Erasure.objects.exists()


def test_a_deleted_stay_is_left_in_the_engine_until_its_guest_is_erased(world, operator):
    stay = add_stay(world)
    [held] = world.held(stay).values()
    world.account.delete_reservation(stay)
    world.full_sync()
    page = operator.get(LEFT).text
    assert stay in page
    assert erase_page(held.guest_id) in page
    press(operator, erase_page(held.guest_id), guest_id=held.guest_id, name="lakeview")
    assert stay not in operator.get(LEFT).text
