"""Opens a database of the release with format 2, which had a ledger of contact digests."""

import pytest

from tests.harness.processes import eventually
from tests.upgrade.release import FORMAT_2, Release
from tests.upgrade.tables import drop_hashes_of_the_erased, lost_between, read_tables
from tests.upgrade.upgraded import Upgraded

pytestmark = pytest.mark.both_databases

DROPPED_WITH_THE_LEDGER = {
    "sync_contact",
    "sync_withheldcontact.digest",
    *(f"sync_erasure.{column}" for column in ("companions", "keyed_by", "portrait")),
    *(f"sync_tenantstate.{column}" for column in ("erasure_key", "rebuild_cursor")),
    *(f"sync_tenantstate.{column}" for column in ("recent_reviews", "reviews_since")),
    "sync_tenantstate.recent_records_with_reviews",
}
# These told whose file was the newest, or had a fact that another row has too.
NO_LONGER_NEEDED = {
    *(f"sync_tenantstate.{column}" for column in ("keyed_by", "keyed_at", "bound_at")),
    *(f"sync_tenantstate.{column}" for column in ("stopped_binding", "dropped_through")),
    "connections_connection.account",
}


@pytest.fixture
def old(site):
    return Release(site, FORMAT_2)


@pytest.mark.slow
def test_the_database_is_kept_whole_and_its_work_and_its_feed_go_on(site, old):
    old.account.generate(reservations=40, dirty=True)
    names = ("processed", "refused", "untried", "anonymised", "erased")
    stays = {name: old.add_stay() for name in names}
    regular = old.account.person()
    regulars_stays = [old.add_stay(primaryGuest=regular) for _ in range(2)]
    old.manage("full_sync")
    old.manage("erase", "lakeview", old.primary_guest_of(stays["erased"]).guest_id, "--yes")

    records = [old.primary_guest_of(stay) for stay in regulars_stays]
    old.tenant.unmerge(records[0].guest_id, [record.id for record in records])
    for name in ("processed", "refused", "untried"):
        old.edit_stay(stays[name], primaryGuest=old.account.person())
    old.edit_stay(stays["anonymised"], primaryGuest={"lastName": "Anonymized"})
    old.tenant.refuse = lambda record: record["sourceObject"]["id"] == stays["refused"]
    events = {name: old.account.event("Reservation", "changed", stays[name]) for name in names}
    said = old.run_script("format_2_script.py", events=events)
    old.tenant.refuse = None
    before = read_tables(site)

    for looking in ("status", "verify"):
        assert "earlier version" in site.command(looking).stderr
    new = Upgraded(site)

    after = read_tables(site)
    assert after["connections_subscription"][0]["account"] == old.account.code
    # The account has moved there, and each start of `serve` makes the subscription due.
    for tables in (before, after):
        del tables["connections_subscription"][0]["due_at"]
        del tables["connections_subscription"][0]["account"]
    drop_hashes_of_the_erased(before)
    assert lost_between(before, after) == DROPPED_WITH_THE_LEDGER | NO_LONGER_NEEDED
    for path, answer in said["answers"].items():
        assert answer["items"], path
        answer_now = new.get(path)
        if path.startswith("held-ids"):
            # There, `at` is the time of asking.
            for item in answer["items"] + answer_now["items"]:
                del item["at"]
        # Items have gained members since.
        for item, item_now in zip(answer["items"], answer_now["items"], strict=True):
            assert item_now.items() >= item.items()
        assert answer_now | {"items": None} == answer | {"items": None}
    assert "Refresh guest ids" in new.text("/admin/connections/connection/lakeview/change/")

    site.serve("--only", "workers")
    new.wait_until_idle()

    open_stays = {stays["untried"], stays["refused"]}
    assert new.objects_sent() == open_stays
    # The inbox and the open full sync may both post a version. The engine stores a key once.
    assert len({record["externalKey"] for record in new.sent()}) == 2
    changes = new.get("changes", cursor=said["cursor"], limit=500)["items"]
    changes = [change for change in changes if change["cause"] != "STAY_CHANGED"]
    assert {(change["objectId"], change["guestId"]) for change in changes} == {
        (stay, old.primary_guest_of(stay).guest_id) for stay in open_stays
    }
    new.assert_verify_is_clean()


@pytest.mark.slow
@pytest.mark.parametrize("are_records_deleted", [False, True])
def test_an_erased_person_stays_out_and_her_companions_go_on(site, old, are_records_deleted):
    eva, carl, hans = (old.account.person() for _ in range(3))
    own_stay = old.add_stay(primaryGuest=eva, booker=eva, additionalGuests=[carl])
    visit = old.add_stay(primaryGuest=hans, additionalGuests=[eva])
    old.manage("full_sync")
    old.manage("erase", "lakeview", old.primary_guest_of(own_stay).guest_id, "--yes")
    if are_records_deleted:
        old.tenant.delete_records([record.id for record in old.records_of(eva)])
    records_left = {record.id for record in old.records_of(eva)}

    new = Upgraded(site)
    new.command("full_sync")
    new.assert_verify_is_clean()
    assert new.sent() == []

    carl |= {"birthDate": "1971-05-06"}
    hans |= {"birthDate": "1964-11-23"}
    edited_eva = eva | {"email": old.account.person()["email"]}
    old.account.edit_booking(old.account.reservations[own_stay]["bookingId"], booker=edited_eva)
    old.edit_stay(own_stay, primaryGuest=carl, additionalGuests=[edited_eva])
    old.edit_stay(visit, primaryGuest=hans)
    new.command("full_sync")
    new.command("verify", "--repair")

    assert {record.id for record in old.records_of(eva)} == records_left
    assert {record["payload"]["lastName"] for record in new.sent()} == {
        carl["lastName"],
        hans["lastName"],
    }
    for stay, companion in ((own_stay, carl), (visit, hans)):
        record = old.primary_guest_of(stay)
        assert record.body["payload"]["birthdate"] == companion["birthDate"]
        assert {own.guest_id for own in old.records_of(companion)} == {record.guest_id}
        assert [held["guestId"] for held in new.object(stay)["heldGuestIds"]] == [record.guest_id]
    new.assert_verify_is_clean()


def test_a_withheld_contact_is_kept_and_the_next_refresh_finds_who_has_it(site, old):
    owner = old.account.person()
    owners_stay = old.add_stay(primaryGuest=owner, age=600)
    borrowers = [old.account.person(email=owner["email"]) for _ in range(2)]
    stay = old.add_stay(
        primaryGuest=borrowers[0], additionalGuests=[old.account.person(), borrowers[1]]
    )
    old.manage("full_sync")

    new = Upgraded(site)
    assert withheld_on(new, stay) == {
        ("PRIMARY_GUEST", None, "EMAIL", "SHARED", None),
        ("ADDITIONAL_GUEST", 1, "EMAIL", "SHARED", None),
    }
    new.command("refresh")

    owner_id = old.primary_guest_of(owners_stay).guest_id
    assert withheld_on(new, stay) == {
        ("PRIMARY_GUEST", None, "EMAIL", "SHARED", owner_id),
        ("ADDITIONAL_GUEST", 1, "EMAIL", "SHARED", owner_id),
    }
    others = new.get(f"guests/{owner_id}/records")["othersWithContact"]
    assert {other["sourceRecordId"] for other in others} == {
        record.id for borrower in borrowers for record in old.records_of(borrower)
    }
    assert new.sent() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "stage"),
    [("BATCH", "clearing"), ("OBJECTS_PER_PAGE", "after")],
    ids=["deleting", "reading"],
)
def test_a_rebuild_of_the_digests_that_was_under_way_loses_nothing(site, old, step, stage):
    old.account.generate(reservations=5)
    owner = old.account.person()
    owners_stay = old.add_stay(primaryGuest=owner, age=600)
    borrowers_stay = old.add_stay(primaryGuest=old.account.person(email=owner["email"]))
    old.manage("full_sync")
    site.change("lakeview", webhookSecret="another-hook-7d02c9e1")
    strangers_stay = old.add_stay(primaryGuest=old.account.person(email=owner["email"]))
    event = old.account.event("Reservation", "created", strangers_stay)
    assert stage in old.run_script("rebuild_script.py", step=step, event=event)

    new = Upgraded(site)
    site.serve("--only", "workers")
    eventually(lambda: old.hotel.out_of_step() == [])
    new.wait_until_idle()

    booking_id = old.account.reservations[strangers_stay]["bookingId"]
    assert new.objects_sent() == {strangers_stay, booking_id}
    stays = (owners_stay, borrowers_stay, strangers_stay)
    assert len({old.primary_guest_of(stay).guest_id for stay in stays}) == 3
    new.assert_verify_is_clean()

    # The rebuild begins by deleting these rows, and an erasure of the owner goes by them.
    new.command("refresh")
    owner_id = old.primary_guest_of(owners_stay).guest_id
    for stay in (strangers_stay, borrowers_stay):
        assert withheld_on(new, stay) == {("PRIMARY_GUEST", None, "EMAIL", "SHARED", owner_id)}


@pytest.mark.slow
def test_a_refill_that_was_under_way_is_told_and_can_be_run_again(site, old):
    old.account.generate(reservations=5)
    old.manage("full_sync")
    hotel = site.connect("lakeview", old.account)
    refill_without_deleting = (
        "from sync.submit import drop\n"
        "from django.core.management import call_command\n"
        "drop.go_on = lambda *arguments, **options: False\n"
        "call_command('refill', 'lakeview', '--yes')"
    )
    old.manage("shell", "-c", refill_without_deleting)

    new = Upgraded(site)
    assert "run it again" in new.served.status()["health"]["reasons"][0]
    new.command("refill", "lakeview", "--yes")
    new.command("full_sync")

    assert hotel.out_of_step() == []
    new.assert_verify_is_clean()


def withheld_on(new, stay):
    members = ("role", "position", "kind", "reason", "guestId")
    return {tuple(row[name] for name in members) for row in new.object(stay)["withheld"]}
