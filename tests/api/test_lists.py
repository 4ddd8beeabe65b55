import pytest
from django.utils import timezone

from sync.models import ApaleoObject, Run
from tests.api.answers import assert_problem
from tests.harness.processes import OPS_TOKEN

pytestmark = pytest.mark.both_databases

C = "/connections/lakeview"


def pages(world, path, between=lambda: None):
    found, cursor = [], ""
    while cursor is not None:
        page = world.api("GET", path + (cursor and f"&cursor={cursor}")).json()
        found.append(page["items"])
        cursor = page["nextCursor"]
        between()
    return found


def test_deliveries_come_newest_first_and_new_ones_shift_no_page(world):
    for number in range(6):
        world.deliver(f"R-{number}")

    found = pages(world, f"{C}/deliveries?limit=3", lambda: world.deliver("NEW-1"))

    ids = [[item["objectId"] for item in page] for page in found]
    assert ids == [["R-5", "R-4", "R-3"], ["R-2", "R-1", "R-0"]]


def test_deliveries_filter_by_state(world):
    world.deliver("R-1")
    world.deliver("F-1", "Folio")

    [[ignored]] = pages(world, f"{C}/deliveries?state=IGNORED")

    assert (ignored["eventType"], ignored["objectId"]) == ("folio/changed", None)
    assert pages(world, f"{C}/deliveries?state=PROCESSED") == [[]]


def test_runs_that_started_in_one_instant_are_each_listed_once(world):
    ids = [str(world.refresh().id) for _ in range(5)]
    Run.objects.exclude(id=ids[0]).update(started_at=timezone.now())

    listed = [run["id"] for page in pages(world, f"{C}/runs?limit=2") for run in page]

    assert (sorted(listed), listed[-1]) == (sorted(ids), ids[0])


def test_splits_list_only_the_ids_that_await_a_person(world, stay):
    [[split]] = pages(world, f"{C}/splits?limit=1")

    assert (split["objectId"], split["role"]) == (stay, "PRIMARY_GUEST")
    assert (split["resolutionStatus"], split["currentGuestIds"]) == ("RETIRED", [])


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=501", "limit=x", "cursor=x", "cursor=%00", "cursor=é:é", "state=x"]
)
def test_a_bad_query_is_refused_by_name(world, query):
    refusal = assert_problem(world.api("GET", f"{C}/deliveries?{query}"), 400, "invalid-request")

    assert refusal["detail"].startswith(query.partition("=")[0])


def test_the_cursor_of_one_list_is_refused_by_another(world):
    world.deliver("R-1")
    world.deliver("R-2")
    cursor = world.api("GET", f"{C}/deliveries?limit=1").json()["nextCursor"]

    assert_problem(world.api("GET", f"{C}/runs?cursor={cursor}"), 400, "invalid-request")


def test_an_object_shows_its_state_deliveries_and_held_ids(world, stay):
    shown = world.api("GET", f"{C}/objects/reservation/{stay}").json()

    roster = world.tenant.roster("reservation", stay)
    held = {(slot["role"], slot["position"]): slot["guestId"] for slot in shown["heldGuestIds"]}
    assert held == {slot: record.guest_id for slot, record in roster.items()}
    assert shown["state"] == "SUBMITTED"
    assert [delivery["state"] for delivery in shown["deliveries"]] == ["PROCESSED"]


def test_an_object_that_was_never_read_shows_its_waiting_delivery(world, stay):
    world.deliver("R-1")

    shown = world.api("GET", f"{C}/objects/reservation/R-1").json()

    assert (shown["state"], shown["heldGuestIds"], len(shown["deliveries"])) == ("UNREAD", [], 1)


@pytest.mark.parametrize("path", ["booking/{}", "folio/{}", "reservation/x", "reservation/{}%00"])
def test_an_unknown_object_is_not_found(world, stay, path):
    assert_problem(world.api("GET", f"{C}/objects/{path.format(stay)}"), 404, "not-found")


def test_a_retry_makes_only_pending_deliveries_due(world, stay):
    world.tenant.refuse = lambda record: True
    world.deliver(world.account.add_reservation())
    world.drain()
    assert not world.is_due()

    assert world.api("POST", f"{C}/deliveries/retry").json() == {"retried": 1}
    assert ApaleoObject.objects.due().count() == 1


@pytest.mark.parametrize("host", ["10.1.2.3:8081", "the_connector"])
def test_a_list_is_paged_under_any_host_and_sets_no_cookie(world, host):
    world.deliver("R-1")
    world.deliver("R-2")
    headers = {"Authorization": f"Bearer {OPS_TOKEN}", "Host": host}

    answer = world.web.get(f"{C}/deliveries?limit=1", headers=headers)

    assert answer.json()["nextCursor"]
    assert not answer.cookies
