"""Tells an erased person from their companions, by salted hashes and by the engine's records."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from hashlib import sha256

from sync.mapping.versions import Person, Slot
from sync.people.details import Details
from sync.people.entries import Entry
from sync.people.evidence import Relation
from sync.people.same import compare


def hash_entry(person: Person, salt: str) -> str:
    text = json.dumps(person.entry, sort_keys=True)
    return sha256(f"{salt}{text}".encode()).hexdigest()


def hash_identity(person: Person, salt: str) -> str:
    return sha256(f"{salt}{json.dumps(person.identity)}".encode()).hexdigest()


def hash_name(person: Person, salt: str) -> str:
    return sha256(f"{salt}{Details.of(person).plain_name}".encode()).hexdigest()


def has_other_name(person: Person, erased: Collection[Details]) -> bool:
    """Whether the name alone shows that this is not the erased person."""
    details = Details.of(person)
    bare = Details(details.first_name, details.last_name)
    may_be_erased = any(is_same(bare, Details(one.first_name, one.last_name)) for one in erased)
    return bool(erased) and details.is_named and not may_be_erased


def find_known(people: Sequence[Person], records: Sequence[Entry]) -> set[Slot]:
    """The slots of the people who match one of these records of their object.

    A record vouches for one person only: Arno's does not let "A. Keller" in beside him.
    """
    # For each distinct entry, how many slots it has had at one time.
    per_version = Counter((without_document(record.details), record.version) for record in records)
    places: Counter[Details] = Counter()
    for (details, _), count in per_version.items():
        places[details] = max(places[details], count)

    known: dict[Slot, Details] = {}
    changed = []
    for person in people:
        details = as_on_a_roster(person)
        if places[details] > 0:
            places[details] -= 1
            known[person.slot] = details
        else:
            changed.append((person.slot, details))
    if not changed:
        return set(known)

    spare = [details for details, count in places.items() if count]
    for details in known.values():
        spare = [other for other in spare if not is_same(details, other)]
    for slot, details in changed:
        unmatched = [other for other in spare if not is_same(details, other)]
        if len(unmatched) < len(spare):
            known[slot] = details
            spare = unmatched
    return set(known)


def is_same(ours: Details, theirs: Details) -> bool:
    if not (ours.is_named and theirs.is_named and ours.may_be(theirs)):
        return False
    return compare(ours, {theirs: Relation.SAME_OBJECT}).is_same


def may_stand_for(erased: Details, other: Details) -> bool:
    """A placeholder with the erased person's contact would bring that back."""
    if other.is_named:
        return is_same(other, erased)
    return any(contact.identifies and contact in erased.contacts for contact in other.contacts)


def as_on_a_roster(person: Person) -> Details:
    return without_document(Details.of(person))


def without_document(details: Details) -> Details:
    """A roster shows no id document."""
    return replace(details, document="")
