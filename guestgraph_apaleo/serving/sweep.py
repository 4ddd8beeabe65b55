"""Finds what the rows say is due, and wakes this instance's clusters for it. Spans connections.

Every instance has its own queues, so a heartbeat tells which cluster has stalled. Where two
instances wake for the same row, its lease decides.
"""

import logging
import secrets
import time
from contextlib import suppress
from datetime import datetime
from threading import Event

from django import db
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from connections import file
from connections.leases import unleased
from connections.models import Subscription
from deliveries.process import due_inboxes
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.serving import jobs
from sync.models import Run
from sync.runs.schedule import start_due_runs

log = logging.getLogger(__name__)
DELIVERIES, RUNS = Heartbeat.Cluster.values

DELIVERIES_EVERY = 0.15
ROWS_EVERY = 1.0
BEAT_EVERY = 3.0
PRUNE_EVERY = 600.0
STALLED_AFTER = 25.0


class Sweep:
    def __init__(self) -> None:
        instance = secrets.token_hex(4)
        self.queues = {cluster: f"{cluster}-{instance}" for cluster in (DELIVERIES, RUNS)}
        self.quiet_until: dict[object, float] = {}
        self.beats: dict[str, datetime] = {}
        self.heard = dict.fromkeys(self.queues, time.monotonic())
        self.listened = time.monotonic()

    def until(self, stop: Event) -> None:
        while not stop.wait(DELIVERIES_EVERY):
            try:
                self.once()
            except Exception:
                if self.turn("log", 30):
                    log.exception("cannot look for due work; is the database up?")
                # Silence proves nothing while the database is away.
                self.heard = dict.fromkeys(self.queues, time.monotonic())
                db.connection.close()
                stop.wait(1)

    def leave(self) -> None:
        """Once the clusters have ended; until then they could beat again."""
        with suppress(db.Error):
            OrmQ.objects.filter(key__in=self.queues.values()).delete()
            Heartbeat.objects.filter(queue__in=self.queues.values()).delete()

    def once(self) -> None:
        inboxes = due_inboxes()
        for name, failing in inboxes.items():
            # The more there are, the longer each waits for a thread, and needs no second call.
            self.wake(DELIVERIES, "retry" if failing else "drain", name, 0.25 + len(inboxes) / 20)
        if self.turn("beat", BEAT_EVERY):
            self.check_heartbeats()
        if not self.turn("rows", ROWS_EVERY):
            return
        served = list(file.configs())
        due = Subscription.objects.filter(connection__in=served, due_at__lte=timezone.now())
        for name in due.filter(unleased()).values_list("connection", flat=True):
            self.wake(RUNS, "subscribe", name, 2)
        start_due_runs()
        for run in Run.objects.filter(unleased(), connection__in=served).open():
            self.wake(RUNS, "run", f"{run.connection_id}/{run.id}", 3)
        self.wake(RUNS, "prune", "", PRUNE_EVERY)

    def wake(self, cluster: str, job: str, subject: str, at_most_every: float) -> None:
        if self.turn((job, subject), at_most_every):
            async_task(jobs.wake, job, subject, cluster=self.queues[cluster])

    def turn(self, what: object, every: float) -> bool:
        now = time.monotonic()
        if now < self.quiet_until.get(what, now):
            return False
        self.quiet_until = {key: at for key, at in self.quiet_until.items() if at > now}
        self.quiet_until[what] = now + every
        return True

    def check_heartbeats(self) -> None:
        for beat in Heartbeat.objects.filter(queue__in=self.queues.values()):
            if beat.beat_at != self.beats.get(beat.cluster):
                self.beats[beat.cluster], self.heard[beat.cluster] = beat.beat_at, time.monotonic()
        self.listened = time.monotonic()
        for cluster, queue in self.queues.items():
            async_task(jobs.beat, cluster, queue, cluster=queue)

    def is_stalled(self, cluster: str, started: float) -> bool:
        heard = self.heard.get(cluster)
        return heard is not None and self.listened - max(heard, started) > STALLED_AFTER
