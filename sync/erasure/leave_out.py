"""Takes erased people off a version, in whichever slot they now are.

While the erased entry is unchanged, its hash finds it, and everyone else is sent. Once it has
changed, anyone could be that person, so only those are sent who are known as someone else: by the
engine's records, or by the hashes of those who were sent last. A placeholder that has one of the
erased person's contacts is left out too.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from connections.access import Clients
from connections.clients.engine_answers import Roster
from connections.models import Connection
from sync.erasure.recognise import find_known, hash_entry, hash_identity, hash_name, may_stand_for
from sync.fetch import Fetched, with_engine_failures
from sync.mapping.versions import BOOKING, Key, Person, Slot, Version
from sync.models import Erasure
from sync.people.details import Details
from sync.people.entries import entries_of_roster


def without_erased(clients: Clients, reads: Sequence[Fetched]) -> list[Fetched]:
    versions = [fetched.version for fetched in reads if fetched.version]
    object_ids = {version.key.id for version in versions}
    booking_ids = {version.booking_group for version in versions}
    erasures = erasures_of(clients.connection, object_ids | booking_ids)
    if not erasures:
        return list(reads)

    affected = [version.key for version in versions if version.key in erasures]
    rosters, failures = clients.engine.rosters_apart(affected)
    screened = []
    for fetched in with_engine_failures(reads, failures):
        version = fetched.version
        if version and version.key in erasures:
            version = leave_out(version, erasures[version.key], rosters[version.key])
        if version and Key(BOOKING, version.booking_group) in erasures:
            version = replace(version, booker=None)
        screened.append(replace(fetched, version=version))
    return screened


def erasures_of(connection: Connection, object_ids: Collection[str]) -> dict[Key, list[Erasure]]:
    """The oldest first. An object's newest erasure has the hashes of the companions."""
    by_key = defaultdict(list)
    erasures = Erasure.objects.filter(connection=connection, object_id__in=object_ids)
    for erasure in erasures.order_by("pk"):
        by_key[erasure.key].append(erasure)
    return dict(by_key)


def leave_out(version: Version, erasures: Sequence[Erasure], roster: Roster | None) -> Version:
    everyone = version.everyone or version.people
    erased_records: set[str] = set()
    for erasure in erasures:
        erased_records.update(erasure.source_record_ids)

    kept_records = []
    for entry, _ in entries_of_roster(version.key, roster):
        if entry.source_record_id not in erased_records:
            kept_records.append(entry)
    kept_slots = set()
    for listed in roster.roster if roster else []:
        if listed.source_record_id not in erased_records:
            kept_slots.add(Slot(listed.role, listed.position))

    # Of two namesakes with equal entries, the erased one is in the slot that the engine lacks.
    others = sorted(everyone, key=lambda person: person.slot in kept_slots)
    erased: list[Details] = []
    changed = []
    for erasure in erasures:
        recognised = take_by_hash(others, erasure)
        erased += [Details.of(person) for person in recognised]
        if not recognised or len(recognised) < len(erasure.entry_hashes):
            changed.append(erasure)

    to_send = find_known(others, kept_records)
    if changed:
        to_send |= find_companions(others, erasures[-1])
    else:
        for person in others:
            if not any(may_stand_for(details, Details.of(person)) for details in erased):
                to_send.add(person.slot)

    return replace(
        version,
        people=tuple(person for person in everyone if person.slot in to_send),
        everyone=everyone,
        erased_records=frozenset(erased_records),
        erasure_ids=frozenset(erasure.pk for erasure in erasures),
        changed_erasure_ids=frozenset(erasure.pk for erasure in changed),
    )


def take_by_hash(people: list[Person], erasure: Erasure) -> list[Person]:
    """Removes one person from the list for each of the erasure's hashes that is found."""
    wanted = list(erasure.entry_hashes)
    recognised = []
    for person in list(people):
        entry_hash = hash_entry(person, erasure.salt)
        if entry_hash in wanted:
            wanted.remove(entry_hash)
            people.remove(person)
            recognised.append(person)
    return recognised


def find_companions(people: Sequence[Person], erasure: Erasure) -> set[Slot]:
    """By their name if they have been edited since. A hash vouches for one person only."""
    unused = Counter(erasure.companion_hashes)
    names = Counter(hash_name(person, erasure.salt) for person in people)
    slots = set()
    for person in reversed(people):
        identity, name = hash_identity(person, erasure.salt), hash_name(person, erasure.salt)
        if unused[identity] > 0 or (name in erasure.name_hashes and names[name] == 1):
            unused[identity] -= 1
            slots.add(person.slot)
    return slots


def note_companions(erasure: Erasure, version: Version) -> None:
    """Takes a version that leaves the erased out."""
    erasure.salt = erasure.salt or secrets.token_hex(16)
    erasure.companion_hashes = [hash_identity(one, erasure.salt) for one in version.people]


def erased_meanwhile(connection: Connection, reads: Sequence[Fetched]) -> set[Key]:
    """The objects from which someone was erased after `without_erased` saw them."""
    versions = [fetched.version for fetched in reads if fetched.version]
    erasures = erasures_of(connection, {version.key.id for version in versions})
    keys = set()
    for version in versions:
        if {erasure.pk for erasure in erasures.get(version.key, [])} != version.erasure_ids:
            keys.add(version.key)
    return keys


def renew_hashes(connection: Connection, versions: Sequence[Version]) -> None:
    """Drops the hashes that find nothing any more. The object's page goes by that."""
    screened = {version.key: version for version in versions if version.erasure_ids}
    for key, erasures in erasures_of(connection, {key.id for key in screened}).items():
        version = screened.get(key)
        # After one more erasure, this version may still have that person.
        if not version or version.erasure_ids != {erasure.pk for erasure in erasures}:
            continue
        note_companions(erasures[-1], version)
        erasures[-1].save()
        Erasure.objects.filter(pk__in=version.changed_erasure_ids).update(entry_hashes=[])
