"""Posts Apaleo's values as they are. It shares no code with the connector."""

import time

AS_THEY_ARE = {
    "firstName": "firstName",
    "lastName": "lastName",
    "email": "email",
    "phone": "phone",
    "birthDate": "birthdate",
}


def post_account(account, engine, posted=None):
    """Seconds to post every entry, a hundred at a time. Reading and mapping are not timed.

    The keys in the set `posted` are left out, and the others are added to it.
    """
    if posted is None:
        posted = set()
    batch = [record for record in records(account) if record["externalKey"] not in posted]
    posted.update(record["externalKey"] for record in batch)

    engine.post("/source-systems", json={"code": "apaleo", "name": "Apaleo"})
    began = time.monotonic()
    for at in range(0, len(batch), 100):
        results = engine.post("/records", json=batch[at : at + 100]).json()["results"]
        assert not {"ERROR", "DUPLICATE_IGNORED"} & {result["status"] for result in results}
    return time.monotonic() - began


def records(account):
    for booking in account.bookings.values():
        yield from booking_records(booking)
        for summary in booking["reservations"]:
            yield from reservation_records(account.reservations[summary["id"]])


def booking_records(booking):
    yield record("booking", booking, "BOOKER", None, booking["booker"])


def reservation_records(stay):
    yield record("reservation", stay, "PRIMARY_GUEST", None, stay["primaryGuest"])
    for position, guest in enumerate(stay.get("additionalGuests", [])):
        yield record("reservation", stay, "ADDITIONAL_GUEST", position, guest)


def record(kind, document, role, position, entry):
    rest = dict(entry)
    payload = {name: rest.pop(field) for field, name in AS_THEY_ARE.items() if field in rest}
    if "identificationType" in rest:
        paper = rest.pop("identificationType"), rest.pop("identificationNumber")
        payload["idDocument"] = {"type": paper[0], "number": paper[1]}
    id, version = document["id"], document["modified"]
    place = {"type": kind, "id": id, "role": role, "position": position, "version": version}
    return {
        "sourceSystem": "apaleo",
        "externalKey": f"{id}:{role}:{position}:{version}",
        "recordTimestamp": version,
        "sourceObject": place,
        "payload": payload | {"person": rest},
    }
