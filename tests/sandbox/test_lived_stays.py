from collections import defaultdict
from itertools import pairwise

import pytest

from benchmarks import bare_client
from benchmarks.scoring import score
from guestgraph_apaleo.sandbox import Apaleo
from guestgraph_apaleo.sandbox.apaleo import names, population
from tests.stays.lived import generate_lived, live

from . import contracts
from .contracts import needs_contracts

EVERY_KIND = {
    *("alias", "unmasked alias", "walk-in", "group room", "typed over", "placeholder", "filler"),
    *("desk", "agency", "assistant", "family", "booker's contact", "parent's document"),
    *("nickname", "middle name", "second surname", "all in lastName", "glued title", "cut short"),
    *("case", "accents", "spelling", "swapped", "initial", "namesake", "untyped document"),
    *("typo", "birth date typo", "email typo", "changed phone", "handed on"),
}


@pytest.fixture
def lived(account):
    for _ in live(account, 1000):
        pass
    return account


def entries(account):
    for place, truth in account.truth.items():
        yield account.entry(place), truth


def people_now(account):
    people = {id: account.people("reservation", id) for id in account.reservations}
    return people | {id: account.people("booking", id) for id in account.bookings}


def test_the_truth_covers_every_slot_of_every_version(account):
    slots = {}
    for _ in live(account, 200):
        for id, people in people_now(account).items():
            document = account.reservations.get(id) or account.bookings[id]
            slots[id, document["modified"]] = len(people)
    assert len(account.reservations) == 200
    assert (len(account.versions), len(account.truth)) == (len(slots), sum(slots.values()))


@pytest.mark.slow
def test_enough_stays_have_every_kind_of_dirt(account):
    for _ in live(account, 5000):
        pass
    assert {kind for truth in account.truth.values() for kind in truth.dirt} == EVERY_KIND


def test_the_versions_of_an_object_are_in_order_and_in_the_last_hour(lived):
    instants = defaultdict(list)
    for kind, id, instant in lived.versions:
        instants[kind, id].append(instant)
        assert 30 < lived.clock.time() - instant < 3600
    assert all(a < b for each in instants.values() for a, b in pairwise(each))
    assert sum(len(each) == 3 for each in instants.values()) > 600


@pytest.mark.slow
def test_a_backfill_finds_the_state_in_which_the_waves_end(lived):
    with Apaleo() as other:
        backfill = other.add_account("LAKE")
        generate_lived(backfill, 1000)
    assert people_now(backfill) == people_now(lived)
    assert len(backfill.versions) == len(people_now(lived))


def test_a_booking_has_the_present_status_of_each_of_its_stays(lived):
    for booking in lived.bookings.values():
        for summary in booking["reservations"]:
            assert summary["status"] == lived.reservations[summary["id"]]["status"]


def test_an_own_contact_is_one_persons_and_the_same_wherever_it_has_one_name(lived):
    values = defaultdict(set)
    for entry, truth in entries(lived):
        for contact in truth.own:
            if contact == "email":
                value = entry["email"].lower()
            elif contact.startswith("document"):
                value = entry["identificationNumber"]
            else:
                value = entry["phone"].replace(" ", "")[-7:]
            values[truth.person, contact].add(value)
    assert {len(each) for each in values.values()} == {1}
    assert len(set().union(*values.values())) == len(values)


@pytest.mark.slow
@pytest.mark.parametrize("field", ["title", "gender", "middleInitial", "secondLastName"])
@pytest.mark.parametrize("is_dirty", [True, False], ids=["dirty", "lived"])
def test_a_trait_is_filled_at_times_and_never_contradicts_itself(account, field, is_dirty):
    if is_dirty:
        account.generate(1000, dirty=True)
    else:
        generate_lived(account, 1000)

    values = defaultdict(set)
    for entry, truth in entries(account):
        values[truth.person].add(entry.get(field))
    assert any(None in each and len(each) > 1 for each in values.values())
    for each in values.values():
        assert len(each - {None, "Dr"}) <= 1 or each <= {None, "Dr", "Ms", "Mrs"}
    assert not any("secondLastName" in each["booker"] for each in account.bookings.values())


def test_every_first_name_has_one_gender():
    women, men = set(names.WOMEN), set(names.MEN)
    assert {*names.FIRST_NAMES, *population.FIRST_NAMES, *names.NICKNAMES} <= women ^ men


@pytest.mark.slow
@needs_contracts
def test_lived_stays_answer_as_the_swagger_says(api, account):
    for _ in live(account, 100):
        for path in ("reservations?pageSize=200", "bookings?pageSize=200&expand=reservations"):
            response = api.get(f"/booking/v1/{path}")
            contracts.check_apaleo_answer("GET", f"/booking/v1/{path}", 200, response.content)


@pytest.mark.slow
def test_posted_as_they_are_lived_stays_both_split_and_mix_people(account, graph_api):
    graph_api.set_threshold(100)
    posted = set()
    for _ in live(account, 300):
        bare_client.post_account(account, graph_api, posted)

    result = score(account.truth, graph_api)
    assert result.unsent == []
    assert result.percent_split > 20
    assert result.percent_misplaced > 5
