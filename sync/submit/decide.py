"""What to do about one read of an object. It changes nothing; the claim writes the decision."""

from datetime import datetime, timedelta
from enum import Enum, auto

from sync.fetch import SECOND_IS_OVER_AFTER, Fetched
from sync.mapping.versions import BOOKING, Version
from sync.models import ApaleoObject
from sync.tenant.compare import Comparison

# Apaleo may announce an edit this long before a read can see it.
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
    """This very version was sent earlier."""
    UNCHANGED = auto()
    """It is a new version with the same people."""
    REDATED = auto()
    """A booking's dates have moved, but its version has not."""
    CLASHED = auto()
    """Its people have changed, but its version has not."""
    NOBODY = auto()
    """Apaleo gives no person on it."""
    ERASED = auto()
    """Everyone on it is erased, or may be the one who is."""
    GONE = auto()
    """Apaleo does not have it."""
    ELSEWHERE = auto()
    """It is at a property that the connection does not cover."""


def decide(row: ApaleoObject, fetched: Fetched, comparison: Comparison | None = None) -> Decision:
    """A comparison with the engine, where there is one, counts for more than the row's hash."""
    version = fetched.version
    if fetched.failure:
        return Decision.FAIL
    if fetched.gone and may_miss_the_edit(row, fetched):
        return Decision.READ_AGAIN
    if fetched.gone:
        return Decision.GONE
    if version is None:
        return Decision.ELSEWHERE

    if version.instant and row.newest_modified and version.instant < row.newest_modified:
        return decide_on_older_version(row, fetched)
    if fetched.wait and not was_read_long_enough_ago(row, fetched):
        return Decision.DEFER

    decision = decide_by_people(row, version, comparison)
    if decision == Decision.SEND and row.is_dismissed_in(version, fetched.edited_by):
        decision = Decision.STAY_DISMISSED
    is_nothing_new = version.instant == row.newest_modified
    if is_nothing_new and may_miss_the_edit(row, fetched) and expects_newer_version(row, decision):
        return Decision.READ_AGAIN
    return decision


def may_miss_the_edit(row: ApaleoObject, fetched: Fetched) -> bool:
    """Whether the read began so soon after a delivery that Apaleo may not show that edit yet."""
    if row.announced_at is None:
        return False
    return fetched.asked.ours < row.announced_at + READABLE_AFTER


def decide_on_older_version(row: ApaleoObject, fetched: Fetched) -> Decision:
    """Usually a page that was listed before a delivery. In a fresh read it is Apaleo's fault."""
    if row.read_after is None or row.needs_read_after(fetched.asked.ours):
        return Decision.IGNORE
    if may_miss_the_edit(row, fetched):
        return Decision.READ_AGAIN
    return Decision.FAIL


def was_read_long_enough_ago(row: ApaleoObject, fetched: Fetched) -> bool:
    """If an earlier read had this version too, its second is over, whatever the clocks say."""
    if not row.fresh_at or not fetched.version or not fetched.version.is_dated(row.fresh_version):
        return False
    since_first_read = fetched.asked.ours - row.fresh_at
    return since_first_read.total_seconds() >= SECOND_IS_OVER_AFTER


def expects_newer_version(row: ApaleoObject, decision: Decision) -> bool:
    """Whether the last delivery is about another version than the one that is known."""
    if row.state != ApaleoObject.State.DEFERRED:
        return decision != Decision.SEND
    # The known version is still waiting, so only a delivery since its first read is about another.
    return bool(row.fresh_at and row.announced_at and row.fresh_at < row.announced_at)


def decide_by_people(
    row: ApaleoObject, version: Version, comparison: Comparison | None
) -> Decision:
    if not version.people:
        return Decision.ERASED if version.everyone else Decision.NOBODY

    if comparison:
        if comparison.differences:
            return Decision.SEND
        row_agrees = row.hash and comparison.is_of(row.submitted_version)
        if not row_agrees:
            return Decision.ADOPT

    was_claimed = version.is_dated(row.claimed_version)
    was_stored = was_claimed and row.claim is None and row.submitted_at is not None
    if version.hash == row.hash:
        return Decision.SUBMITTED if was_stored else Decision.UNCHANGED
    if was_stored:
        return decide_on_change_without_new_version(row, version)
    return Decision.SEND


def decide_on_change_without_new_version(row: ApaleoObject, version: Version) -> Decision:
    """Sending is useless: the records' keys have the version in them, and the first one stands."""
    if not version.instant:
        return Decision.SUBMITTED
    has_same_people = row.hash and row.claimed_people in ("", version.people_hash)
    if has_same_people and version.key.type == BOOKING:
        return Decision.REDATED
    return Decision.CLASHED


def if_current(
    comparison: Comparison | None, row: ApaleoObject, now: datetime
) -> Comparison | None:
    """A comparison is out of date once anything was sent since it began."""
    if comparison is None or row.claim:
        return None
    if row.submitted_at and comparison.asked_at < row.submitted_at <= now:
        return None
    return comparison
