"""Takes erased people off a version, in whichever slot they now are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from connections.models import Connection
from sync.fetch import Fetched
from sync.mapping.likeness import Digests
from sync.mapping.portrait import Portrait, meant
from sync.mapping.versions import BOOKING, Key, Person, Version
from sync.models import Erasure, TenantState
from sync.submit import erasure_key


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
            if erasure.portrait:
                others = [Portrait(*one) for one in erasure.companions]
                out = meant(
                    Portrait(*erasure.portrait), others, people, Digests(known[erasure.keyed_by])
                )
                people = [person for person in people if person not in out]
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
