"""What Hypothesis may choose at each step."""

from dataclasses import dataclass

from hypothesis import strategies as st

from tests.convergence.mishaps import FAULTS


@dataclass(frozen=True)
class Edit:
    target: str | int
    change: str
    delivery: str
    then_wait: int


def pick(*choices):
    """A choice that is listed twice is twice as likely."""
    return st.sampled_from(choices)


SAME, OTHERS = ("the same",), ("its booking", "its reservation")
TARGETS = (*SAME * 8, *OTHERS * 2, "a new reservation", 0, 1, 3)
CHANGES = (
    *("replace", "revert", "regular", "share") * 2,
    *("add", "remove", "borrow", "hand over", "no person", "dates"),
)
DELIVERIES = (*("prompt",) * 3, "doubled", "late", "lost", "lost")
WAITS = (3, 3, 3, 3, 0, 0, 1, 60)
NEW_PEOPLE, PROMPT, LOST = ("replace", "add"), ("prompt",), ("lost",)


def edits(target=TARGETS, change=CHANGES, delivery=DELIVERIES, wait=WAITS):
    return st.builds(Edit, pick(*target), pick(*change), pick(*delivery), pick(*wait))


faults = pick(*[None] * 7, *FAULTS)
STEPS = {"read": 1, "claimed": 2, "sent": 3, "half stored": 3, "recorded": 4}
stops = pick("read", "read", "claimed", "sent", "half stored")
fates = pick("goes on", "goes on", "dies", "stalls")
# Where a piece of work is killed or overtaken, as a count of its SQL statements.
early, anywhere = pick(*range(4, 28)), pick(*range(10, 90, 3))
contact_kinds = pick("email", "phone", "document")
indexes = pick(*range(12))
