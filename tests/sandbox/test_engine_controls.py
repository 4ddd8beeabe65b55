from unittest.mock import patch

import pytest


def three_guests(stand_in):
    results = stand_in.ingest(*(stand_in.record(key) for key in "abc"))
    return [result["guestId"] for result in results]


def resolution(stand_in, id):
    guest = stand_in.guest(id)
    return guest["status"], guest["currentGuestIds"]


def test_retired_ids_are_followed_to_the_end_of_their_chain(tenant, stand_in):
    a, b, c = three_guests(stand_in)
    tenant.merge(b, a)
    tenant.merge(c, b)
    assert resolution(stand_in, a) == ("MERGED", [c])
    parts = tenant.unmerge(c, [record.id for record in tenant.records.values()])
    assert resolution(stand_in, a) == ("SPLIT", parts)
    tenant.retire(parts[0])
    assert resolution(stand_in, parts[0]) == ("RETIRED", [])
    tenant.forget(parts[1])
    assert stand_in.get(f"/guests/{parts[1]}").status_code == 404


def test_the_earlier_engine_has_no_status_and_no_retired_ids(engine, tenant, stand_in):
    engine.retired_ids = False
    a, b, _ = three_guests(stand_in)
    tenant.merge(a, b)
    assert "status" not in stand_in.guest(a)
    assert stand_in.get(f"/guests/{b}").status_code == 404


def test_a_tenant_can_be_emptied_and_restored(tenant, stand_in):
    a, _, _ = three_guests(stand_in)
    backup = tenant.snapshot()
    tenant.empty()
    assert stand_in.ingest(stand_in.record("a"))[0]["problem"]["status"] == 400
    tenant.restore(backup)
    assert stand_in.ingest(stand_in.record("a"))[0]["guestId"] == a
    assert tenant.received == 5


def test_deleting_every_record_of_a_guest_deletes_the_guest(tenant, stand_in):
    record = stand_in.on_object(email="a@b.example", lastName="Amsel", birthdate="1980-03-04")
    namesake = stand_in.record(lastName="Amsel", birthdate="1980-03-04")
    deleted, kept = stand_in.ingest(record, namesake)
    assert len(stand_in.reviews()) == 1

    tenant.delete_records([deleted["sourceRecordId"]])

    assert stand_in.get(f"/guests/{deleted['guestId']}").status_code == 404
    assert stand_in.source_object().status_code == 404
    assert stand_in.lookup("a@b.example") == []
    assert stand_in.reviews() == []
    assert [each.id for each in tenant.records.values()] == [kept["sourceRecordId"]]
    assert stand_in.ingest(record)[0]["status"] == "CREATED_GUEST"


def test_a_guest_who_keeps_a_record_shows_the_deleted_one_until_the_next(tenant, stand_in):
    phone = "+41792345678"
    _, deleted = stand_in.ingest(
        stand_in.record(phone=phone), stand_in.record(phone=phone, email="a@b.example")
    )
    tenant.delete_records([deleted["sourceRecordId"]])
    (guest,) = stand_in.lookup("a@b.example")
    assert (guest["recordCount"], guest["profile"]["email"]) == (1, "a@b.example")

    stand_in.ingest(stand_in.record(phone=phone))
    assert stand_in.lookup("a@b.example") == []
    assert stand_in.guest(guest["id"])["profile"] == {"phone": phone}


def test_an_engine_that_stores_nothing_finds_nobody(engine, stand_in):
    engine.store = False
    stand_in.ingest(stand_in.record(email="a@b.example"))
    assert stand_in.lookup("a@b.example", "EMAIL") == []


def test_the_read_latency_delays_reads_alone(engine, stand_in):
    engine.read_latency = 7
    with patch("time.sleep") as sleep:
        stand_in.ingest(stand_in.record())
        stand_in.lookup("a@b.example")
    assert [call.args for call in sleep.call_args_list].count((7,)) == 1


def test_the_value_of_a_lookup_is_not_printed(engine, stand_in, capfd):
    refused = stand_in.get("/guests", params={"identifier": "private", "type": "NAME"})
    assert "private" not in refused.text + repr(engine.requests) + "".join(capfd.readouterr())


def test_both_sides_describe_people_in_one_shape(account, tenant, stand_in):
    half = {"lastName": " Ams\0el ", "identificationNumber": "X1"}
    id = account.add_reservation(primaryGuest=None, additionalGuests=[{"address": {}}, half])
    person = {"identificationNumber": "X1"}
    stand_in.ingest(stand_in.on_object(position=1, lastName="Amsel", person=person))
    expected = {("ADDITIONAL_GUEST", 1): ("", "Amsel", "", "", "", "", "X1")}
    assert account.people("reservation", id) == expected
    assert tenant.people("reservation", "R-1", stand_in.source) == expected


@pytest.mark.parametrize(
    "payload",
    [
        {"email": "A@b.example", "phone": "079 2", "idDocument": {"type": "Id", "number": "X1"}},
        {
            "idDocument": {"number": "X1"},
            "person": {
                "withheld": {"email": "A@b.example", "phone": "079 2"},
                "identificationType": "Id",
            },
        },
        {
            "email": "A@b.example",
            "phone": "+41792",
            "idDocument": {"type": "Id", "number": "X1"},
            "person": {"phone": "079 2"},
        },
    ],
)
def test_withheld_and_rewritten_values_read_back_as_they_were_typed(tenant, stand_in, payload):
    stand_in.ingest(stand_in.on_object(**payload))
    (person,) = tenant.people("reservation", "R-1", stand_in.source).values()
    assert person == ("", "", "A@b.example", "079 2", "", "Id", "X1")
