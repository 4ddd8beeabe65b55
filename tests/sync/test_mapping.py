import re
from unittest.mock import ANY

import pytest

from sync.mapping import documents
from sync.mapping.records import Carried, Kind, stored_identity
from sync.mapping.records import records as to_records
from sync.mapping.versions import Slot
from sync.people.directory import Directory
from sync.people.planner import Planner

MODIFIED = "2026-10-25T02:30:00+02:00"
GUEST = {
    "firstName": "Ida",
    "lastName": "Amrein",
    "email": "ida@example.org",
    "phone": "+41441112233",
    "birthDate": "1980-02-03",
    "identificationType": "PassportNumber",
    "identificationNumber": "X4711",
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


def records(version, source_system, **options):
    """As they go into an empty tenant."""
    plans = Planner(Directory(None)).plan_all([version])
    carried = {slot: planned.carried for slot, planned in plans[version.key].items()}
    return to_records(version, source_system, carried, **options)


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
                "externalGuestId": ANY,
                "idDocument": {"type": "PassportNumber", "number": "X4711"},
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


def test_a_number_without_a_type_is_no_document_to_the_engine():
    [payload] = payloads(
        reservation(primaryGuest={"lastName": "Roth", "identificationNumber": "7"})
    )

    assert payload.keys() == {"lastName", "externalGuestId", "idDocument", "reservation"}
    assert payload["idDocument"] == {"number": "7"}


def test_the_profile_gets_what_it_needs():
    needed = {
        "title": "Ms",
        "gender": "Female",
        "preferredLanguage": "de",
        "nationalityCountryCode": "CH",
        "address": {"city": "Bern", "countryCode": "CH"},
    }
    company = {"company": {"name": "Amrein AG", "taxId": "CHE-123"}}

    [payload] = payloads(reservation(primaryGuest=GUEST | needed | company))

    assert payload["person"] == needed | {"company": {"name": "Amrein AG"}}


@pytest.mark.parametrize("filler", ["1900-01-01", "0001-01-01", "9999-12-31"])
def test_a_filler_birth_date_stays_out_of_birthdate(filler):
    version = reservation(primaryGuest=GUEST | {"birthDate": filler})

    [payload] = payloads(version)

    assert "birthdate" not in payload
    assert stored_identity(payload) == version.people[0].identity


def test_a_placeholder_has_no_id_and_the_id_of_a_person_shows_nothing_of_them():
    named, placeholder = payloads(reservation(additionalGuests=[{"lastName": "TBA"}]))

    assert re.fullmatch("[0-9a-f]{32}", named["externalGuestId"])
    assert "externalGuestId" not in placeholder


def test_registration_details_and_unknown_fields_never_travel():
    private = {
        "personalTaxId": "756.1234",
        "identificationAdditionalNumber": "A-99",
        "motherLastName": "Imhof",
        "vehicleRegistration": {"number": "BE 4711"},
        "borderCrossingPlace": "Basel",
        "addedNextYear": "anything",
    }

    assert payloads(reservation(primaryGuest=GUEST | private)) == payloads(reservation())


def test_comments_stay_behind_unless_asked_for_and_then_lose_their_cards():
    comments = {"comment": "Card 4111 1111 1111 1111", "guestComment": "Order 1234567890123456"}
    version = reservation(**comments)

    [asked_for] = records(version, "apaleo", send_comments=True)

    assert payloads(version) == payloads(reservation())
    assert asked_for["payload"]["reservation"] == {
        "modified": MODIFIED,
        "comment": "Card [card number]",
        "guestComment": "Order 1234567890123456",
    }


@pytest.mark.parametrize(
    ("typed", "country", "sent"),
    [
        ("044 668 18 00", "CH", "+41446681800"),
        ("0041 44 668 18 00", "de", "+41446681800"),
        ("491715550144", "DE", "+491715550144"),
        ("+41 44 668 18 00", "DE", "+41446681800"),
        ("044 668 18 00", None, None),
        ("044 668", "CH", None),
        ("044 668 18 00", "XX", None),
    ],
)
def test_a_phone_goes_in_e164_by_the_persons_own_address_or_not_at_all(typed, country, sent):
    guest = GUEST | {"phone": typed, "address": {"countryCode": country}}
    version = reservation(primaryGuest=guest, property={"id": "ZRH", "countryCode": "CH"})

    [payload] = payloads(version)

    assert payload.get("phone") == sent
    assert payload["person"]["phone"] == typed
    assert stored_identity(payload) == version.people[0].identity


def test_what_is_withheld_goes_where_the_engine_does_not_match_on_it():
    version = reservation()
    everything = Carried(withheld=frozenset(Kind))

    [record] = to_records(version, "apaleo", {Slot("PRIMARY_GUEST"): everything})

    payload = record["payload"]
    assert not payload.keys() & {"email", "phone"}
    assert payload["idDocument"] == {"number": "X4711"}
    assert payload["person"]["withheld"] == {"email": "ida@example.org", "phone": "+41441112233"}
    assert stored_identity(payload) == version.people[0].identity


def test_contact_data_that_is_not_the_persons_own_fills_no_matched_field():
    contact = {"email": "desk@example.org", "phone": "+41440000000"}
    version = reservation(
        primaryGuest={"lastName": "Roth", "company": contact},
        company=contact,
        property={"id": "ZRH"} | contact,
        booker=contact,
        **CARD,
    )

    assert payloads(version)[0].keys() == {"lastName", "externalGuestId", "reservation"}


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


def test_so_does_the_java_connectors_payload_with_half_a_document():
    version = reservation(primaryGuest={"lastName": "Roth", "identificationNumber": "7"})
    stored = {"lastName": "Roth", "person": {"identificationNumber": "7", "personalTaxId": "1"}}

    assert stored_identity(stored) == version.people[0].identity
