import time

from connections.jobs import is_interrupted, task
from sync.models import Run
from sync.runs import lifecycle

# Seconds. Each new slice costs a few requests, so a run that nobody waits for keeps its worker.
SHORTEST_SLICE = 4
LONGEST_SLICE = 30
DEADLINE = 150


@task(Run)
def advance_run(run: Run) -> bool:
    began = time.monotonic()
    queued_runs = Run.objects.open().exclude(queued_at=None)

    def should_end() -> bool:
        took = time.monotonic() - began
        if is_interrupted() or took > LONGEST_SLICE:
            return True
        return took > SHORTEST_SLICE and queued_runs.exists()

    return lifecycle.advance(run, should_end, within=DEADLINE)
