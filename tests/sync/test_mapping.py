import pytest

from sync.mapping import documents
from sync.mapping.records import records, stored_identity

MODIFIED = "2026-10-25T02:30:00+02:00"
GUEST = {
    "firstName": "Ida",
    "lastName": "Amrein",
    "email": "ida@example.org",
    "phone": "+41441112233",
    "birthDate": "1980-02-03",
    "identificationType": "PassportNumber",
    "identificationNumber": "X123",
}
CARD = {"paymentAccount": {"payerEmail": "payer@example.org"}, "registeredCard": {"note": "x"}}


def everywhere(property_id):
    return True


def reservation(**fields):
    document = {"id": "AB-1", "modified": MODIFIED, "primaryGuest": GUEST} | fields
    return documents.reservation(document, everywhere)


def booking(*stays):
    document = {"id": "AB", "modified": MODIFIED, "booker": GUEST, "reservations": list(stays)}
    return documents.booking(document | CARD, everywhere)


def payloads(version):
    return [record["payload"] for record in records(version, "apaleo")]


def test_a_primary_guest_becomes_this_record():
    version = reservation(
        primaryGuest=GUEST | {"title": "Ms"},
        booker={"lastName": "Read from the booking only"},
        bookingId="AB",
        arrival="2026-11-01T15:00:00+01:00",
        departure="2026-11-03T10:00:00+01:00",
        services=[{}],
        timeSlices=[{}],
        **CARD,
    )

    assert records(version, "pms") == [
        {
            "sourceSystem": "pms",
            "externalKey": f"AB-1:primaryGuest:{MODIFIED}",
            "recordTimestamp": MODIFIED,
            "sourceObject": {
                "type": "reservation",
                "id": "AB-1",
                "role": "PRIMARY_GUEST",
                "version": MODIFIED,
                "businessStart": "2026-11-01T15:00:00+01:00",
                "businessEnd": "2026-11-03T10:00:00+01:00",
            },
            "payload": {
                "firstName": "Ida",
                "lastName": "Amrein",
                "email": "ida@example.org",
                "phone": "+41441112233",
                "birthdate": "1980-02-03",
                "idDocument": {"type": "PassportNumber", "number": "X123"},
                "person": {"title": "Ms"},
                "reservation": {
                    "bookingId": "AB",
                    "modified": MODIFIED,
                    "arrival": "2026-11-01T15:00:00+01:00",
                    "departure": "2026-11-03T10:00:00+01:00",
                },
            },
        }
    ]


def test_an_empty_entry_is_no_person_and_later_guests_keep_their_index():
    empty = [{}, None, {"lastName": " ", "address": {"city": None}}]
    version = reservation(primaryGuest=None, additionalGuests=[*empty, {"lastName": "Roth"}])

    [record] = records(version, "apaleo")

    assert record["externalKey"] == f"AB-1:additionalGuests[3]:{MODIFIED}"
    assert record["sourceObject"]["position"] == 3


def test_half_a_document_stays_under_person():
    [payload] = payloads(
        reservation(primaryGuest={"lastName": "Roth", "identificationNumber": "7"})
    )

    assert "idDocument" not in payload
    assert payload["person"] == {"identificationNumber": "7"}


def test_contact_data_that_is_not_the_persons_own_fills_no_matched_field():
    contact = {"email": "desk@example.org", "phone": "+41440000000"}
    version = reservation(
        primaryGuest={"lastName": "Roth", "company": contact},
        company=contact,
        property={"id": "ZRH"} | contact,
        booker=contact,
        **CARD,
    )

    assert payloads(version)[0].keys() == {"lastName", "person", "reservation"}


def test_a_bookings_dates_are_compared_as_instants_and_keep_their_spelling():
    version = booking(
        {"arrival": "2026-10-25T02:10:00+01:00", "departure": "2026-10-25T02:10:00+01:00"},
        {"arrival": "2026-10-25T02:50:00+02:00", "departure": "2026-10-25T02:50:00+02:00"},
    )

    assert (version.start, version.end) == (
        "2026-10-25T02:50:00+02:00",
        "2026-10-25T02:10:00+01:00",
    )


def test_a_booking_carries_only_the_outline_of_its_reservations():
    [payload] = payloads(booking({"id": "AB-1", "status": "NoShow", "adults": 2, **CARD}))

    assert payload["booking"] == {
        "modified": MODIFIED,
        "reservations": [{"id": "AB-1", "status": "NoShow"}],
    }


def test_a_booking_without_reservations_has_no_dates():
    [record] = records(booking(), "apaleo")

    assert record["externalKey"] == f"AB:booker:{MODIFIED}"
    assert record["sourceObject"].keys() == {"type", "id", "role", "version"}


@pytest.mark.parametrize("modified", ["2026-01-02T03:04:05.1234567Z", "0001-01-01T00:00:00Z"])
def test_an_odd_instant_travels_as_it_is_spelled(modified):
    [record] = records(reservation(modified=modified), "apaleo")

    assert record["recordTimestamp"] == record["sourceObject"]["version"] == modified


@pytest.mark.parametrize("field", GUEST)
def test_each_identity_field_moves_the_hash(field):
    assert reservation(primaryGuest=GUEST | {field: "other"}).hash != reservation().hash


def test_a_persons_slot_moves_the_hash():
    moved = reservation(primaryGuest=None, additionalGuests=[GUEST])

    assert moved.hash != reservation().hash


@pytest.mark.parametrize("entry", [GUEST, {"lastName": " Roth", "identificationType": "IdNumber"}])
def test_a_stored_payload_gives_the_identity_back(entry):
    version = reservation(primaryGuest=entry)

    assert stored_identity(payloads(version)[0]) == version.people[0].identity
