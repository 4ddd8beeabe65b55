"""The django-q2 tasks. Each hands an id to a lane and returns, so none outlasts its timeout, a
connection whose engine hangs blocks only its own thread, and a lost or doubled task is harmless.
"""

from collections.abc import Callable
from contextlib import suppress

from django import db
from django.utils import timezone

from connections import subscriptions
from connections.models import Connection
from deliveries.process import drain
from guestgraph_apaleo import pruning
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.serving.lanes import Lane
from sync.models import Run
from sync.runs import lifecycle


def advance(subject: str, should_end: Callable[[], bool]) -> None:
    name, run_id = subject.split("/")
    lifecycle.advance(Run.objects.get(connection=name, id=run_id), should_end)


def subscribe(name: str, should_end: Callable[[], bool]) -> None:
    subscriptions.confirm(Connection.objects.get(name=name))


# Each thread has a database connection while it runs. With the web server's threads and nine for
# the clusters, leases and sweep, two instances must fit PostgreSQL's default of 100.
LANES = {
    "drain": Lane(drain, width=12, turn_seconds=1, spare=3),
    # Connections that are failing wait here, away from those that are well.
    "retry": Lane(drain, width=6, turn_seconds=1, spare=2),
    "run": Lane(advance, width=6, turn_seconds=20),
    "subscribe": Lane(subscribe, width=2),
    "prune": Lane(lambda subject, should_end: pruning.prune(), width=1),
}


def wake(job: str, subject: str) -> None:
    LANES[job].add(subject)


def beat(cluster: str, queue: str) -> None:
    # django-q2 would store the text of an error.
    with suppress(db.Error):
        Heartbeat(queue=queue, cluster=cluster, beat_at=timezone.now()).save()
