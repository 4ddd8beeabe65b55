"""Asks every running instance to read its connections file again."""

import time

from connections import activity
from connections.models import Instance

ANSWER_WITHIN = 30


def reload(by: str, changes: str = "") -> list[Instance]:
    """Gives the instances. One that still has `reload_requested` did not answer in time."""
    running_ids = [instance.pk for instance in Instance.objects.running()]
    asked = Instance.objects.filter(pk__in=running_ids)
    deadline = time.monotonic() + ANSWER_WITHIN

    def await_answers() -> None:
        while asked.filter(reload_requested=True).exists() and time.monotonic() < deadline:
            time.sleep(0.2)

    # A reload that is under way may have read the file before its latest edit.
    await_answers()
    asked.update(reload_requested=True)
    await_answers()

    instances = list(asked)
    reloaded = sum(instance.has_reloaded for instance in instances)
    what = f"reloaded the connections file on {reloaded} of {len(instances)} instances"
    reason = why_not_reloaded(instances)
    note = reason or changes
    activity.record(activity.EVERY_CONNECTION, by, what, note, failed=bool(reason))
    return instances


def why_not_reloaded(instances: list[Instance]) -> str:
    """Empty if all have reloaded."""
    if not instances:
        return "No instance is running on this database."

    return " ".join(f"{one}: {one.outcome}" for one in instances if not one.has_reloaded)
