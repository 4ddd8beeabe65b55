"""An operator does each job in Chromium, against a running `serve`."""

import re

import pytest
from playwright.sync_api import expect

from sync.models import ApaleoObject, HeldGuestId, Run
from tests.console.browser import Operator
from tests.console.conftest import PASSWORD, account, refuse_a_reservation, split_a_guest
from tests.harness.processes import eventually


@pytest.mark.slow
@pytest.mark.real_time
def test_an_operator_does_every_job(page, world):
    account("on-call", "Operator", PASSWORD)
    held, owner = split_a_guest(world)
    stuck = refuse_a_reservation(world)
    served = world.serve()
    complaints, addresses = [], []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: addresses.append(request.url))

    page.goto(f"{served.url}/admin/")
    page.get_by_label("Username").fill("on-call")
    page.get_by_label("Password").fill(PASSWORD)
    operator = Operator(page, world, served.url)
    operator.press("Log in")

    sees_whether_everything_is_fine(operator)
    decides_a_split(operator, held, owner)
    mends_what_is_stuck(operator, stuck)
    finds_out_why_a_guest_is_missing(operator, stuck)
    looks_after_a_hotel(operator)
    pauses_exports_and_reloads(operator)
    refills_an_emptied_tenant(operator, stuck)
    follows_and_cancels_a_backfill(operator)

    operator.open("Activity")
    operator.sees("Cancelled the full sync")
    assert complaints == []
    assert [url for url in addresses if not url.startswith(served.url)] == []


def wait_for_runs(world):
    eventually(
        lambda: not (world.sync_state().full_sync_requested_at or Run.objects.open().exists())
    )


def sees_whether_everything_is_fine(operator):
    operator.sees(re.compile(r"Subscription\s+Active"))
    operator.sees(re.compile(r"Workers for deliveries\s+Alive"))
    operator.sees("A guest was split in the engine")
    operator.sees(re.compile(r"Pending\s+1 · oldest"))
    expect(operator.page.locator(".chart .failed").first).to_be_visible()
    wait_for_runs(operator.world)
    operator.world.connection().store(tenant_label="Renamed since the page was loaded")
    operator.sees("Renamed since the page was loaded")


def decides_a_split(operator, held, owner):
    operator.open("Splits", "Review")
    operator.page.get_by_label("Has the record").check()
    operator.press("Choose this guest")
    operator.sees("There is nothing to choose")
    operator.open("Overview", "lakeview")
    operator.press("Refresh guest ids")
    operator.sees("Succeeded", "h1")
    kept = HeldGuestId.objects.get(pk=held.pk)
    assert (kept.guest_id, kept.status, kept.decided_by) == (owner, "ACTIVE", "on-call")
    operator.search(owner)
    operator.open(held.object.object_id)
    operator.sees("Chosen by on-call")


def mends_what_is_stuck(operator, stuck):
    page, world = operator.page, operator.world
    operator.open("Deliveries")
    operator.filter("Connection", "lakeview")
    operator.filter("Reason", "The engine refused it")
    page.locator(".action-select").check()
    operator.press("Dismiss")
    page.get_by_label("Reason").fill("waiting for an engine fix")
    operator.press("Dismiss")
    operator.filter("State", "Dismissed")
    operator.sees("Dismissed by on-call: waiting for an engine fix")

    operator.open("Refused objects")
    page.locator("#action-toggle").check()
    operator.press("Take back")
    operator.sees("You took back 1 reservation")

    operator.open(stuck, "reservation/changed")
    operator.press("Retry now")
    operator.sees("Pending", "h1")
    eventually(lambda: world.row(stuck).attempts > 1)
    world.tenant.refuse = None

    def gets_through():
        # An attempt that was still on its way is refused, and sets a new wait.
        ApaleoObject.objects.awaiting_retry().retry_now()
        return world.hotel.in_step(stuck)

    eventually(gets_through)
    operator.sees("Processed", "h1")
    assert world.hotel.in_step(stuck)


def finds_out_why_a_guest_is_missing(operator, stay):
    world = operator.world
    guest = world.account.reservations[stay]["primaryGuest"]
    email = world.account.person()["email"]
    world.edit(stay, notify=False, primaryGuest=guest | {"email": email})
    operator.search(stay)
    operator.sees("Its booking")
    operator.press("Check now")
    operator.sees(re.compile(r"Primary guest\s+Differs in email"), "#check")
    operator.press("Fetch again")
    operator.sees("sent to the engine")
    operator.press("Check now")
    operator.sees("Apaleo and the engine agree")
    assert world.hotel.in_step(stay)


def looks_after_a_hotel(operator):
    world = operator.world
    operator.open("lakeview")
    operator.sees("ZRH")
    operator.press("Reconcile")
    operator.sees("Succeeded", "h1")
    operator.open("lakeview")
    operator.press("Remove subscription")
    assert world.account.subscriptions
    operator.press("Remove the subscription")
    assert not world.account.subscriptions
    operator.press("Restore subscription")
    assert world.account.subscriptions
    wait_for_runs(world)


def pauses_exports_and_reloads(operator):
    page, world = operator.page, operator.world
    operator.press("Pause")
    operator.press("Pause the connection")
    operator.sees("Paused", "h1")
    operator.press("Resume")
    operator.press("Export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text().startswith("objectType,")

    operator.open("Overview")
    good = world.file.read_text()
    world.file.write_text("connections: [")
    operator.press("Reload the file")
    operator.sees("Nothing was reloaded")
    world.file.write_text(good)
    operator.press("Reload the file")
    operator.press("Reload")
    operator.sees("You reloaded the file on 1 instance")
    wait_for_runs(world)
    operator.open("lakeview")


def refills_an_emptied_tenant(operator, stay):
    world = operator.world
    world.tenant.empty()
    operator.press("Reconcile")
    operator.sees("Failed", "h1")
    operator.open("lakeview")
    operator.sees("This connection has stopped")
    operator.press("Refill")
    operator.page.get_by_label("Type the connection's name").fill("lakeview")
    operator.press("Forget and refill")
    operator.sees("Succeeded", "h1")
    assert world.hotel.in_step(stay)
    operator.open("lakeview")


def follows_and_cancels_a_backfill(operator):
    world = operator.world
    world.account.generate(reservations=3000, seed=1)
    world.engine.record_latency = 0.02
    operator.press("Full sync")
    operator.page.get_by_label("Why").fill("an import")
    operator.press("Start the full sync")
    operator.sees(re.compile(r"of [\d,]+ · [\d.]+ a second · \d+ \w+ left"))
    operator.sees(re.compile(r"Started by\s+on-call\s+Why\s+an import"))
    operator.press("Cancel run")
    operator.press("Cancel the run")
    operator.sees("Cancelled by on-call")
    world.engine.record_latency = 0
