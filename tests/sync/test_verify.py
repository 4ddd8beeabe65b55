from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command

from sync.guest_ids import splits
from sync.models import HeldGuestId
from tests.harness import leaks

PRIMARY = ("PRIMARY_GUEST", None)


@pytest.fixture
def stays(world):
    world.account.generate(reservations=30)
    ids = [world.account.add_reservation() for _ in range(3)]
    world.full_sync()
    return ids


@pytest.fixture
def verify(world):
    def run(*arguments):
        out = StringIO()
        try:
            call_command("verify", *arguments, stdout=out)
        except CommandError:
            clean = False
        else:
            clean = True
        assert leaks.found_in(out.getvalue(), leaks.private_values(world)) == []
        return clean, out.getvalue()

    return run


@pytest.mark.slow
def test_what_the_hash_rule_allows_is_no_difference(world, stays, verify):
    guest = world.account.reservations[stays[0]]["primaryGuest"]
    padded = guest | {"email": f" {guest['email']} ", "address": {"city": "Bern"}}
    world.edit(stays[0], primaryGuest=padded, departure="2031-01-01T10:00:00+01:00")
    world.edit(stays[1], primaryGuest=None)
    world.tenant.merge(*(world.held(stay)[PRIMARY].guest_id for stay in (stays[0], stays[2])))

    is_clean, said = verify()
    assert (is_clean, said.splitlines()[0]) == (
        True,
        "lakeview: compared 59 reservations and bookings; 0 differ.",
    )


def test_a_difference_names_the_object_slot_and_field_and_nothing_is_sent(world, stays, verify):
    guest = world.account.reservations[stays[0]]["primaryGuest"]
    world.edit(stays[0], primaryGuest=guest | {"email": world.account.person()["email"]})
    sent = world.tenant.received

    clean, said = verify()

    assert not clean
    assert f"reservation {stays[0]}, primary guest: differs in email\n" in said
    assert world.tenant.received == sent


def test_repair_submits_only_what_a_restored_engine_lost(world, stays, verify):
    backup = world.tenant.snapshot()
    world.edit(stays[0], primaryGuest=world.account.person())
    world.account.add_reservation()
    world.reconcile()
    world.tenant.restore(backup)
    sent = world.tenant.received

    clean, said = verify("--repair")

    assert clean
    assert "3 differ; 3 repaired" in said
    assert world.tenant.received == sent + 3
    world.assert_converged()


def test_repair_mends_held_ids_without_sending_a_record(world, stays, verify):
    world.edit(stays[0], comment="modified moves, so a record sent now would be a needless one")
    world.held(stays[0])[PRIMARY].delete()
    HeldGuestId.objects.filter(object__object_id=stays[1]).update(guest_id=str(uuid4()))
    sent = world.tenant.received
    assert "2 differ" in verify()[1]

    assert verify("--repair")[0]

    assert world.tenant.received == sent
    world.assert_converged()


def test_repair_leaves_a_split_to_a_person_and_reopens_no_decision(world, verify):
    regular = world.account.person()
    stay, _ = (world.account.add_reservation(primaryGuest=regular) for _ in range(2))
    world.full_sync()
    moved = world.held(stay)[PRIMARY]
    [owner] = world.tenant.unmerge(moved.guest_id, [moved.source_record_id])

    assert verify("--repair")[0]
    assert world.held(stay)[PRIMARY].status == "SPLIT"

    assert splits.decide(moved, moved.guest_id, "an operator", owner)
    summary = "lakeview: compared 4 reservations and bookings; 0 differ; 0 repaired.\n"
    assert verify("--repair") == (True, summary)
    assert world.held(stay)[PRIMARY].decided_by == "an operator"


def test_what_cannot_be_repaired_says_why(world, stays, verify):
    modified = world.account.reservations[stays[0]]["modified"]
    world.edit(stays[0], primaryGuest=world.account.person(), modified=modified)

    clean, said = verify("--repair")

    assert not clean
    assert "edit it in Apaleo" in said


def test_a_sample_compares_that_many_objects(world, stays, verify):
    world.change("lakeview", apaleoPropertyIds=["ZRH"])
    world.engine.requests.clear()

    assert "compared 7 reservations and bookings" in verify("--sample", "7")[1]
    assert world.engine.count("GET", "/source-objects/") == 7


def test_a_regulars_records_are_read_once_for_a_page_and_not_for_each_stay(world):
    regular = world.account.person()
    for _ in range(4):
        world.account.add_reservation(primaryGuest=regular, booker=regular)
    world.full_sync()
    reads_before = world.engine.count("GET", "/records$")

    call_command("verify", stdout=StringIO())

    # One page of bookings, and one of reservations.
    assert world.engine.count("GET", "/records$") - reads_before == 2
