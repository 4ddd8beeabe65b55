"""What to do about one read of an object. It changes nothing; the claim writes the decision."""

from enum import Enum, auto

from sync.fetch import Fetched
from sync.models import ApaleoObject
from sync.submit.compare import Comparison


class Decision(Enum):
    SEND = auto()
    ADOPT = auto()
    """The engine has these people already."""
    DEFER = auto()
    FAIL = auto()
    IGNORE = auto()
    """Something newer has been read since."""
    STAY_DISMISSED = auto()
    # The rest settle the object, in the state of the same name.
    SUBMITTED = auto()
    UNCHANGED = auto()
    CLASHED = auto()
    NOBODY = auto()
    GONE = auto()
    ELSEWHERE = auto()


def decide(row: ApaleoObject, fetched: Fetched, found: Comparison | None = None) -> Decision:
    """A comparison with the engine, where there is one, counts for more than the hash."""
    version = fetched.version
    if fetched.failure:
        return Decision.FAIL
    if version is None:
        return Decision.GONE if fetched.gone else Decision.ELSEWHERE
    if version.instant and row.newest_modified and version.instant < row.newest_modified:
        awaited = row.read_after and not row.needs_read_after(fetched.asked.ours)
        return Decision.FAIL if awaited else Decision.IGNORE
    if fetched.wait:
        return Decision.DEFER
    if not version.people:
        return Decision.NOBODY
    if found and found.differences:
        return Decision.SEND
    if found and not (row.hash and found.is_of(row.submitted_version)):
        return Decision.ADOPT
    as_claimed = version.modified == row.claimed_version
    as_submitted = as_claimed and row.claim is None and row.submitted_at
    if version.hash == row.hash:
        return Decision.SUBMITTED if as_submitted else Decision.UNCHANGED
    if as_submitted:
        # The keys are taken, so the engine would drop every record.
        return Decision.CLASHED if version.instant else Decision.SUBMITTED
    return Decision.STAY_DISMISSED if as_claimed and row.dismissed_by else Decision.SEND
