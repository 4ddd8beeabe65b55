"""Erases people again from their kept lists, after a restore has made the database forget them.

A list has only ids, and the engine may have deleted the person. So their entry in Apaleo is found
from what is left. Where nothing shows it, the erasure gets no hash, and only people whom the engine
knows as someone else are sent from that object.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction

from connections import activity
from connections.access import Clients
from connections.models import Connection
from sync.erasure.erase import release, save_erasures
from sync.erasure.find import Found, GuestRecords
from sync.erasure.leave_out import erasures_of
from sync.erasure.list_file import Row, Whose
from sync.erasure.record_search import RecordSearch
from sync.erasure.remember import erasures_for, in_apaleo, in_held_slots
from sync.mapping import documents
from sync.mapping.versions import BOOKING, RESERVATION, Key, Version, instant
from sync.models import Erasure, TenantState
from sync.people.entries import Entry, entries_of


class Outcome(NamedTuple):
    released: int
    in_engine: list[Found]
    """The person's records that the engine's administrator has still to delete."""
    unrecognised: list[Key]
    """The objects on which the person's entry was not found."""


def guests_on(rows: Iterable[Row], connection: Connection) -> list[list[Found]]:
    """One list's records for this connection. By guest, since someone may have joined lists."""
    by_guest = defaultdict(list)
    for whose, record, connection_name in rows:
        if whose == Whose.OWN and connection_name in (connection.name, ""):
            by_guest[record.guest_id].append(record)
    return list(by_guest.values())


def put_back(clients: Clients, listed: Sequence[Found], by: str) -> Outcome:
    """It does not wait for a full sync, as a first erasure must: the list is complete already."""
    connection = clients.connection
    listed_keys = sorted({record.key for record in listed})
    versions = in_apaleo(clients, listed_keys)

    # Ask Apaleo for the bookings' rooms, since the restored database may know only some.
    booking_keys = {Key(BOOKING, version.booking_group) for version in versions.values()}
    keys = {*listed_keys, *booking_keys}
    for booking in in_apaleo(clients, sorted(booking_keys)).values():
        for stay in booking.context.get("reservations", []):
            if "id" in stay:
                keys.add(documents.key(RESERVATION, stay))

    search = RecordSearch(clients)
    search.on_bookings.update(search.entries_by_booking(keys))
    in_engine = add_from_engine(search, listed)
    add_from_apaleo(search, listed, versions)

    records = {record.source_record_id: record for record in [*listed, *in_engine]}
    # A stay that was still waiting at the erasure is listed without a record.
    records.pop("", None)
    guest = GuestRecords(listed[0].guest_id, list(records.values()), [], set(), search)
    erasures = erasures_for(clients, guest, keys)
    erasures += for_unsent(connection, listed, erasures)

    # If the guest had two slots of an object and only one is found, the other would be sent.
    places = {(record.key, record.version, record.slot) for record in guest.records}
    by_key = {erasure.key: erasure for erasure in erasures}
    for (key, _), slot_count in Counter((key, version) for key, version, _ in places).items():
        erasure = by_key[key]
        if len(erasure.entry_hashes) < slot_count:
            erasure.entry_hashes = erasure.companion_hashes = erasure.name_hashes = []

    with transaction.atomic():
        TenantState.lock(connection)
        forgotten = without_remembered(connection, erasures)
        save_erasures(connection, forgotten)
        released = release(connection, guest, {})
        if forgotten or released:
            what = f"put back the erasure of the guest {guest.guest_id}"
            activity.record(connection.name, by, what.strip())

    unrecognised = []
    for erasure in forgotten:
        if erasure.key in versions and not erasure.entry_hashes:
            unrecognised.append(erasure.key)
    return Outcome(released, in_engine, unrecognised)


def for_unsent(
    connection: Connection, listed: Sequence[Found], made: Sequence[Erasure]
) -> list[Erasure]:
    """The person is on these stays or has been, even if no entry can be shown to be theirs."""
    unsent = [record for record in listed if not record.source_record_id]
    earlier = erasures_of(connection, {record.key.id for record in unsent})
    covered = {erasure.key for erasure in made}
    for key, erasures in earlier.items():
        if any(erasure.unsent_places for erasure in erasures):
            covered.add(key)

    erasures = []
    for record in unsent:
        if record.key not in covered:
            covered.add(record.key)
            erasure = Erasure(
                connection=connection,
                object_type=record.key.type,
                object_id=record.key.id,
                guest_id=record.guest_id,
                unsent_places=[[*record.slot, record.version]],
            )
            erasures.append(erasure)
    return erasures


def add_from_engine(search: RecordSearch, listed: Sequence[Found]) -> list[Found]:
    """The listed records that the engine has, and the same person's others on those objects.

    A record that was deleted and then sent again has a new id, but the same place.
    """
    record_ids = {record.source_record_id for record in listed}
    places = {(record.key, record.slot, instant(record.version)) for record in listed}
    stored: list[tuple[Entry, str]] = []
    for entries in search.on_bookings.values():
        stored += entries

    identities = set()
    for entry, guest_id in stored:
        is_in_listed_place = entry.version and (entry.key, entry.slot, entry.version) in places
        if is_in_listed_place or entry.source_record_id in record_ids:
            record_ids.add(entry.source_record_id)
            if entry.external_id:
                identities.add((entry.key, entry.external_id, guest_id))

    records = []
    for entry, guest_id in stored:
        is_same_person = (entry.key, entry.external_id, guest_id) in identities
        if is_same_person or entry.source_record_id in record_ids:
            search.person.add_entry(entry)
            records.append(Found.of(entry, guest_id))
    return records


def add_from_apaleo(
    search: RecordSearch, listed: Sequence[Found], versions: Mapping[Key, Version]
) -> None:
    """Slots shift, so a listed one counts only while the object's people are as they were."""
    for key, version in versions.items():
        records = [record for record in listed if record.key == key]
        record_ids = [record.source_record_id for record in records]
        slots = {person.slot for person in in_held_slots(search.clients, version, record_ids)}
        for record in records:
            if record.version and version.is_dated(record.version):
                slots.add(record.slot)

        for entry in entries_of(version):
            if entry.slot in slots:
                search.person.add_entry(entry)


def without_remembered(connection: Connection, erasures: Sequence[Erasure]) -> list[Erasure]:
    """An erasure that the database has was made when more was known of the person, so it stays."""
    earlier = erasures_of(connection, {erasure.object_id for erasure in erasures})
    forgotten = []
    for erasure in erasures:
        remembered_ids = set()
        for old in earlier.get(erasure.key, []):
            remembered_ids.update(old.source_record_ids)
        record_ids = set(erasure.source_record_ids)
        if not record_ids or not record_ids <= remembered_ids:
            forgotten.append(erasure)
    return forgotten
