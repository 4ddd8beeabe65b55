"""A second source system, which writes its own people into the hotel's tenant."""

from uuid import uuid4

SOURCE_SYSTEM = "crm"


def add_customer(tenant, person):
    """Takes an entry as Apaleo would have it, and gives the id of the guest."""
    payload = {name: person.get(name) for name in ("firstName", "lastName", "email", "phone")}
    if number := person.get("identificationNumber"):
        payload["idDocument"] = {"type": person["identificationType"], "number": number}
    record = {"sourceSystem": SOURCE_SYSTEM, "externalKey": str(uuid4()), "payload": payload}

    with tenant.lock:
        tenant.graph.source_systems.add(SOURCE_SYSTEM)
    return tenant.ingest(record, latency=0, store=True)["guestId"]
