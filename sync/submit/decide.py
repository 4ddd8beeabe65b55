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

    # The read may have begun so soon after a delivery that Apaleo did not show that edit yet.
    began = fetched.asked.ours
    may_miss_the_edit = row.announced_at is not None and began < row.announced_at + READABLE_AFTER
    if fetched.gone:
        return Decision.READ_AGAIN if may_miss_the_edit else Decision.GONE
    if version is None:
        return Decision.ELSEWHERE

    # An older version is usually on a page that was listed before a delivery. In a fresh read it
    # is Apaleo's fault.
    if version.instant and row.newest_modified and version.instant < row.newest_modified:
        if row.read_after is None or row.needs_read_after(began):
            return Decision.IGNORE
        return Decision.READ_AGAIN if may_miss_the_edit else Decision.FAIL

    # If an earlier read had this version too, its second is over, whatever the clocks say.
    is_second_over = False
    if row.fresh_at and version.is_dated(row.fresh_version):
        is_second_over = (began - row.fresh_at).total_seconds() >= SECOND_IS_OVER_AFTER
    if fetched.wait and not is_second_over:
        return Decision.DEFER

    decision = decide_by_people(row, version, comparison)
    if decision == Decision.SEND and row.is_dismissed_in(version, fetched.edited_by):
        decision = Decision.STAY_DISMISSED

    # Is the last delivery about a newer version than this? If this one is still waiting, only a
    # delivery since its first read can be.
    expects_newer = decision != Decision.SEND
    if row.state == ApaleoObject.State.DEFERRED:
        expects_newer = bool(row.fresh_at and row.announced_at and row.fresh_at < row.announced_at)
    if may_miss_the_edit and expects_newer and version.instant == row.newest_modified:
        return Decision.READ_AGAIN
    return decision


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
    if not was_stored:
        return Decision.SEND

    # It has changed under the same version. Sending is useless, since the records' keys have the
    # version in them, and the first one stands.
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
