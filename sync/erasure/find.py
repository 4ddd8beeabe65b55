"""What the connector has sent of one guest. It answers an access request, and changes nothing."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from connections.access import Clients
from connections.clients.engine import Engine, StoredRecord
from connections.clients.errors import Stopped
from sync.mapping.records import parse_key
from sync.mapping.versions import Key, Slot
from sync.models import HeldGuestId, LeftGuestId, Merge
from sync.submit import tenant


class NoOneGuest(Stopped):
    """The id stands for nobody, or for several."""


@dataclass(frozen=True)
class Found:
    key: Key
    slot: Slot
    source_record_id: str
    version: str = ""
    payload: dict[str, Any] | None = field(default=None, repr=False)
    """None if the engine has deleted the record, or has it under another guest."""


@dataclass(frozen=True)
class GuestRecords:
    guest_id: str
    """The surviving one, if the id that was asked for was merged away."""
    records: list[Found]


def find(clients: Clients, guest_id: str) -> GuestRecords:
    connection, engine = clients.connection, clients.engine
    merges = Merge.objects.filter(connection=connection)
    guest_id = guest_id.strip().lower()
    if not is_uuid(guest_id):
        raise NoOneGuest("That is not a guest id")
    if not connection.tenant.is_bound_to(clients.config):
        # Another tenant would seem to have deleted the guest.
        tenant.check(clients)
    survivor = current_id(engine, merges.survivor_of(guest_id))
    stored = engine.records(survivor).values()
    ours = {
        "connection": connection,
        "guest_id__in": {guest_id, survivor, *merges.absorbed_by(survivor)},
    }
    held = HeldGuestId.objects.filter(**ours).select_related("object")
    # A slot that an operator gave to the guest is theirs, whoever has its record.
    slots: list[HeldGuestId | LeftGuestId] = [
        *held.filter(status=HeldGuestId.Status.ACTIVE).exclude(decided_at=None)
    ]
    if not stored:
        slots = [
            *held.filter(status=HeldGuestId.Status.ACTIVE),
            *LeftGuestId.objects.filter(**ours).select_related("object"),
        ]
    found = [Found(slot.object.key, slot.slot, slot.source_record_id) for slot in slots]
    found += [record for one in stored if (record := of_stored(one))]
    if not found:
        raise NoOneGuest(
            "Neither the engine nor the connector has a record of this guest from Apaleo"
        )
    once = {one.source_record_id: one for one in found}.values()
    return GuestRecords(survivor, sorted(once, key=lambda one: (one.key, one.version)))


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def current_id(engine: Engine, guest_id: str) -> str:
    guest = engine.guest(guest_id)
    if guest and guest.status == "SPLIT":
        raise NoOneGuest(f"The guest was split. Name one of {', '.join(guest.current_guest_ids)}")
    return guest.current_guest_ids[0] if guest and guest.status == "MERGED" else guest_id


def of_stored(record: StoredRecord) -> Found | None:
    place = record.source_system == settings.ENGINE_SOURCE_SYSTEM and parse_key(record.external_key)
    return Found(place[0], place[1], record.id, place[2], record.payload) if place else None
