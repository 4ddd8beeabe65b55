import re
from collections import Counter, defaultdict

import phonenumbers
import pytest

from benchmarks import bare_client
from benchmarks.scoring import score
from guestgraph_apaleo.sandbox import Apaleo

from . import contracts
from .contracts import needs_contracts

EVERY_KIND = {
    *("desk", "agency", "assistant", "family", "handed on", "booker's contact", "alias"),
    *("case", "accents", "spelling", "swapped", "initial", "second surname", "typo"),
    *("bare surname", "namesake", "placeholder", "filler"),
    *("national phone", "national phone of no known country"),
    *("tax id", "additional number", "untyped document"),
}


@pytest.fixture
def dirty(account):
    account.generate(1000, dirty=True)
    return account


def entries(account):
    for place, truth in account.truth.items():
        yield account.entry(place), truth


def passes_luhn(digits):
    doubled = "".join(str(int(d) * (1 + at % 2)) for at, d in enumerate(reversed(digits)))
    return sum(map(int, doubled)) % 10 == 0


def test_the_truth_covers_every_entry_and_every_kind_of_dirt(dirty):
    objects = [("booking", id) for id in dirty.bookings]
    objects += [("reservation", id) for id in dirty.reservations]
    places = {place[:3] for place in dirty.truth}
    assert places == {(*key, slot) for key in objects for slot in dirty.people(*key)}
    assert len(dirty.reservations) == 1000
    assert {kind for truth in dirty.truth.values() for kind in truth.dirt} == EVERY_KIND


def test_bookings_without_a_stay_and_large_ones_can_be_dirty(account):
    account.generate(10, bookings=300, dirty=True)
    account.generate(900, bookings=60, dirty=True, seed=2)
    assert (len(account.reservations), len(account.bookings)) == (910, 360)


def test_one_seed_makes_the_same_people(dirty):
    with Apaleo() as other:
        again = other.add_account("LAKE")
        again.generate(1000, dirty=True)
    assert list(entries(again)) == list(entries(dirty))


def test_regulars_come_often_and_each_placeholder_once(dirty):
    records = Counter(truth.person for truth in dirty.truth.values())
    assert sum(count > 20 for count in records.values()) >= 3
    assert {records[t.person] for t in dirty.truth.values() if "placeholder" in t.dirt} == {1}


def test_a_contact_is_one_persons_own_and_the_same_on_each_of_their_entries(dirty):
    owners = defaultdict(set)
    for entry, truth in entries(dirty):
        if "email" in truth.own:
            owners["email", entry["email"].strip().lower()].add(truth.person)
        if "document" in truth.own:
            number = entry["identificationNumber"].replace(" ", "").upper()
            owners["document", number].add(truth.person)
        if "phone" in truth.own:
            number = phonenumbers.parse(entry["phone"], entry.get("address", {}).get("countryCode"))
            assert phonenumbers.is_valid_number(number)
            owners["phone", number.national_number].add(truth.person)
    assert {len(people) for people in owners.values()} == {1}
    assert len({(kind, *people) for (kind, _), people in owners.items()}) == len(owners)


def test_the_register_knows_cards_and_tax_ids_but_no_stopgap(apaleo, dirty):
    comments = [stay.get("comment", "") for stay in dirty.reservations.values()]
    numbers = [found[0] for text in comments if (found := re.search(r"\d[\d .-]{13,}\d", text))]
    cards = {number for number in numbers if passes_luhn(re.sub(r"\D", "", number))}
    assert set() < cards < set(numbers)
    assert cards <= apaleo.card_values
    assert {e["personalTaxId"] for e, _ in entries(dirty) if "personalTaxId" in e} < (
        apaleo.person_values
    )
    assert not {"Anonymized", "Unknown", "000000", "noemail@hotel.example"} & apaleo.person_values


@needs_contracts
def test_a_dirty_account_answers_as_the_swagger_says(api, account):
    account.generate(200, dirty=True)
    for path in ("reservations?pageSize=200", "bookings?pageSize=200&expand=reservations"):
        response = api.get(f"/booking/v1/{path}")
        contracts.check_apaleo_answer("GET", f"/booking/v1/{path}", 200, response.content)


@pytest.mark.slow
def test_posted_as_they_are_the_values_ruin_the_graph(dirty, graph_api):
    bare_client.post_account(dirty, graph_api)
    result = score(dirty.truth, graph_api)
    assert 800 < result.people < 1000
    assert result.misplaced_people > 250
    assert result.reviews >= result.contact_reviews > 1000
