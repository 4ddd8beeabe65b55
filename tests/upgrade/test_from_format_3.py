"""Opens a database of the release with format 3, which gave a household numbered ids."""

import pytest

from tests.upgrade.release import FORMAT_3, Release
from tests.upgrade.tables import drop_hashes_of_the_erased, lost_between, read_tables
from tests.upgrade.upgraded import Upgraded

pytestmark = pytest.mark.both_databases


@pytest.fixture
def old(site):
    return Release(site, FORMAT_3)


@pytest.mark.slow
def test_the_database_is_kept_whole_and_nothing_is_sent_again(site, old):
    old.account.generate(reservations=40, dirty=True)
    erased = old.add_stay()
    old.manage("full_sync")
    old.manage("erase", "lakeview", old.primary_guest_of(erased).guest_id, "--yes")
    before = read_tables(site)

    new = Upgraded(site)

    after = read_tables(site)
    # The entry has one more field, and each start of `serve` wakes the connection.
    renewed = {"connections_connection": ["entry_hash", "woken_at"]}
    renewed["connections_subscription"] = ["due_at"]
    for tables in (before, after):
        for table, columns in renewed.items():
            for column in columns:
                del tables[table][0][column]
    drop_hashes_of_the_erased(before)
    assert lost_between(before, after) == set()
    new.command("full_sync")
    new.command("refresh")
    new.assert_verify_is_clean()
    assert new.sent() == []


@pytest.mark.slow
def test_a_household_keeps_its_guests_and_a_split_regular_becomes_one(site, old):
    head, regular = old.account.person(), old.account.person()
    household = [head, *(old.account.person(email=head["email"], phone=None) for _ in range(2))]
    earlier = [old.add_stay(primaryGuest=one, age=600 - n) for n, one in enumerate(household)]
    for _ in range(12):
        old.add_stay(primaryGuest=regular, booker=regular)
    old.manage("full_sync")
    assert len({record.guest_id for record in old.records_of(regular)}) > 1

    new = Upgraded(site)
    later = [old.add_stay(primaryGuest=one) for one in [*household, regular]]
    new.command("full_sync")

    guests = [[old.primary_guest_of(stay).guest_id for stay in stays] for stays in (earlier, later)]
    assert guests[1][:3] == guests[0]
    assert len({record.guest_id for record in old.records_of(regular)}) == 1
    assert new.objects_sent() == {*later, *(stay.partition("-")[0] for stay in later)}
    new.assert_verify_is_clean()
