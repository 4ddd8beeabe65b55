from collections import Counter, defaultdict

import pytest

from benchmarks.scoring import booking_of, returning_people
from guestgraph_apaleo.sandbox import Apaleo
from tests.stays import play, returning

from . import contracts
from .contracts import needs_contracts


def generated(stays, how=play.as_they_happen):
    with Apaleo() as apaleo:
        account = apaleo.add_account("LAKE")
        list(how(account, returning.waves(account, stays)))
    return account


@pytest.fixture(scope="module")
def hotel():
    return generated(2000)


@pytest.fixture(scope="module")
def circles(hotel):
    """The people on the stays that each email booked."""
    people = defaultdict(set)
    for place, fact in hotel.truth.items():
        if place[0] == "reservation":
            people[hotel.bookings[booking_of(place)]["booker"]["email"].lower()].add(fact.person)
    return people


def test_accounts_have_up_to_200_travellers_and_regulars_up_to_100_stays(hotel, circles):
    stays = {(fact.person, at[1]) for at, fact in hotel.truth.items() if at[0] == "reservation"}
    assert len(hotel.reservations) == 2000
    assert max(Counter(person for person, _ in stays).values()) == 100
    assert {3, 8, 45, 70, 200} <= {len(people) for people in circles.values()}


def test_a_crowd_is_in_a_circle_of_over_50_with_no_own_contact_on_every_stay(hotel, circles):
    crowd = {fact.person for fact in hotel.truth.values() if "crowd" in fact.dirt}
    large = [people for people in circles.values() if len(people) > 50]
    assert len(large) == 3
    assert set() < crowd < set().union(*large)

    stays, stays_with_own = defaultdict(set), defaultdict(set)
    for (kind, id, *_), fact in hotel.truth.items():
        if kind == "reservation":
            stays[fact.person].add(id)
            for contact in fact.own:
                stays_with_own[fact.person, contact].add(id)
    reachable = {person for (person, _), ids in stays_with_own.items() if ids == stays[person]}
    assert crowd == set().union(*large) - reachable


def test_most_who_return_outside_a_crowd_never_give_an_email_of_their_own(hotel):
    people = returning_people(hotel.truth)
    people -= {fact.person for fact in hotel.truth.values() if "crowd" in fact.dirt}
    with_email = {fact.person for fact in hotel.truth.values() if "email" in fact.own}
    assert len(people - with_email) > len(people) / 2 > 200


def test_the_desks_email_has_exact_namesakes_with_two_homes(hotel):
    homes = defaultdict(dict)
    for place, fact in hotel.truth.items():
        entry = hotel.entry(place)
        if "desk" in fact.dirt and "address" in entry:
            name = entry.get("firstName"), entry["lastName"]
            homes[name][fact.person] = entry["address"]["addressLine1"]
    namesakes = [people for people in homes.values() if len(people) > 1]
    assert len(namesakes) >= 5
    assert all(len(set(people.values())) == len(people) for people in namesakes)


def test_names_vary_and_typos_are_rare(hotel):
    dirt = Counter(kind for fact in hotel.truth.values() for kind in fact.dirt)
    assert {"case", "accents", "middle name", "all in lastName", "nickname", "initial"} <= set(dirt)
    assert 0 < dirt["typo"] < 0.015 * len(hotel.truth)


def test_a_backfill_of_one_seed_finds_the_state_in_which_the_waves_end():
    played, backfill = generated(100), generated(100, play.as_a_backfill)
    assert len(backfill.versions) < len(played.versions)
    for id in played.reservations:
        assert backfill.people("reservation", id) == played.people("reservation", id)


@needs_contracts
def test_returning_guests_answer_as_the_swagger_says(api, account):
    next(play.as_a_backfill(account, returning.waves(account, 100)))
    for path in ("reservations?pageSize=200", "bookings?pageSize=200&expand=reservations"):
        response = api.get(f"/booking/v1/{path}")
        contracts.check_apaleo_answer("GET", f"/booking/v1/{path}", 200, response.content)
