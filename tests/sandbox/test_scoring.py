import pytest

from benchmarks import bare_client, quality
from benchmarks.scoring import score
from guestgraph_apaleo.sandbox import Truth
from guestgraph_apaleo.sandbox.clock import read_instant
from tests.stays.lived import live

EMAIL = frozenset({"email"})
PLACEHOLDER = frozenset({"placeholder"})


class Scored:
    """Posts versions as they are, and keeps the truth that the test states."""

    def __init__(self, account, engine):
        self.account = account
        self.engine = engine
        self.truth = {}
        self.posted = set()

    def stay(self, entry, truth, booking_id=None):
        id = self.account.add_reservation(booking_id=booking_id, primaryGuest=entry)
        return self.post(id, truth)

    def edit(self, place, entry, truth):
        self.account.edit_reservation(place[1], primaryGuest=entry)
        return self.post(place[1], truth)

    def post(self, id, truth):
        bare_client.post_account(self.account, self.engine, self.posted)
        instant = read_instant(self.account.reservations[id]["modified"])
        place = ("reservation", id, ("PRIMARY_GUEST", None), instant)
        self.truth[place] = truth
        return place

    def result(self):
        return score(self.truth, self.engine)


@pytest.fixture
def scored(account, graph_api):
    return Scored(account, graph_api)


def test_the_score_counts_the_intruder_and_the_varied_name_that_was_parted(scored):
    scored.stay({"email": "a@b.example"}, Truth(1, EMAIL))
    scored.stay({"email": "a@b.example"}, Truth(1, EMAIL, varied=True))
    intruder = scored.stay({"email": "a@b.example"}, Truth(2))
    parted = scored.stay({"lastName": "Withheld"}, Truth(1, EMAIL, varied=True))
    scored.stay({"lastName": "No contact"}, Truth(1, varied=True))

    result = scored.result()
    assert (result.people, result.misplaced, result.parted) == (2, [intruder], [parted])
    assert (result.percent_joined, result.percent_split, result.reviews) == (50, 50, 0)


def test_a_superseded_record_in_another_guest_splits_its_person(scored):
    booked = scored.stay({"lastName": "Amsel"}, Truth(1))
    completed = scored.edit(booked, {"email": "a@b.example"}, Truth(1, EMAIL))

    result = scored.result()
    assert result.split == {1: [booked, completed]}
    assert (result.guests, result.fewest_guests) == (2, 1)


def test_two_rooms_of_one_booking_tie_a_persons_records(scored, account):
    first = scored.stay({"lastName": "Amsel"}, Truth(1))
    scored.stay({"lastName": "Amsel"}, Truth(1), account.reservations[first[1]]["bookingId"])
    assert list(scored.result().split) == [1]


def test_stays_with_no_booking_or_own_contact_in_common_are_no_split(scored):
    scored.stay({"phone": "+41792345678"}, Truth(1, frozenset({"phone 1"})))
    scored.stay({"phone": "+41792345679"}, Truth(1, frozenset({"phone 2"})))

    result = scored.result()
    assert (result.split, result.guests, result.fewest_guests) == ({}, 2, 2)


def test_a_placeholder_is_never_split_but_can_be_misplaced(scored):
    scored.stay({"email": "a@b.example"}, Truth(1, EMAIL))
    alone = scored.stay({"lastName": "TBA"}, Truth(2, dirt=PLACEHOLDER))
    inside = scored.edit(alone, {"email": "a@b.example"}, Truth(2, dirt=PLACEHOLDER))

    result = scored.result()
    assert (result.people, result.split, result.misplaced) == (1, {}, [inside])


def test_a_version_that_was_never_synced_is_unsent(account, graph_api):
    for wave in live(account, 20):
        if wave == 1:
            bare_client.post_account(account, graph_api)
            first_wave = set(account.truth)

    result = score(account.truth, graph_api)
    assert result.guest_of.keys() == first_wave
    assert set(result.unsent) == account.truth.keys() - first_wave
    assert not quality.unsent(account, result).met


def test_two_guests_are_a_strict_split_whatever_the_data_allows(scored):
    places = [scored.stay({"lastName": "Amsel"}, Truth(1)) for _ in range(2)]
    scored.stay({"email": "a@b.example"}, Truth(2, EMAIL))
    scored.stay({"email": "a@b.example"}, Truth(2, EMAIL))

    result = scored.result()
    assert (result.split, list(result.strictly_split)) == ({}, [1])
    assert set(result.strictly_split[1]) == set(places)


def test_only_a_stay_on_a_second_booking_is_a_return(scored, account):
    first = scored.stay({"lastName": "Amsel"}, Truth(1))
    scored.stay({"lastName": "Amsel"}, Truth(1), account.reservations[first[1]]["bookingId"])
    for _ in range(2):
        scored.stay({"lastName": "Drossel"}, Truth(2))
        scored.stay({"lastName": "Fink"}, Truth(3, dirt=frozenset({"crowd"})))

    result = scored.result()
    assert (result.returning, result.in_a_crowd) == ({2, 3}, {3})
