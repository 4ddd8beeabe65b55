"""Opens the released code's database. It looks only through commands, HTTP and the engine."""

import json
import re
from html import unescape

import pytest
import requests

from tests.harness import databases, leaks
from tests.harness.processes import eventually
from tests.harness.site import Site
from tests.upgrade.released import PASSWORD, REASONS, Released

DELIVERY_STATES = {
    "ignored": "IGNORED",
    "processed": "PROCESSED",
    "untried": "PENDING",
    "refused": "PENDING",
    "both_dismissed": "DISMISSED",
    "delivery_dismissed": "DISMISSED",
}


@pytest.fixture
def site(tmp_path):
    with databases.of_its_own() as url, Site(tmp_path) as site:
        site.environment |= {"DATABASE_URL": url, "CONNECTOR_DATA_DIR": tmp_path / "data"}
        yield site
    output = "\n".join(process.stdout + process.stderr for process in site.processes)
    assert "Traceback" not in output
    assert leaks.found_in(output, leaks.private_values(site)) == []


def test_the_released_database_is_kept_whole_and_its_work_goes_on(site):
    old = Released(site)
    held_before, asked_before = set(old.tenant.records), len(site.engine.requests)

    for looking in ("status", "preflight", "verify"):
        assert "earlier version" in site.command(looking).stderr

    # With no workers yet, the state stands as the migrations left it.
    new = Upgraded(old, site.serve("--only", "web"))
    the_api_answers_as_before(old, new)
    the_console_has_its_users_and_history(old, new)
    dismissals_and_decisions_stand(old, new)

    old.refuse(*REASONS)
    site.serve("--only", "workers")
    the_open_work_is_finished(old, new)
    dismissals_and_decisions_stand(old, new)
    sent = records_in(site.engine.requests[asked_before:])
    objects = {record["sourceObject"]["id"] for record in sent}
    assert objects == {old.stays["untried"], old.stays["refused"]}
    assert len(set(old.tenant.records) - held_before) == 2

    contacts_from_before_keep_their_person(old, new)
    verify_is_clean_once_the_dismissed_are_corrected(old, site)


class Upgraded:
    def __init__(self, old, served):
        self.old, self.served, self.sessions = old, served, {}

    def get(self, path):
        answer = self.served.api("GET", f"/connections/lakeview/{path}")
        assert answer.status_code == 200, answer.text
        return answer.json()

    def items(self, name):
        return self.get(name)["items"]

    def object(self, stay):
        return self.get(f"objects/reservation/{stay}")

    def delivery_states(self):
        states = {one["eventId"]: one["state"] for one in self.items("deliveries")}
        return {name: states[self.old.events[name]["id"]] for name in DELIVERY_STATES}

    def html(self, path, user="ada"):
        if user not in self.sessions:
            self.sessions[user] = self.log_in(user)
        answer = self.sessions[user].get(self.served.url + path, timeout=60)
        assert answer.status_code == 200
        assert "/login/" not in answer.url
        return answer.text

    def text(self, path, user="ada"):
        return " ".join(unescape(re.sub("<[^>]+>", " ", self.html(path, user))).split())

    def log_in(self, user):
        session, url = requests.Session(), f"{self.served.url}/admin/login/?next=/admin/"
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', session.get(url, timeout=60).text)
        form = {"username": user, "password": PASSWORD, "csrfmiddlewaretoken": token[1]}
        session.post(url, form, timeout=60)
        return session


def members(items, *names):
    return [{name: item[name] for name in names} for item in items]


def records_in(engine_requests):
    posts = [r for r in engine_requests if r.method == "POST" and r.path.endswith("/records")]
    return [
        one for post in posts for one in json.loads(post.body) if one["sourceSystem"] == "apaleo"
    ]


def the_api_answers_as_before(old, new):
    status, before = new.served.status(), old.said["status"]
    assert status["counters"].items() >= before["counters"].items()
    kept = ("syncPoints", "pendingEvents", "ignoredEvents", "splitsAwaitingPerson", "lastRefreshAt")
    assert members([status], *kept) == members([before], *kept)
    assert status["fullSyncOwed"]

    assert new.delivery_states() == DELIVERY_STATES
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
        assert new.delivery_states()[name] == "DISMISSED"
        found = new.text(f"/admin/search/?q={old.events[name]['id']}")
        assert re.search(f"Dismissed by ada:? {REASONS[name]}", found)

    [held] = new.object(old.stays["decided"])["heldGuestIds"]
    assert (held["guestId"], held["resolutionStatus"]) == (old.choice, "ACTIVE")
    assert "Chosen by ada" in page_of("decided")
    assert [split["objectId"] for split in new.items("splits")] == [old.stays["undecided"]]


def the_open_work_is_finished(old, new):
    def is_idle():
        status = new.served.status()
        waiting = status["pendingEvents"] or status["fullSyncOwed"]
        return not waiting and all(run["outcome"] for run in new.items("runs"))

    eventually(is_idle, within=180)

    processed = dict.fromkeys(("untried", "refused"), "PROCESSED")
    assert new.delivery_states() == DELIVERY_STATES | processed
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
    """The stranger comes first, so only rebuilt digests can tell that the email is taken."""

    def sent_for(guest):
        stay = old.account.add_reservation(primaryGuest=guest)
        old.account.deliver()
        roster = eventually(lambda: old.tenant.roster("reservation", stay))
        return roster["PRIMARY_GUEST", None].body["payload"]

    email = old.regular["email"]
    stranger = sent_for(old.account.person(firstName="Quentin", lastName="Zaugg", email=email))
    assert ("email" in stranger, stranger["person"]["withheld"]) == (False, {"email": email})
    assert sent_for(old.regular)["email"] == email


def verify_is_clean_once_the_dismissed_are_corrected(old, site):
    old.refuse()
    for name in REASONS:
        old.edit(name, notify=True)
    old.account.deliver()
    eventually(lambda: old.hotel.out_of_step() == [])

    done = site.command("verify")

    assert (done.returncode, "; 0 differ" in done.stdout) == (0, True), done.stdout
