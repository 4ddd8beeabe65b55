"""A search for an email or a phone finds the guests, and leaves no trace of the value."""

import pytest
from django.contrib.sessions.models import Session

from guestgraph_apaleo.admin.search import lookup
from guestgraph_apaleo.admin.search.typed import is_contact
from tests.console.conftest import (
    DELIVERIES,
    SEARCH,
    account,
    add_stay,
    guest_page,
    logged_in,
    named,
    object_page,
    press,
    primary,
    rows,
)
from tests.guests.erasing import erase
from tests.harness import crm, leaks
from tests.people.entries import add_rule

EMAIL = "quince@keller.example"
ANNA = named("Anna Keller", email=EMAIL, phone="+41446681800")


@pytest.fixture
def anna(world):
    return primary(world, add_stay(world, primaryGuest=ANNA))


def test_each_spelling_leads_to_the_guests_page(viewer, anna):
    for typed in [
        " Quince@Keller.Example ",
        f"Anna Keller <{EMAIL}>",
        f"mailto:{EMAIL}?subject=Erasure",
        f"({EMAIL})",
        f"_{EMAIL}_",
        f"'{EMAIL}'",
        f"\N{DOUBLE LOW-9 QUOTATION MARK}{EMAIL}\N{LEFT DOUBLE QUOTATION MARK},",
        f"[{EMAIL}](mailto:{EMAIL})",
        '"+41446681800"',
        "+41 44 668 18 00",
        "0041 (0)44 668-18-00",
        "Tel. \N{LEFT-TO-RIGHT EMBEDDING}+41446681800\N{POP DIRECTIONAL FORMATTING}",
    ]:
        assert viewer.post(SEARCH, {"q": typed})["Location"] == guest_page(anna.guest_id), typed


@pytest.mark.parametrize(
    "typed", ["XPGMSXGF-1", "F-123456789012", "12345678-1234-1234-1234-123456789012", ""]
)
def test_an_id_is_not_taken_for_a_contact(typed):
    assert not is_contact(typed)


def test_the_value_reaches_no_address_page_log_or_table(world, viewer, anna, log):
    world.connect("alpine")
    written = []
    for is_down in (False, True):
        if is_down:
            world.engine.fail(times=None)
        for typed, words in [
            (EMAIL, "Not found so far" if is_down else "Records"),
            ("+41446681800", "Not found so far" if is_down else "Records"),
            ("quince@elsewhere.example", "Not found so far" if is_down else "No guest has this"),
            ("quince@keller", "not one whole email"),
            ("0446681800", "Type a plus and the country code"),
            ("+41446681800123", "not a valid phone number"),
        ]:
            answer = viewer.post(SEARCH, {"q": typed, "list": DELIVERIES})
            written += [str(session.get_decoded()) for session in Session.objects.all()]
            page = viewer.get(answer["Location"]).text
            assert words in page, typed
            written += [answer["Location"], page]

    written += [log.text, leaks.database_text()]
    assert leaks.found_in("\n".join(written), {"quince", "446681800"}) == []
    assert not [request for request in world.apaleo.requests if "QUINCE" in request.path.upper()]


def test_a_contact_in_the_address_is_neither_searched_nor_repeated(world, viewer, anna):
    asked = world.engine.count() + world.apaleo.count()
    answer = viewer.get(SEARCH, {"q": EMAIL}, follow=True)
    assert answer.redirect_chain == [(SEARCH, 302)]
    assert "Type it into the search field" in answer.text
    assert world.engine.count() + world.apaleo.count() == asked


def test_every_guest_with_the_contact_is_listed_in_every_connection(world, viewer, anna):
    second = primary(world, add_stay(world, primaryGuest=ANNA))
    [apart] = world.tenant.unmerge(anna.guest_id, [second.source_record_id])
    world.connect("alpine")
    elsewhere = primary(world, add_stay(world, "alpine", primaryGuest=ANNA), "alpine")
    assert sorted(rows(press(viewer, SEARCH, q=EMAIL))) == sorted(
        [[anna.guest_id, "lakeview"], [apart, "lakeview"], [elsewhere.guest_id, "alpine"]]
    )


def test_everyone_who_has_used_it_is_listed_and_an_operator_sees_names(
    world, viewer, operator, anna, log
):
    bruno = primary(world, add_stay(world, primaryGuest=named("Bruno Keller", email=EMAIL)))
    # Her phone is withheld from Cleo, who has never used the email.
    add_stay(world, primaryGuest=named("Cleo Roth", phone=ANNA["phone"]))

    assert rows(press(operator, SEARCH, q=EMAIL)) == [
        ["Anna Keller", anna.guest_id, "lakeview"],
        ["Bruno Keller", bruno.guest_id, "lakeview"],
    ]
    as_viewer = press(viewer, SEARCH, q=EMAIL)
    assert rows(as_viewer) == [[anna.guest_id, "lakeview"], [bruno.guest_id, "lakeview"]]
    sessions = [str(session.get_decoded()) for session in Session.objects.all()]
    written = [as_viewer, log.text, leaks.database_text(), *sessions]
    assert leaks.found_in("\n".join(written), {"Keller", "Bruno"}) == []


def test_one_who_used_it_is_found_after_its_holder_was_erased_and_deleted(world, viewer, anna):
    stay = add_stay(world, primaryGuest=named("Bruno Keller", email=EMAIL))
    erase(world, anna.object.object_id)

    bruno = primary(world, stay)
    assert viewer.post(SEARCH, {"q": EMAIL})["Location"] == guest_page(bruno.guest_id)


@pytest.mark.parametrize("has_stopped", [True, False])
def test_another_hotels_tenant_is_not_asked(world, viewer, anna, has_stopped):
    world.change("lakeview", engineApiKey=world.engine.add_tenant().key)
    if has_stopped:
        world.reconcile()
    world.engine.requests.clear()

    page = press(viewer, SEARCH, q=EMAIL)

    assert "The connection has stopped" in page
    assert "No guest has" not in page
    assert world.engine.count("GET", "/guests") == 0


@pytest.mark.parametrize(
    "typed", ["a1@guest.airbnb.com", "noemail@hotel.example", "desk@hotel.example"]
)
def test_a_value_that_finds_nobody_is_not_said_to_be_nobodys(world, viewer, typed):
    add_rule(world, "desk@hotel.example", "IGNORE")
    add_stay(world, primaryGuest=named("Bruno Keller", email=typed))

    assert "No guest has" not in press(viewer, SEARCH, q=typed)


def test_an_id_with_a_space_or_a_dash_is_found(viewer, anna):
    stay = anna.object.object_id
    booking = stay.partition("-")[0]
    answer = viewer.post(SEARCH, {"q": f"{booking[:3]} {booking[3:]}".lower()}, follow=True)
    assert answer.redirect_chain[-1][0] == object_page(booking, "booking")
    for whole, page in ((stay, object_page(stay)), (anna.guest_id, guest_page(anna.guest_id))):
        for typed in (whole.replace("-", " -"), whole.replace("-", "\N{EN DASH}")):
            assert viewer.post(SEARCH, {"q": typed}, follow=True).redirect_chain[-1][0] == page


def test_one_match_is_not_the_whole_answer_while_an_engine_is_silent(world, viewer, anna):
    world.connect("alpine", engineApiKey="not-the-key")
    page = press(viewer, SEARCH, q=EMAIL)
    assert rows(page) == [[anna.guest_id, "lakeview"]]
    assert "check engineApiKey" in page.partition("There may be more")[2]


def test_a_search_that_had_to_stop_goes_on_when_the_value_is_typed_again(viewer, anna, monkeypatch):
    with monkeypatch.context() as hurried:
        hurried.setattr(lookup, "PATIENCE", 0)
        assert 'name="from" value="lakeview"' in press(viewer, SEARCH, q=EMAIL)
    answer = viewer.post(SEARCH, {"q": EMAIL, "from": "lakeview"})
    assert answer["Location"] == guest_page(anna.guest_id)


def test_a_list_of_guests_that_is_cut_says_so(world, viewer, anna):
    world.tenant.graph.review_threshold = 1000
    for _ in range(100):
        crm.add_customer(world.tenant, ANNA)
    # The engine joined them by the email. Split off, each is a guest who has it.
    customers = world.tenant.graph.guests[anna.guest_id].records[1:]
    world.tenant.unmerge(anna.guest_id, [record.id for record in customers])

    assert "only some were looked at" in press(viewer, SEARCH, q=EMAIL)


def test_a_result_is_only_for_the_user_who_searched(viewer, operator):
    result = viewer.post(SEARCH, {"q": "a1@guest.airbnb.com"})["Location"]
    assert "relay address" in viewer.get(result).text
    assert "no longer kept" in operator.get(result).text


def test_an_account_with_no_group_cannot_search(world):
    assert logged_in(account("newcomer", "")).post(SEARCH, {"q": EMAIL}).status_code == 403
    assert world.engine.count() == 0


@pytest.mark.parametrize("email", [f"ida={EMAIL}", f"_{EMAIL}", f"o'{EMAIL}"])
def test_an_address_that_ends_like_anothers_is_read_whole(world, viewer, anna, email):
    ida = primary(world, add_stay(world, primaryGuest=named("Ida Kunz", email=email)))

    assert viewer.post(SEARCH, {"q": f"<{email}>"})["Location"] == guest_page(ida.guest_id)
