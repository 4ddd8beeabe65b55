"""Records from before `externalGuestId` joined only by a contact, so one person is many guests."""

import pytest

from tests.upgrade.release import FORMAT_1, FORMAT_2, Release
from tests.upgrade.upgraded import Upgraded


@pytest.mark.both_databases
@pytest.mark.slow
@pytest.mark.parametrize("commit", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_an_erasure_lists_a_persons_records_in_every_guest_and_nobody_elses(site, commit):
    old = Release(site, commit)
    person = old.account.person
    with_alias = person(email="kq7w.482913@guest.booking.com", phone=None)
    child = person(email=None, phone=None)
    mistyped = person(phone=None)
    parent = person()
    agency_stay = old.add_stay(primaryGuest=with_alias, booker=with_alias)
    family_stay = old.add_stay(primaryGuest=parent, additionalGuests=[child])
    corrected_stay = old.add_stay(primaryGuest=mistyped)
    old.manage("full_sync")

    corrected = mistyped | {"email": "the." + mistyped["email"]}
    old.edit_stay(corrected_stay, primaryGuest=corrected)
    old.edit_stay(family_stay, primaryGuest=parent | {"birthDate": "1979-02-17"})
    old.manage("full_sync")

    new = Upgraded(site)
    # From the older of one person's guests, and from the newer of the others'.
    for erased, start in ((with_alias, 0), (child, 1), (mistyped, 1)):
        records = old.records_of(erased)
        assert len({record.guest_id for record in records}) == len(records) == 2

        listed = new.call("POST", f"guests/{records[start].guest_id}/erase")["records"]

        assert {found["sourceRecordId"] for found in listed} == {record.id for record in records}

    born = {"birthDate": "1988-08-30"}
    booking_id = old.account.reservations[agency_stay]["bookingId"]
    old.account.edit_booking(booking_id, booker=with_alias | born)
    old.edit_stay(agency_stay, primaryGuest=with_alias | born)
    old.edit_stay(corrected_stay, primaryGuest=corrected | born)
    old.edit_stay(family_stay, primaryGuest=parent)
    new.command("full_sync")

    assert [record["payload"]["lastName"] for record in new.sent()] == [parent["lastName"]]
    new.assert_verify_is_clean()
