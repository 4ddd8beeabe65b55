"""Opens a database of the release with format 1, which withheld nothing."""

import re

import pytest

from tests.harness.processes import eventually
from tests.upgrade.format_1 import REASONS, Format1
from tests.upgrade.upgraded import Upgraded

DELIVERY_STATES = {
    "ignored": "IGNORED",
    "processed": "PROCESSED",
    "untried": "PENDING",
    "refused": "PENDING",
    "both_dismissed": "DISMISSED",
    "delivery_dismissed": "DISMISSED",
}


@pytest.mark.both_databases
@pytest.mark.slow
def test_the_released_database_is_kept_whole_and_its_work_goes_on(site):
    old = Format1(site)
    held_before = set(old.tenant.records)

    for looking in ("status", "preflight", "verify"):
        assert "earlier version" in site.command(looking).stderr

    new = Upgraded(site)
    the_api_answers_as_before(old, new)
    the_console_has_its_users_and_history(old, new)
    dismissals_and_decisions_stand(old, new)

    old.refuse(*REASONS)
    site.serve("--only", "workers")
    the_open_work_is_finished(old, new)
    dismissals_and_decisions_stand(old, new)
    assert new.objects_sent() == {old.stays["untried"], old.stays["refused"]}
    assert len(set(old.tenant.records) - held_before) == 2

    contacts_from_before_keep_their_person(old, new)
    verify_is_clean_once_the_dismissed_are_corrected(old, new)


def delivery_states(old, new):
    states = {one["eventId"]: one["state"] for one in new.items("deliveries")}
    return {name: states[old.events[name]["id"]] for name in DELIVERY_STATES}


def members(items, *names):
    return [{name: item[name] for name in names} for item in items]


def the_api_answers_as_before(old, new):
    status, before = new.served.status(), old.said["status"]
    assert status["counters"].items() >= before["counters"].items()
    kept = ("syncPoints", "pendingEvents", "ignoredEvents", "splitsAwaitingPerson", "lastRefreshAt")
    assert members([status], *kept) == members([before], *kept)
    assert status["fullSyncOwed"]

    assert delivery_states(old, new) == DELIVERY_STATES
    for name, kept in {
        "deliveries": ("eventId", "eventType", "objectId", "receivedAt", "attempts", "reason"),
        "runs": ("id", "kind", "startedBy", "startedAt", "outcome", "done", "recordsSubmitted"),
        "splits": ("objectId", "guestId", "sourceRecordId", "currentGuestIds"),
    }.items():
        assert members(new.items(name), *kept) == members(old.said[name], *kept)
    kept = ("id", "state", "reason", "attempts", "submittedVersion", "heldGuestIds")
    objects = map(new.object, old.stays.values())
    assert members(objects, *kept) == members(old.said["objects"].values(), *kept)


def the_console_has_its_users_and_history(old, new):
    users = new.text("/admin/auth/user/", "root")
    assert all(row in users for row in ("ada Operator", "vic Viewer", "root Superuser"))
    page = "/admin/connections/connection/lakeview/change/"
    assert "Refresh guest ids" in new.text(page, "ada")
    assert "Refresh guest ids" not in new.text(page, "vic")

    tallies = old.said["tallies"]
    # By the minute, the chart counts what is stuck now in place of failed attempts.
    assert re.search(
        rf"{tallies['processed']} processed, ({tallies['failed']} failed|\d stuck)", new.text(page)
    )
    for path in ("/admin/guestgraph_apaleo/action/", page.replace("change", "history")):
        actions = new.text(path, "vic")
        assert actions.count("Dismissed 1 ") == 4
        assert all(said in actions for said in ("ada", f"Chose {old.choice}", *REASONS.values()))


def dismissals_and_decisions_stand(old, new):
    def page_of(name):
        return new.text(f"/admin/search/?q={old.stays[name]}")

    for name in ("both_dismissed", "object_dismissed"):
        assert re.search(f"Dismissed by ada:? {REASONS[name]}", page_of(name))
    for name in ("both_dismissed", "delivery_dismissed"):
        assert delivery_states(old, new)[name] == "DISMISSED"
        found = new.text(f"/admin/search/?q={old.events[name]['id']}")
        assert re.search(f"Dismissed by ada:? {REASONS[name]}", found)

    [held] = new.object(old.stays["decided"])["heldGuestIds"]
    assert (held["guestId"], held["resolutionStatus"]) == (old.choice, "ACTIVE")
    assert "Chosen by ada" in page_of("decided")
    assert [split["objectId"] for split in new.items("splits")] == [old.stays["undecided"]]


def the_open_work_is_finished(old, new):
    new.wait_until_idle()

    processed = dict.fromkeys(("untried", "refused"), "PROCESSED")
    assert delivery_states(old, new) == DELIVERY_STATES | processed
    were_open = {
        r["kind"]: new.get(f"runs/{r['id']}") for r in old.said["runs"] if not r["outcome"]
    }
    assert were_open["REFRESH"]["outcome"] == "SUCCEEDED"
    # It went on from its cursor, or it would have counted the first page twice.
    assert were_open["FULL"]["bookingsSeen"] == len(old.account.bookings)
    assert were_open["FULL"]["reservationsSeen"] >= len(old.account.reservations)
    known = {run["id"] for run in old.said["runs"]}
    later = [run for run in new.items("runs") if run["id"] not in known and run["kind"] == "FULL"]
    assert [run["why"] for run in later] == [old.said["whyRequested"]]
    assert new.served.status()["subscription"]["id"] == old.said["status"]["subscription"]["id"]


def contacts_from_before_keep_their_person(old, new):
    """The stranger comes first, so only the engine can tell that the email is taken."""

    def sent_for(guest):
        stay = old.account.add_reservation(primaryGuest=guest)
        old.account.deliver()
        roster = eventually(lambda: old.tenant.roster("reservation", stay))
        return roster["PRIMARY_GUEST", None].body["payload"]

    email = old.regular["email"]
    stranger = sent_for(old.account.person(firstName="Quentin", lastName="Zaugg", email=email))
    assert ("email" in stranger, stranger["person"]["withheld"]) == (False, {"email": email})
    assert sent_for(old.regular)["email"] == email


def verify_is_clean_once_the_dismissed_are_corrected(old, new):
    old.refuse()
    for name in REASONS:
        old.edit(name, notify=True)
    old.account.deliver()
    eventually(lambda: old.hotel.out_of_step() == [])

    new.assert_verify_is_clean()
