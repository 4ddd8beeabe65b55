"""What to do about one read of an object. It changes nothing; the claim writes the decision."""

from datetime import datetime, timedelta
from enum import Enum, auto

from sync.fetch import SETTLED_AFTER, Fetched
from sync.mapping.versions import BOOKING, Version
from sync.models import ApaleoObject
from sync.tenant.compare import Comparison

# Apaleo may announce an edit before a read can see it.
READABLE_AFTER = timedelta(seconds=3)


class Decision(Enum):
    SEND = auto()
    ADOPT = auto()
    """The engine has these people already."""
    DEFER = auto()
    """It was edited just now."""
    READ_AGAIN = auto()
    """A delivery has just announced a change, and this read shows none."""
    FAIL = auto()
    IGNORE = auto()
    """Something newer has been read since."""
    STAY_DISMISSED = auto()
    # The rest settle the object, in the state of the same name.
    SUBMITTED = auto()
    UNCHANGED = auto()
    REDATED = auto()
    CLASHED = auto()
    NOBODY = auto()
    ERASED = auto()
    GONE = auto()
    ELSEWHERE = auto()


def decide(row: ApaleoObject, fetched: Fetched, found: Comparison | None = None) -> Decision:
    """A comparison with the engine, where there is one, counts for more than the hash."""
    version = fetched.version
    if fetched.failure:
        return Decision.FAIL
    began, newest = fetched.asked.ours, row.newest_modified
    is_early = row.announced_at and began < row.announced_at + READABLE_AFTER
    if fetched.gone:
        return Decision.READ_AGAIN if is_early else Decision.GONE
    if version is None:
        return Decision.ELSEWHERE
    if version.instant and newest and version.instant < newest:
        if not row.read_after or row.needs_read_after(began):
            return Decision.IGNORE
        return Decision.READ_AGAIN if is_early else Decision.FAIL
    if fetched.wait and not has_stood(row, fetched):
        return Decision.DEFER
    decision = by_people(row, version, found)
    if not (is_early and version.instant == newest):
        return decision
    if row.state == ApaleoObject.State.DEFERRED:
        # A delivery that came after this version was first read may announce a later one.
        is_awaited = row.fresh_at and row.announced_at and row.fresh_at < row.announced_at
        return Decision.READ_AGAIN if is_awaited else decision
    return decision if decision == Decision.SEND else Decision.READ_AGAIN


def if_current(found: Comparison | None, row: ApaleoObject, now: datetime) -> Comparison | None:
    """A comparison is out of date once anything was sent since it began."""
    if found is None or row.claim:
        return None
    if row.submitted_at and found.asked_at < row.submitted_at <= now:
        return None
    return found


def has_stood(row: ApaleoObject, fetched: Fetched) -> bool:
    """Whether an earlier read shows that the version's second is over, whatever the clocks say."""
    if not (row.fresh_at and fetched.version and fetched.version.is_dated(row.fresh_version)):
        return False
    return (fetched.asked.ours - row.fresh_at).total_seconds() >= SETTLED_AFTER


def by_people(row: ApaleoObject, version: Version, found: Comparison | None) -> Decision:
    if not version.people:
        return Decision.ERASED if version.everyone else Decision.NOBODY
    if found and found.differences:
        return Decision.SEND
    if found and not (row.hash and found.is_of(row.submitted_version)):
        return Decision.ADOPT
    as_claimed = version.is_dated(row.claimed_version)
    as_submitted = as_claimed and row.claim is None and row.submitted_at
    if version.hash == row.hash:
        return Decision.SUBMITTED if as_submitted else Decision.UNCHANGED
    if not as_submitted:
        return Decision.STAY_DISMISSED if as_claimed and row.dismissed_by else Decision.SEND
    # The keys are taken, so the engine would drop every record.
    if not version.instant:
        return Decision.SUBMITTED
    same_people = row.hash and row.claimed_people in ("", version.people_hash)
    return Decision.REDATED if same_people and version.key.type == BOOKING else Decision.CLASHED
