"""Works out what must be remembered so that an erased person is left out of their objects."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from connections.access import Clients
from connections.clients.errors import Stopped
from sync import fetch
from sync.erasure.find import GuestRecords
from sync.erasure.leave_out import erasures_of, leave_out, note_companions, take_by_hash
from sync.erasure.recognise import (
    as_on_a_roster,
    find_known,
    has_other_name,
    hash_entry,
    hash_name,
    without_document,
)
from sync.mapping.versions import BOOKING, Key, Person, Version
from sync.models import ApaleoObject, Erasure, HeldGuestId
from sync.people.entries import Entry, entries_of


class StayUnreadable(Stopped):
    """Without the entry as Apaleo has it, the person could not be left out of that stay."""


def erasures_for(
    clients: Clients,
    guest: GuestRecords,
    more_keys: Collection[Key] = (),
    waiting: Mapping[Key, Sequence[Person]] = {},
) -> list[Erasure]:
    """Unsaved rows, for each object that has had the person or has them in Apaleo now.

    `waiting` has the person's entries in versions that are yet to be sent.
    """
    record_ids = defaultdict(list)
    for record in guest.records:
        record_ids[record.key].append(record.source_record_id)

    booking_ids = guest.search.on_bookings.keys()
    keys = {*record_ids, *more_keys, *waiting}
    keys.update(Key(BOOKING, booking_id) for booking_id in booking_ids)
    keys.update(ApaleoObject.objects.of_bookings(clients.connection, booking_ids).as_keys())
    versions = in_apaleo(clients, sorted(keys))
    earlier = erasures_of(clients.connection, {key.id for key in keys})

    erasures = []
    for key in sorted(keys):
        version = versions.get(key)
        people = find_entries(clients, guest, version, record_ids[key]) if version else []
        people = people or list(waiting.get(key, []))

        # A second erasure of one entry would find nothing, and so keep new companions out.
        not_yet_left_out = list(people)
        for old in earlier.get(key, []):
            take_by_hash(not_yet_left_out, old)
        if not record_ids[key] and not not_yet_left_out:
            continue

        salt = secrets.token_hex(16)
        erasure = Erasure(
            connection=clients.connection,
            object_type=key.type,
            object_id=key.id,
            guest_id=guest.guest_id,
            source_record_ids=record_ids[key],
            entry_hashes=[hash_entry(person, salt) for person in people],
            salt=salt,
        )
        if version and not record_ids[key]:
            erasure.unsent_places = [[*person.slot, version.modified] for person in people]
        erasures.append(erasure)

    # The engine tells who the companions are now. After a refill it could not.
    with_company = []
    for erasure in erasures:
        version = versions.get(erasure.key)
        if version and len(version.people) > len(erasure.entry_hashes):
            with_company.append(erasure)
    rosters = clients.engine.rosters([erasure.key for erasure in with_company])
    for erasure in with_company:
        key = erasure.key
        of_others = [old for old in earlier.get(key, []) if not erasure.replaces(old)]
        remaining = leave_out(versions[key], [*of_others, erasure], rosters[key])
        note_companions(erasure, remaining)
        # An earlier erasure's person, whose name is not known any more, may have had any name.
        for person in [] if of_others else remaining.people:
            if has_other_name(person, guest.search.person.descriptions):
                erasure.name_hashes.append(hash_name(person, erasure.salt))
    return erasures


def in_apaleo(clients: Clients, keys: Sequence[Key]) -> dict[Key, Version]:
    versions = {}
    for fetched in fetch.fetch(clients.apaleo, keys):
        if fetched.failure:
            raise StayUnreadable(f"One of the guest's stays could not be read. {fetched.failure}")
        if fetched.version:
            versions[fetched.key] = fetched.version
    return versions


def find_entries(
    clients: Clients, guest: GuestRecords, version: Version, record_ids: Sequence[str]
) -> list[Person]:
    """The person's entries on the object as Apaleo has it now."""
    if people := in_held_slots(clients, version, record_ids):
        return people

    search = guest.search
    own: list[Entry] = []
    others: list[Entry] = []
    for entry, _ in search.on_bookings.get(version.booking_group, []):
        if entry.key == version.key:
            (own if entry.source_record_id in record_ids else others).append(entry)

    companions = find_known(version.people, others)
    as_sent = {without_document(entry.details) for entry in own}
    people = []
    for person, entry in zip(version.people, entries_of(version), strict=True):
        if person.slot in companions:
            continue
        is_comparable = entry.details.is_named and search.person.descriptions
        is_same = is_comparable and search.person.compare(entry).is_same
        if is_same or as_on_a_roster(person) in as_sent:
            people.append(person)
    # Of two who fit, one is a relative. With no hash, neither is sent.
    return people if len(people) == 1 else []


def in_held_slots(clients: Clients, version: Version, record_ids: Sequence[str]) -> list[Person]:
    """If nobody has changed since the object was sent, the slots say who is meant."""
    row = ApaleoObject.objects.named(clients.connection, [version.key]).first()
    if row is None or row.claim or row.state == ApaleoObject.State.CLASHED:
        return []
    if row.hash:
        is_as_sent = version.hash == row.hash or version.people_hash == row.claimed_people
    else:
        # An earlier erasure has dropped the hash.
        is_as_sent = version.is_dated(row.submitted_version)
    if not is_as_sent:
        return []
    held = HeldGuestId.objects.filter(
        connection=clients.connection, object=row, source_record_id__in=record_ids
    )
    slots = {slot.slot for slot in held}
    return [person for person in version.people if person.slot in slots]
