import time

from connections.jobs import is_interrupted, task
from deliveries.models import Inbox
from deliveries.process import drain

# In seconds. A connection that misses the short deadline moves to the retry cluster, so an engine
# that hangs costs the healthy connections one worker, once.
SLICE = 1
SHORT_DEADLINE = 5
FULL_DEADLINE = 90


@task(Inbox)
def drain_inbox(inbox: Inbox) -> bool:
    ends = time.monotonic() + SLICE
    deadline = FULL_DEADLINE if inbox.is_slow else SHORT_DEADLINE

    def should_end() -> bool:
        return is_interrupted() or time.monotonic() > ends

    return drain(inbox.connection_id, should_end, within=deadline)
