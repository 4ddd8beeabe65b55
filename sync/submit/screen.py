"""Takes erased people off a version, in whichever slot they now are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from connections.models import Connection
from sync.fetch import Fetched
from sync.mapping.ledger import Request
from sync.mapping.likeness import Digests, Likeness
from sync.mapping.versions import BOOKING, Key, Person, Version
from sync.models import Erasure, TenantState
from sync.submit import erasure_key


def marks(object_id: str, person: Person, digests: Digests) -> list[str]:
    """What still tells a person after a change of surname, or who has no real name."""
    request, first_name = Request.of(object_id, person, digests), person.identity.first_name
    paired = [f"{first_name.casefold()} {contact}" for contact in request.claimable]
    return [digests.of(f"{object_id} {text}") for text in (repr(person.identity), *paired)]


def without_erased(connection: Connection, read: Sequence[Fetched]) -> list[Fetched]:
    versions = iter(screened(connection, [one.version for one in read if one.version]))
    pairs = [(one, next(versions) if one.version else None) for one in read]
    return [one if one.version is kept else replace(one, version=kept) for one, kept in pairs]


def screened(connection: Connection, versions: Sequence[Version]) -> Sequence[Version]:
    rows = Erasure.objects.filter(connection=connection)
    if not versions or not rows.exists():
        return versions
    erasures: dict[Key, list[Erasure]] = defaultdict(list)
    for row in rows.filter(object_id__in={i for v in versions for i in (v.key.id, v.booking_id)}):
        erasures[row.key].append(row)
    known = erasure_key.unwrapped(TenantState.objects.get(connection=connection), connection.config)

    def remaining(people: Sequence[Person], key: Key) -> tuple[Person, ...]:
        for erasure in erasures[key]:
            if erasure.keyed_by not in known:
                return ()
            meant = who(erasure, people, Digests(known[erasure.keyed_by]))
            people = [person for person in people if person is not meant]
        return tuple(people)

    def screen(version: Version) -> Version:
        booking = Key(BOOKING, version.booking_id)
        if version.booker and not remaining([version.booker], booking):
            version = replace(version, booker=None)
        if not erasures[version.key]:
            return version
        records = {one for row in erasures[version.key] for one in row.source_record_ids}
        people = remaining(version.people, version.key)
        return replace(
            version, people=people, everyone=version.people, erased_records=frozenset(records)
        )

    return [screen(version) for version in versions]


def who(erasure: Erasure, people: Sequence[Person], digests: Digests) -> Person | None:
    """The one who fits best, since a companion can have a like name or the same email."""

    def fit(person: Person) -> tuple[int, bool, bool]:
        claimant = Request.of(erasure.object_id, person, digests).claimant
        likeness = Likeness.parse(erasure.likeness) if erasure.likeness else None
        shared = {*marks(erasure.object_id, person, digests)} & {*erasure.marks}
        if not (claimant and likeness):
            return len(shared), False, False
        return len(shared), claimant.likeness == likeness, bool(claimant.match(likeness))

    best = max(people, key=fit, default=None)
    return best if best and any(fit(best)) else None
