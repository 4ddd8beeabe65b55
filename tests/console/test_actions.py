import pytest

from deliveries.models import Delivery
from sync.models import HeldGuestId, Run
from tests.console.conftest import (
    DELIVERIES,
    LAKEVIEW,
    REFUSED,
    SPLITS,
    add_deliveries,
    add_failing,
    object_page,
    press,
    refuse_a_reservation,
    split_a_guest,
)
from tests.harness import leaks


def test_a_full_sync_asks_first_and_a_second_run_is_turned_down(operator):
    assert "Start a full sync of lakeview?" in press(operator, LAKEVIEW, action="full_sync")
    assert not Run.objects.exists()
    press(operator, LAKEVIEW, action="full_sync", confirmed="yes", why="a new property")
    assert "Nothing new was started" in press(operator, LAKEVIEW, action="reconcile")
    assert list(Run.objects.values_list("started_by", "why")) == [("on-call", "a new property")]


@pytest.mark.parametrize("reason", ["", "a\0b", "x" * 301])
def test_nothing_is_dismissed_without_a_usable_reason(operator, reason):
    [one] = add_deliveries(1)
    form = {"action": "dismiss", "_selected_action": one.pk, "confirmed": "yes", "reason": reason}
    assert "errorlist" in press(operator, DELIVERIES, **form)
    assert Delivery.objects.get().state == "PENDING"


def test_acting_on_all_that_match_reaches_past_the_page_and_no_further(world, operator):
    world.connect("alpine")
    first, *_ = add_failing(60, "Apaleo is down")
    add_failing(2, "Something else")
    add_failing(2, "Apaleo is down", "alpine")
    url = f"{DELIVERIES}?connection=lakeview&reason=Apaleo+is+down"
    form = {"action": "dismiss", "_selected_action": first.pk, "select_across": "1"}
    assert "Dismiss 60 reservations of lakeview?" in press(operator, url, **form)
    press(operator, url, **form, confirmed="yes", reason="test data")
    assert Delivery.objects.with_status("DISMISSED").count() == 60


def test_a_dismissed_object_is_revived_by_taking_back_and_not_by_a_retry(world, operator):
    stuck = refuse_a_reservation(world)
    pk = world.row(stuck).pk
    press(operator, REFUSED, action="dismiss", _selected_action=pk, confirmed="yes", reason="known")
    assert "None of it waits" in press(operator, REFUSED, action="retry", _selected_action=pk)
    assert world.row(stuck).due_at is None
    press(operator, REFUSED, action="take_back", _selected_action=pk)
    assert world.row(stuck).due_at is not None


def test_an_action_leads_back_only_into_the_console(operator):
    [one] = add_deliveries(1)
    form = {"action": "retry", "_selected_action": one.pk, "back": "//elsewhere.example/admin/"}
    assert operator.post(DELIVERIES, form)["Location"] == DELIVERIES


def test_a_rows_page_acts_on_that_row_alone_and_leads_back_to_it(operator):
    one, _ = add_deliveries(2)
    url = f"{DELIVERIES}{one.pk}/change/"
    assert "Dismiss 1 reservation of lakeview?" in press(
        operator, url, action="dismiss", select_across="1"
    )
    form = {"action": "dismiss", "confirmed": "yes", "reason": "known"}
    assert operator.post(url, form)["Location"] == url
    assert list(Delivery.objects.with_status("DISMISSED")) == [one]


def test_fetching_again_finishes_the_objects_deliveries(world, operator):
    stuck = refuse_a_reservation(world)
    world.tenant.refuse = None
    world.later(10)
    press(operator, object_page(stuck), action="fetch")
    assert Delivery.objects.get().state == "PROCESSED"


def test_an_object_that_never_arrived_can_be_checked_and_fetched(world, operator):
    world.full_sync()
    missed = world.account.add_reservation(primaryGuest=world.account.person())
    world.later()
    checked = press(operator, object_page(missed), action="compare")
    assert "Not in the engine" in checked
    assert leaks.found_in(checked, leaks.private_values(world)) == []
    assert "Apaleo has no such" in press(operator, object_page("NONE-1"), action="compare")
    assert "sent to the engine" in press(operator, object_page(missed), action="fetch")
    assert world.hotel.in_step(missed)


@pytest.mark.slow
@pytest.mark.parametrize(("side", "named"), [("apaleo", "Apaleo"), ("engine", "The engine")])
def test_an_outage_is_told_in_plain_words(world, operator, side, named):
    held, _ = split_a_guest(world)
    getattr(world, side).fail(times=None)
    url = object_page(held.object.object_id)
    assert f"Nothing could be compared. {named}" in press(operator, url, action="compare")
    assert f"Nothing was fetched. {named}" in press(operator, url, action="fetch")
    if side == "engine":
        assert "you cannot choose now" in operator.get(f"{SPLITS}{held.pk}/change/").text
    else:
        assert "not removed. Apaleo" in press(operator, LAKEVIEW, action="remove", confirmed="yes")


def test_a_pick_must_be_a_candidate_and_overrules_none_unseen(world, operator):
    held, owner = split_a_guest(world)
    url = f"{SPLITS}{held.pk}/change/"
    assert "Nothing was stored" in press(operator, url, action="decide", guest_id="someone-else")
    press(operator, url, action="decide", guest_id=held.guest_id)
    assert "meanwhile, by on-call" in press(operator, url, action="decide", guest_id=owner)
    assert HeldGuestId.objects.get(pk=held.pk).guest_id == held.guest_id


def test_a_retired_id_is_offered_the_owner_of_its_record(world, operator):
    held, owner = split_a_guest(world)
    HeldGuestId.objects.filter(pk=held.pk).update(status="RETIRED", current_guest_ids=[])
    assert f'value="{owner}"' in operator.get(f"{SPLITS}{held.pk}/change/").text
    press(operator, f"{SPLITS}{held.pk}/change/", action="decide", guest_id=owner)
    assert HeldGuestId.objects.get(pk=held.pk).guest_id == owner
