"""What the connector has sent of one person. It answers an access request, and changes nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Q

from connections.access import Clients
from connections.clients.errors import Stopped
from connections.models import Connection
from sync.erasure.record_search import RecordSearch
from sync.mapping.versions import Key, Slot
from sync.models import Erasure, HeldGuestId, LeftGuestId, Merge, WithheldContact
from sync.people.entries import Entry
from sync.tenant.check import require_own_tenant

NO_RECORD = "No record from Apaleo was found for this guest id. Check the id and the connection"


class NoOneGuest(Stopped):
    """The id stands for nobody, or for several."""


@dataclass(frozen=True)
class Found:
    """One record on a person's list."""

    key: Key
    slot: Slot
    source_record_id: str
    guest_id: str = ""
    """The guest that has the record. Empty where that is not known."""
    version: str = ""

    @classmethod
    def of(cls, entry: Entry, guest_id: str) -> "Found":
        version = entry.version.isoformat() if entry.version else ""
        return cls(entry.key, entry.slot, entry.source_record_id, guest_id, version)


@dataclass(frozen=True)
class GuestRecords:
    guest_id: str
    """The surviving one, if the id that was asked for was merged away."""
    records: list[Found]
    others: list[Found]
    """Other people's records that hold one of this person's contacts as withheld."""
    guest_ids: set[str]
    """All of the person's guests, and those that were merged into them."""
    search: RecordSearch = field(repr=False, compare=False)

    @cached_property
    def unsent(self) -> list[Found]:
        """Where an erasure found the person before they were sent. These have no record id."""
        connection = self.search.clients.connection
        unsent = []
        for one in Erasure.objects.filter(connection=connection, guest_id__in=self.guest_ids):
            for role, position, version in one.unsent_places:
                unsent.append(Found(one.key, Slot(role, position), "", one.guest_id, version))
        return in_order(unsent)


def find(clients: Clients, guest_id: str) -> GuestRecords:
    connection = clients.connection
    guest_id = guest_id.strip().lower()
    if not is_uuid(guest_id):
        raise NoOneGuest("That is not a guest id")
    require_own_tenant(clients)

    survivor = Merge.objects.filter(connection=connection).survivor_of(guest_id)
    successors = successors_of(clients, survivor)
    if len(successors) > 1:
        guest_ids = ", ".join(successors)
        raise NoOneGuest(f"That guest was split in the engine. Use one of these ids: {guest_ids}")
    survivor = successors[0] if successors else survivor
    search = RecordSearch(clients)
    search.gather(survivor)

    # The connector's rows keep an id that a steward has merged away until the next refresh.
    all_ids = {guest_id, *search.guest_ids, *clients.engine.absorbed_by(survivor)}
    all_ids = with_absorbed(connection, all_ids)

    records = in_own_tables(connection, all_ids, is_deleted=not search.records)
    for entry, owner in [*search.records.values(), *stand_ins(search, all_ids)]:
        records[entry.source_record_id] = Found.of(entry, owner)

    # Someone on these bookings may have gone without a contact before it had an owner.
    withholding = others_in_own_tables(connection, all_ids)
    for entries in search.on_bookings.values():
        for entry, owner in entries:
            if entry.withheld & search.contacts:
                record_id = entry.source_record_id
                withholding[record_id] = Found(entry.key, entry.slot, record_id, owner)
    others = [record for record_id, record in withholding.items() if record_id not in records]
    if not records and not others:
        raise NoOneGuest(NO_RECORD)
    own = in_order(list(records.values()))
    return GuestRecords(survivor, own, in_order(others), all_ids, search)


def stand_ins(search: RecordSearch, guest_ids: set[str]) -> list[tuple[Entry, str]]:
    """Placeholders in the person's place that have more than a name, as after anonymising."""
    clients = search.clients
    own_entries = [entry for entry in search.person.entries() if entry.details.is_named]
    places = {(entry.key, entry.slot) for entry in own_entries}
    stored = [pair for pairs in search.on_bookings.values() for pair in pairs]

    # A refilled tenant has only the placeholder, so these rows must lead to it.
    of_guest = Q(connection=clients.connection, guest_id__in=guest_ids)
    left = LeftGuestId.objects.filter(of_guest).select_related("object")
    places.update((row.object.key, row.slot) for row in left)
    erasures = list(Erasure.objects.filter(of_guest))
    erased_ids = {record_id for one in erasures for record_id in one.source_record_ids}
    keys = {key for key, _ in places} | {erasure.key for erasure in erasures}
    for pairs in search.entries_by_booking(keys - {entry.key for entry, _ in stored}).values():
        stored += pairs

    found = []
    for entry, owner in stored:
        details = entry.details
        if details.is_named or not (details.contacts or details.born or details.home):
            continue
        has_moved_up = any(map(entry.is_beside, search.person.entries_of(entry.key)))
        is_in_place = (entry.key, entry.slot) in places and not has_moved_up
        if is_in_place or entry.source_record_id in erased_ids:
            found.append((entry, owner))
    return found


def with_absorbed(connection: Connection, guest_ids: set[str]) -> set[str]:
    merges = Merge.objects.filter(connection=connection)
    all_ids = set(guest_ids)
    for guest_id in guest_ids:
        all_ids |= merges.absorbed_by(guest_id)
    return all_ids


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


def others_in_own_tables(connection: Connection, guest_ids: set[str]) -> dict[str, Found]:
    """The records that were sent without a contact because one of these guests has it."""
    records = {}
    rows = WithheldContact.objects.filter(connection=connection, guest_id__in=guest_ids)
    held = HeldGuestId.objects.filter(connection=connection, object__in=rows.values("object"))
    owners = dict(held.values_list("source_record_id", "guest_id"))
    erased_ids = erased_record_ids(connection, rows.values("object__object_id"))
    for row in rows.select_related("object"):
        record_id = row.source_record_id
        if record_id not in erased_ids:
            owner = owners.get(record_id, "")
            records[record_id] = Found(row.object.key, row.slot, record_id, owner)
    return records


def erased_record_ids(connection: Connection, object_ids: Iterable[object]) -> set[str]:
    erasures = Erasure.objects.filter(connection=connection, object_id__in=object_ids)
    return {record_id for erasure in erasures for record_id in erasure.source_record_ids}


def in_order(records: list[Found]) -> list[Found]:
    return sorted(records, key=lambda record: (record.key, record.version, str(record.slot)))


def is_uuid(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def successors_of(clients: Clients, guest_id: str) -> list[str]:
    """One if the guest was merged away, several if split, and none if active or deleted."""
    guest = clients.engine.guest(guest_id)
    if guest:
        return guest.current_guest_ids

    # An older engine forgets a retired id. Its records then show who has taken its place.
    of_guest = Q(connection=clients.connection, guest_id=guest_id)
    slots: list[HeldGuestId | LeftGuestId] = []
    slots += HeldGuestId.objects.filter(of_guest).select_related("object")
    slots += LeftGuestId.objects.filter(of_guest).select_related("object")
    rosters = clients.engine.rosters({slot.object.key for slot in slots})

    owners = set()
    for slot in slots:
        roster = rosters[slot.object.key]
        if roster and (owner := roster.owner(slot.source_record_id)):
            owners.add(owner)
    return sorted(owners - {guest_id})
