"""Export, erasure and the guests that are left in the engine."""

from sync.erasure import erase
from sync.models import ApaleoObject, Erasure, Run
from tests.console.conftest import (
    ACTIVITY,
    LAKEVIEW,
    LEFT,
    add_stay,
    guest_page,
    named,
    object_page,
    press,
    primary,
)
from tests.harness import leaks

SECOND_WAY = "holds back anyone else"


def press_erase(client, guest_id):
    return press(client, guest_page(guest_id), name="lakeview")


def test_the_export_is_downloaded_and_its_cursor_shown(world, operator):
    [held] = world.held(add_stay(world)).values()
    asked = press(operator, LAKEVIEW, action="export")
    answer = operator.post(LAKEVIEW, {"action": "export", "confirmed": "yes", "format": "ndjson"})
    assert held.guest_id in b"".join(answer.streaming_content).decode()
    assert f"the cursor {answer['Changes-Cursor']}" in asked
    assert "Exported the guest ids as ndjson" in operator.get(ACTIVITY).text


def test_erasing_lists_the_records_first_and_keeps_the_list(world, operator, viewer):
    stay = add_stay(world)
    [held] = world.held(stay).values()
    url = guest_page(held.guest_id)
    form = {"name": "lakeview"}
    assert f'{url}">Erase…' in operator.get(object_page(stay)).text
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
    assert "Because of an erasure, nobody on it is sent" in press(
        operator, object_page(stay), action="compare"
    )


def test_nobody_is_erased_whose_records_were_not_listed(world, operator):
    survivor, absorbed = (
        world.held(add_stay(world))["PRIMARY_GUEST", None].guest_id for _ in range(2)
    )
    world.tenant.merge(survivor, absorbed)
    told = press_erase(operator, absorbed)
    assert f"merged into {survivor}, so nothing was erased" in told
    assert not Erasure.objects.exists()


def test_erasing_during_a_full_sync_is_refused_in_words(world, operator):
    guest_id = primary(world, add_stay(world)).guest_id
    world.start_run(Run.Kind.FULL)
    assert "Erase once it has ended" in press_erase(operator, guest_id)
    assert f"Could not erase the guest {guest_id}" in operator.get(ACTIVITY).text
    assert not Erasure.objects.exists()


def test_erasing_while_a_stay_is_on_its_way_is_refused_in_words(world, operator, monkeypatch):
    monkeypatch.setattr(erase, "LONGEST_WAIT", 0)
    stay = add_stay(world, primaryGuest=named("Eva Roth", email="eva@roth.example"))
    guest_id = primary(world, stay).guest_id
    world.edit(stay, primaryGuest=named("Eva Roth", email="eva@work.example"))
    world.engine.fail("/records$", method="POST", times=None)
    world.deliver(stay)
    world.drain()
    assert "on its way to the engine" in press_erase(operator, guest_id)
    assert not Erasure.objects.exists()


def test_a_deleted_stay_is_left_in_the_engine_until_its_guest_is_erased(world, operator):
    stay = add_stay(world)
    [held] = world.held(stay).values()
    world.account.delete_reservation(stay)
    world.full_sync()
    page = operator.get(LEFT).text
    assert stay in page
    assert guest_page(held.guest_id) in page
    press_erase(operator, held.guest_id)
    assert stay not in operator.get(LEFT).text


def test_the_first_erase_link_of_an_anonymised_stay_is_the_persons(world, operator):
    companions = [named("Omar Haddad")]
    stay = add_stay(world, primaryGuest=named("Eva Roth"), additionalGuests=companions)
    eva = primary(world, stay).guest_id
    world.edit(stay, primaryGuest=named("Anonymized Anonymized"))
    world.full_sync()
    placeholder = primary(world, stay).guest_id

    page = operator.get(object_page(stay)).text
    assert page.partition('">Erase…')[0].endswith(guest_page(eva))
    assert f'{guest_page(placeholder)}">Erase…' not in page

    page = operator.get(guest_page(placeholder)).text
    assert guest_page(eva) in page.partition("only the placeholder")[2]
    assert "Erase the guest" not in page
    assert f"The engine has the person under {eva}" in press_erase(operator, placeholder)
    assert not Erasure.objects.exists()


def test_an_object_says_when_it_sends_only_people_whom_the_engine_knows(world, operator):
    companions = [named("Omar Haddad")]
    stay = add_stay(world, primaryGuest=named("Eva Roth"), additionalGuests=companions)
    press_erase(operator, primary(world, stay).guest_id)
    assert SECOND_WAY not in operator.get(object_page(stay)).text

    world.edit(stay, primaryGuest=named("Eva Marti"))
    world.full_sync()
    assert SECOND_WAY in operator.get(object_page(stay)).text


def test_a_deferred_object_says_what_it_may_be_waiting_for(world, viewer):
    stay = add_stay(world)
    ApaleoObject.objects.filter(object_id=stay).update(state="DEFERRED")
    assert "another stay with the same email" in viewer.get(object_page(stay)).text
