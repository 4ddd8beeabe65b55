import json
from io import StringIO

import pytest
from django.core.management import call_command

from tests.api.answers import status_of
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
    assert f"2  emails withheld as another person's, such as on {stays[1]}, {stays[2]}" in text
    run = world.full_sync()
    assert (found["records"], found["withheld"][0]["count"]) == (
        run.records_submitted,
        run.contacts_withheld,
    )


def test_the_advised_threshold_keeps_a_regular_whole(world, regular):
    assert (report()["guestsPastThreshold"], report()["advisedThreshold"]) == (1, 40)

    assert "reviewThreshold is now 40" in preview("--set-threshold")

    run = world.full_sync()
    assert (run.guests_created, run.reviews_queued) == (1, 0)


def test_the_threshold_is_never_lowered(world, regular):
    preview("--set-threshold")
    for stay in list(world.account.reservations):
        world.account.delete_reservation(stay)

    assert report("--set-threshold")["thresholdSet"] == 40


def test_health_warns_of_reviews_until_the_threshold_is_raised(world, regular):
    def warns():
        return "--set-threshold" in " ".join(status_of(world)["health"]["reasons"])

    run = world.full_sync()
    assert status_of(world)["counters"]["reviewsQueued"] == run.reviews_queued > 10
    assert warns()

    preview("--set-threshold")
    world.reconcile()

    assert not warns()
