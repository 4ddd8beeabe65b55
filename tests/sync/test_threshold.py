"""The connector raises the tenant's review threshold before a regular passes it, where it may."""

import json
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from sync import fetch
from sync.erasure.find import find
from sync.mapping.versions import Key
from sync.models import WithheldContact
from sync.submit.path import Submission
from sync.tenant.threshold import threshold_for
from tests.harness import crm
from tests.harness.health import OK, health_of
from tests.people.entries import arrive, booker_of, change, guest_of


@pytest.fixture
def regular(world):
    world.full_sync()
    return world.account.person()


def stays(world, guest, times, **fields):
    """Unless she is the `booker` too, each makes one record of the guest."""
    ids = [world.account.add_reservation(primaryGuest=guest, **fields) for _ in range(times)]
    for stay in ids:
        world.deliver(stay)
    world.drain()
    return ids


def rooms_in_her_name(world, booker, count):
    [first] = stays(world, booker, 1, booker=booker)
    return [first, *stays(world, booker, count - 1, booking_id=first.partition("-")[0])]


def guest_ids_of(world, guest):
    records = world.tenant.records.values()
    return {r.guest_id for r in records if r.body["payload"]["lastName"] == guest["lastName"]}


def threshold(world):
    return world.tenant.graph.review_threshold


def activity():
    return list(LogEntry.objects.order_by("pk").values_list("change_message", flat=True))


def command(*arguments):
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue()


def listed(world, guest_id):
    return find(Clients.open(world.connection(), RetryPolicy()), guest_id).records


@pytest.mark.parametrize(("records", "wanted"), [(11, 100), (50, 100), (101, 300), (1500, 2000)])
def test_it_goes_to_twice_the_records_in_whole_hundreds(records, wanted):
    assert threshold_for(records) == wanted


def test_a_regular_who_books_for_herself_stays_one_guest_in_a_new_tenant(world, regular, log):
    stays(world, regular, 5, booker=regular)
    assert (threshold(world), health_of(world)) == (10, OK)

    stays(world, regular, 1, booker=regular)

    assert (threshold(world), len(guest_ids_of(world, regular))) == (100, 1)
    assert (health_of(world), world.tenant.graph.reviews) == (OK, {})
    assert activity() == ["Raised the tenant's reviewThreshold from 10 to 100"]
    assert "lakeview: the connector raised the tenant's reviewThreshold from 10 to 100" in log.text


def test_a_backfill_counts_the_records_of_the_page_that_is_on_its_way(world):
    regular = world.account.person()
    for _ in range(8):
        world.account.add_reservation(primaryGuest=regular, booker=regular)

    run = world.full_sync()

    assert (run.guests_created, run.reviews_queued, threshold(world)) == (1, 0, 100)


def test_two_workers_do_not_pass_it_together(world, regular):
    stays(world, regular, 9)
    clients = Clients.open(world.connection(), RetryPolicy())
    tenth = Key("reservation", world.account.add_reservation(primaryGuest=regular))
    on_its_way = Submission(clients, fetch.fetch(clients.apaleo, [tenth]))

    arrive(world, regular)
    on_its_way.complete()
    world.settle()

    assert (len(guest_ids_of(world, regular)), threshold(world)) == (1, 100)


def test_it_is_never_lowered(world, regular):
    world.tenant.graph.review_threshold = 5000

    stays(world, regular, 12)

    assert (threshold(world), activity()) == (5000, [])


def test_the_file_can_keep_it_and_health_then_warns_in_time(world, regular):
    world.change("lakeview", keepReviewThreshold=True)
    stays(world, regular, 7)
    assert health_of(world) == OK

    stays(world, regular, 1)
    state, reasons = health_of(world)
    assert (state, len(guest_ids_of(world, regular))) == ("WARNING", 1)
    for words in ("8 records", "of 10", "keepReviewThreshold", "preview lakeview --set-threshold"):
        assert words in reasons

    stays(world, regular, 4)
    assert (threshold(world), len(guest_ids_of(world, regular))) == (10, 3)

    command("preview", "--set-threshold")
    assert health_of(world) == OK
    stays(world, regular, 1)
    assert len(guest_ids_of(world, regular)) == 1


@pytest.mark.parametrize("is_the_regular", [True, False])
def test_a_record_of_another_source_keeps_it(world, regular, is_the_regular):
    customer = regular if is_the_regular else world.account.person()
    crm.add_customer(world.tenant, customer)
    stays(world, customer, 1)

    stays(world, regular, 11)

    assert (threshold(world), activity()) == (10, [])
    assert "another source system" in health_of(world)[1]


def test_so_does_one_that_her_profile_hides(world, regular):
    stays(world, regular, 2)
    crm.add_customer(world.tenant, regular)

    stays(world, regular, 9)

    assert threshold(world) == 10


def test_a_source_that_turns_up_after_a_raise_is_told_once(world, regular, log):
    stays(world, regular, 11)

    for _ in range(2):
        customer = world.account.person()
        crm.add_customer(world.tenant, customer)
        stays(world, customer, 1)

    _, told = activity()
    assert "another source system" in told
    assert told.endswith("it was 10")
    assert log.text.count("another source system") == 1


def test_a_refused_raise_stops_nothing_and_shows_in_health(world, regular):
    world.engine.fail("/config/matching", 403, times=None, method="PUT")

    stays(world, regular, 11)

    world.assert_converged()
    assert "refused to raise" in health_of(world)[1]


def test_preflight_and_preview_say_what_will_happen(world):
    customer = world.account.person()
    world.account.add_reservation(primaryGuest=customer)

    def foretold():
        [report] = json.loads(command("preview", "--json"))["connections"]
        return report["raisesThreshold"], command("preflight"), command("preview")

    raises, *texts = foretold()
    assert raises
    assert all("The connector raises it" in text for text in texts)

    crm.add_customer(world.tenant, customer)
    raises, *texts = foretold()
    assert raises
    assert all("To prevent that, put keepReviewThreshold" in text for text in texts)

    world.full_sync()
    raises, *texts = foretold()
    assert not raises
    assert all("alone, since the tenant has records of another source" in text for text in texts)


def test_preview_raises_no_threshold_but_that_of_the_connections_own_tenant(world, regular):
    stays(world, regular, 1)
    other = world.engine.add_tenant()
    world.change("lakeview", engineApiKey=other.key)

    with pytest.raises(CommandError):
        command("preview", "--set-threshold")

    assert other.graph.review_threshold == 10


def test_once_it_is_no_longer_kept_health_is_silent_and_the_next_stay_raises_it(world):
    world.change("lakeview", keepReviewThreshold=True)
    regular = world.account.person()
    for _ in range(14):
        world.account.add_reservation(primaryGuest=regular, booker=regular)
    world.full_sync()
    assert "28 records" in health_of(world)[1]

    world.change("lakeview", keepReviewThreshold=False)
    assert health_of(world) == OK
    stays(world, regular, 1)

    assert len(guest_ids_of(world, regular)) == 1


def test_a_room_that_the_threshold_split_off_is_not_taken_for_unmerged(world, regular):
    world.change("lakeview", keepReviewThreshold=True)
    rooms = rooms_in_her_name(world, regular, 14)
    assert len(listed(world, booker_of(world, rooms[0]))) == 15
    world.tenant.graph.review_threshold = 100

    change(world, rooms[3], regular | {"birthDate": "1971-05-17"})

    assert guest_ids_of(world, regular) == {guest_of(world, rooms[3])}
    assert not WithheldContact.objects.exists()
    world.assert_converged()


def test_past_it_a_regulars_stay_still_goes_to_a_relative_and_her_list_is_whole(world, regular):
    world.change("lakeview", keepReviewThreshold=True)
    regular |= {"firstName": "Daniel"}
    *earlier, last = stays(world, regular, 12)
    his = guest_of(world, last)

    change(world, last, regular | {"firstName": "Daniela"})

    assert guest_of(world, last) != his
    assert set(WithheldContact.objects.values_list("difference", flat=True)) == {"FIRST_NAME"}
    assert len(listed(world, guest_of(world, earlier[0]))) == 12


def test_at_the_highest_threshold_a_spent_contact_is_withheld(world, regular, monkeypatch):
    for module in ("sync.people.directory", "sync.tenant.threshold"):
        monkeypatch.setattr(f"{module}.HIGHEST_THRESHOLD", 12)
    first, *_ = stays(world, regular, 14)

    stays(world, regular, 2)

    assert (threshold(world), len(guest_ids_of(world, regular))) == (12, 2)
    assert not world.tenant.graph.reviews
    assert set(WithheldContact.objects.values_list("difference", flat=True)) == {"SPENT"}
    assert len(listed(world, guest_of(world, first))) == 16


def test_many_reviews_alone_are_no_reason_to_warn(world, regular):
    """Namesakes with one birth date and no contact in common are each put up for review."""
    name = {"firstName": regular["firstName"], "lastName": regular["lastName"]}
    for _ in range(12):
        world.account.add_reservation(primaryGuest=name | {"birthDate": "1975-06-07"})

    assert world.reconcile().reviews_queued > 50
    assert health_of(world) == OK
