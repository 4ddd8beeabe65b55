"""What the connector has sent of one person. It answers an access request, and changes nothing."""

import re
from dataclasses import dataclass, field

from connections.access import Clients
from connections.clients.engine import Engine
from connections.clients.errors import Stopped
from connections.models import Connection
from sync.erasure.gather import Gathering
from sync.mapping.versions import Key, Slot
from sync.models import HeldGuestId, LeftGuestId, Merge, WithheldContact
from sync.tenant.check import check_tenant


class NoOneGuest(Stopped):
    """The id stands for nobody, or for several."""


@dataclass(frozen=True)
class Found:
    key: Key
    slot: Slot
    source_record_id: str
    guest_id: str = ""
    """The guest that has the record. Empty where that is not known."""
    version: str = ""


@dataclass(frozen=True)
class GuestRecords:
    guest_id: str
    """The surviving one, if the id that was asked for was merged away."""
    records: list[Found]
    others: list[Found]
    """Other people's records that hold one of this person's contacts as withheld."""
    gathering: Gathering = field(repr=False, compare=False)


def find(clients: Clients, guest_id: str) -> GuestRecords:
    connection = clients.connection
    guest_id = guest_id.strip().lower()
    if not is_uuid(guest_id):
        raise NoOneGuest("That is not a guest id")
    if not connection.tenant.is_bound_to(clients.config):
        # Another tenant would seem to have deleted the guest.
        check_tenant(clients)

    merges = Merge.objects.filter(connection=connection)
    survivor = current_id(clients.engine, merges.survivor_of(guest_id))
    gathering = Gathering(clients)
    gathering.gather(survivor)

    all_ids = {guest_id, *gathering.guest_ids}
    for gathered_id in gathering.guest_ids:
        all_ids |= merges.absorbed_by(gathered_id)

    records = in_own_tables(connection, all_ids, is_deleted=not gathering.records)
    for record_id, (entry, owner) in gathering.records.items():
        version = entry.version.isoformat() if entry.version else ""
        records[record_id] = Found(entry.key, entry.slot, record_id, owner, version)
    if not records:
        raise NoOneGuest(
            "Neither the engine nor the connector has a record of this guest from Apaleo"
        )

    withholding = records_withholding(connection, all_ids, gathering)
    others = [found for found in withholding if found.source_record_id not in records]
    return GuestRecords(survivor, in_order([*records.values()]), in_order(others), gathering)


def in_own_tables(
    connection: Connection, guest_ids: set[str], is_deleted: bool
) -> dict[str, Found]:
    """A slot that an operator gave to the guest is theirs, whoever has its record. And once the
    engine has deleted the guest, the connector's rows are all that is left.
    """
    held = HeldGuestId.objects.filter(
        connection=connection, guest_id__in=guest_ids, status=HeldGuestId.Status.ACTIVE
    )
    slots: list[HeldGuestId | LeftGuestId] = []
    if is_deleted:
        left = LeftGuestId.objects.filter(connection=connection, guest_id__in=guest_ids)
        slots += left.select_related("object")
    else:
        held = held.exclude(decided_at=None)
    slots += held.select_related("object")
    return {
        slot.source_record_id: Found(slot.object.key, slot.slot, slot.source_record_id)
        for slot in slots
    }


def records_withholding(
    connection: Connection, guest_ids: set[str], gathering: Gathering
) -> list[Found]:
    found = {}
    rows = WithheldContact.objects.filter(connection=connection, guest_id__in=guest_ids)
    for row in rows.select_related("object"):
        found[row.source_record_id] = Found(row.object.key, row.slot, row.source_record_id)

    # The bookings show those too whose contact had no owner yet when they were sent.
    for entries in gathering.on_bookings.values():
        for entry, owner in entries:
            if entry.withheld & gathering.contacts:
                record_id = entry.source_record_id
                found[record_id] = Found(entry.key, entry.slot, record_id, owner)
    return list(found.values())


def in_order(records: list[Found]) -> list[Found]:
    return sorted(records, key=lambda found: (found.key, found.version, str(found.slot)))


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def current_id(engine: Engine, guest_id: str) -> str:
    guest = engine.guest(guest_id)
    if guest and guest.status == "SPLIT":
        raise NoOneGuest(f"The guest was split. Name one of {', '.join(guest.current_guest_ids)}")
    if guest and guest.status == "MERGED":
        return guest.current_guest_ids[0]
    return guest_id
