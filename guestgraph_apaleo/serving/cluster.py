"""One django-q2 cluster, with its heartbeat."""

import logging
import os
import signal
import time
from ctypes import c_double
from multiprocessing import Value
from typing import Any

from django import db
from django.conf import settings
from django.utils import timezone
from django_q.cluster import Cluster
from django_q.conf import Conf
from django_q.signals import post_spawn

from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.serving.broker import Broker

log = logging.getLogger(__name__)

BEAT_EVERY = 5


class BeatingBroker(Broker):
    """While every worker is stuck and work waits, nothing polls, and so the heartbeat stops."""

    def __init__(self, heartbeat: Heartbeat, pulse: c_double) -> None:
        super().__init__(heartbeat.cluster)
        self.heartbeat, self.pulse, self.next_beat = heartbeat, pulse, 0.0

    def note_poll(self) -> None:
        self.pulse.value = now = time.monotonic()
        if now > self.next_beat:
            db.close_old_connections()
            self.heartbeat.beat_at = timezone.now()
            self.heartbeat.save()
            self.next_beat = now + BEAT_EVERY


def run(heartbeat: Heartbeat, pulse: c_double) -> None:
    # django-q2 reads its settings on import, which was before this process was forked.
    Conf.CLUSTER_NAME = name = heartbeat.cluster
    for setting, value in settings.Q_CLUSTER["ALT_CLUSTERS"][name].items():
        setattr(Conf, setting.upper(), value)
    spawned = Value("i")

    def count_worker(**sent: Any) -> None:
        """A worker that was killed may have taken a lock of the cluster's queues with it."""
        with spawned.get_lock():
            spawned.value += 1
        if spawned.value > Conf.WORKERS:
            log.error("the %s cluster has lost a worker", name)
            os.killpg(0, signal.SIGKILL)

    post_spawn.connect(count_worker)
    cluster = Cluster(BeatingBroker(heartbeat, pulse))
    cluster.start()
    # This process then ends with the sentinel, and `serve` notices.
    cluster.sentinel.join()
