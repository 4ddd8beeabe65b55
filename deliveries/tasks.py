import time

from connections.jobs import is_interrupted, task
from deliveries.models import Inbox
from deliveries.process import drain

# Seconds. A connection that misses the short deadline moves to the retry cluster, so an engine
# that hangs costs the healthy connections one worker, once.
SLICE, SHORT_DEADLINE, FULL_DEADLINE = 1, 5, 90


@task(Inbox)
def drain_inbox(inbox: Inbox) -> bool:
    ends = time.monotonic() + SLICE
    return drain(
        inbox.connection_id,
        should_end=lambda: is_interrupted() or time.monotonic() > ends,
        within=FULL_DEADLINE if inbox.is_slow else SHORT_DEADLINE,
    )
