import time

from connections.jobs import is_interrupted, task
from sync.models import Run
from sync.runs import lifecycle

# Seconds. Each new slice costs a few requests, so a run that nobody waits for keeps its worker.
SHORTEST_SLICE, LONGEST_SLICE, DEADLINE = 4, 30, 150


@task(Run)
def advance_run(run: Run) -> bool:
    began, queued = time.monotonic(), Run.objects.open().exclude(queued_at=None)

    def should_end() -> bool:
        took = time.monotonic() - began
        if is_interrupted() or took > LONGEST_SLICE:
            return True
        return took > SHORTEST_SLICE and queued.exists()

    return lifecycle.advance(run, should_end, within=DEADLINE)
