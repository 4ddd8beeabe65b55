"""Finds the versions whose row cannot tell what the tenant holds, and asks the engine.

That happens in three ways. Before the first full sync, another connector may have sent an object
that this one has not. A restored database has forgotten versions that it sent after the backup. And
an erasure drops an object's hash.
"""

from collections.abc import Mapping, Sequence

from connections.access import Clients
from sync.fetch import Fetched, with_engine_failures
from sync.mapping.versions import Key, instant
from sync.models import ApaleoObject
from sync.tenant.compare import Comparison, compare_apart

State = ApaleoObject.State
# In these, the newest version may be noted on the row though the engine was never asked about it.
UNCHECKED = (State.DEFERRED, State.UNREADABLE, State.REFUSED)


def compare_doubtful(
    clients: Clients, reads: Sequence[Fetched], rows: Mapping[Key, ApaleoObject]
) -> tuple[list[Fetched], dict[Key, Comparison]]:
    """Also returns the reads, as failed where the engine would not tell about that one object."""
    versions = {}
    for fetched in reads:
        version = fetched.version
        row = rows.get(fetched.key)
        if not version or not version.people:
            continue
        if not row or not row.is_dismissed_in(version, fetched.edited_by):
            versions[fetched.key] = version

    may_adopt = clients.connection.tenant.may_adopt
    never_seen = ApaleoObject()
    doubtful = []
    seemingly_unchanged = []
    for key, version in versions.items():
        row = rows.get(key, never_seen)
        # If it was refused without a claim, it was this very comparison that failed.
        was_never_sent = not (row.claim or row.submitted_at)
        may_be_anothers = was_never_sent and (may_adopt or row.state == State.REFUSED)
        has_lost_its_hash = row.pk and not (row.hash or row.claim or row.state == State.CLASHED)
        is_new = version.instant != row.newest_modified or row.state in UNCHECKED

        if may_be_anothers or (version.erasure_ids and has_lost_its_hash):
            doubtful.append(key)
        elif is_new and version.hash == row.hash:
            seemingly_unchanged.append(key)

    engine = clients.engine
    rosters, roster_failures = engine.rosters_apart(seemingly_unchanged)
    for key, roster in rosters.items():
        if roster and instant(roster.current_version) != instant(rows[key].submitted_version):
            doubtful.append(key)

    compared, failures = compare_apart(engine, [versions[key] for key in doubtful])
    comparisons = {key: comparison for key, comparison in compared.items() if comparison.roster}
    return with_engine_failures(reads, roster_failures | failures), comparisons
