import json
from io import StringIO

import pytest
from django.core.management import call_command

from tests.harness import leaks


def preview(*options):
    out = StringIO()
    call_command("preview", *options, stdout=out, stderr=StringIO())
    return out.getvalue()


def report(*options):
    [found] = json.loads(preview("--json", *options))["connections"]
    return found


@pytest.fixture
def regular(world):
    guest = world.account.person()
    for _ in range(9):
        world.account.add_reservation(primaryGuest=guest, booker=guest)


def test_it_foretells_the_sync_and_writes_nowhere(world):
    person, book = world.account.person, world.account.add_reservation
    stays = [book(age=90 - n, primaryGuest=person(email="desk@lakeview.example")) for n in range(3)]
    book(primaryGuest=person(email="ikeller.4711@guest.booking.com", phone=None))
    book(primaryGuest=person(email=None, phone="555 31"))
    before = sorted(leaks.database_text())

    found, text = report(), preview()

    assert {request.method for request in world.engine.requests} == {"GET"}
    assert sorted(leaks.database_text()) == before
    assert leaks.found_in(text + str(found), leaks.private_values(world)) == []
    assert (found["recordsWithOnlyRelayAlias"], found["recordsWithoutIdentifier"]) == (1, 1)
    examples = f"e.g. on {stays[1]}, {stays[2]}"
    assert f"2  emails withheld because someone else has them, {examples}" in text
    run = world.full_sync()
    assert found["guests"] == len(world.tenant.graph.guests)
    assert (found["records"], found["withheld"][0]["count"]) == (
        run.records_submitted,
        run.contacts_withheld,
    )


def test_the_advised_threshold_keeps_a_regular_whole(world, regular):
    assert (report()["guestsPastThreshold"], report()["advisedThreshold"]) == (1, 100)

    assert "reviewThreshold is now 100" in preview("--set-threshold")

    run = world.full_sync()
    assert (run.guests_created, run.reviews_queued) == (1, 0)


def test_the_advice_leaves_room_for_twice_the_most_frequent_guest(world):
    guest = world.account.person()
    for _ in range(30):
        world.account.add_reservation(primaryGuest=guest, booker=guest)

    assert report()["advisedThreshold"] == 200


def test_the_threshold_is_never_lowered(world, regular):
    world.tenant.graph.review_threshold = 500

    assert report("--set-threshold")["thresholdSet"] == 500


def test_it_names_the_entries_that_cost_most_duplicates(world):
    book = world.account.add_reservation
    unnamed = [book(primaryGuest={"lastName": "TBA"}, age=90 - n) for n in range(3)]
    name = {"firstName": "Ottilie", "lastName": "Brandstetter"}
    book(primaryGuest=name | {"email": "ottilie@example.org"}, age=80)
    by_agency = book(primaryGuest=name | {"email": "o.4711@guest.booking.com"})

    found, text = report(), preview()

    costs = [(entry["cause"], entry["count"]) for entry in found["costliestEntries"]]
    assert (costs, found["likelyDuplicates"]) == ([("PLACEHOLDER", 3), ("RELAY", 1)], 4)
    assert f"3  with a placeholder name, e.g. on {', '.join(unnamed)}" in text
    assert f"1  with only an online agency's alias, e.g. on {by_agency}" in text


def test_each_shared_email_is_named_by_who_has_it_and_not_by_its_value(world):
    book = world.account.add_reservation
    name = {"firstName": "Ottilie", "lastName": "Brandstetter"}
    book(primaryGuest=name | {"email": "ottilie@example.org"}, age=99)
    expected = []
    for email in ("desk@lakeview.example", "tours@agency.example"):
        owner = book(primaryGuest=world.account.person(email=email), age=90)
        borrower = book(primaryGuest=name | {"email": email})
        expected.append(f"1  with the email of the primary guest on {owner}, e.g. on {borrower}")

    text = preview()

    assert [line for line in expected if line not in text] == []
    assert ".example" not in text


def test_it_says_if_the_tenant_has_some_of_the_contacts_or_merges_by_likeness(world, regular):
    assert "The engine already knows" not in preview()
    assert "autoMergeThreshold" not in preview()

    world.full_sync()
    world.tenant.graph.auto_merge_threshold = 0.9

    assert report()["contactsInTenant"] > 0
    assert "The engine already knows" in preview()
    assert "autoMergeThreshold is lowered to 0.9" in preview()
