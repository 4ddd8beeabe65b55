"""Asks every running instance to read its connections file again."""

import time

from connections import activity
from guestgraph_apaleo.models import Instance

ANSWER_WITHIN = 30


def reload(by: str) -> list[Instance]:
    """Gives the instances. One that still has `reload_requested` did not answer in time."""
    asked = Instance.objects.filter(
        pk__in=list(Instance.objects.running().values_list("pk", flat=True))
    )
    deadline = time.monotonic() + ANSWER_WITHIN

    def await_answers() -> None:
        while asked.filter(reload_requested=True).exists() and time.monotonic() < deadline:
            time.sleep(0.2)

    # A reload that is under way may have read the file before its latest edit.
    await_answers()
    asked.update(reload_requested=True)
    await_answers()
    instances = list(asked)
    done = sum(one.has_reloaded for one in instances)
    what = f"reloaded the connections file on {done} of {len(instances)} instances"
    activity.record(activity.EVERY_CONNECTION, by, what, failed=done < max(len(instances), 1))
    return instances
