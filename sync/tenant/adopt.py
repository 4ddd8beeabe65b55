"""Finds the versions whose row cannot tell what the tenant holds, and asks the engine."""

from collections.abc import Sequence

from connections.access import Clients
from sync.fetch import Fetched, with_engine_failures
from sync.mapping.versions import Key, instant
from sync.models import ApaleoObject
from sync.tenant.compare import Comparison, compare

State = ApaleoObject.State
# In these, the newest version may be noted on the row though the engine was never asked about it.
UNCHECKED = (State.DEFERRED, State.UNREADABLE, State.REFUSED)


def survey(
    clients: Clients, read: Sequence[Fetched]
) -> tuple[list[Fetched], dict[Key, Comparison]]:
    """Before the first full sync, another connector may have sent what this one has not. And a
    database that was restored has forgotten versions, so a hash does not pass a new one unchecked.

    Gives the reads back, as failed where the engine will not tell of that one object.
    """
    engine = clients.engine
    versions = {one.key: one.version for one in read if one.version and one.version.people}
    unsent = set(versions) if clients.connection.tenant.may_adopt else set()
    unchanged = {}
    for row in ApaleoObject.objects.named(clients.connection, versions):
        version = versions[row.key]
        if row.claim or row.submitted_at:
            unsent.discard(row.key)
        elif row.state == State.REFUSED:
            # Without a claim, it was the comparison that failed.
            unsent.add(row.key)
        is_new = version.instant != row.newest_modified or row.state in UNCHECKED
        if is_new and version.hash == row.hash:
            unchanged[row.key] = instant(row.submitted_version)
    rosters, failed = engine.rosters_apart(unchanged)
    overtaken = {
        key
        for key, roster in rosters.items()
        if roster and instant(roster.current_version) != unchanged[key]
    }
    doubtful = unsent | overtaken
    compared, also_failed = engine.each_apart(lambda key: compare(engine, versions[key]), doubtful)
    checked = with_engine_failures(read, failed | also_failed)
    return checked, {key: found for key, found in compared.items() if found.roster}
