"""One django-q2 cluster, with its heartbeat."""

import logging
import os
import signal
import time
from ctypes import c_double
from multiprocessing import Event, Lock
from multiprocessing.process import BaseProcess
from uuid import uuid4

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django_q.cluster import Sentinel
from django_q.conf import Conf

from connections.jobs import stopping
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.serving.broker import Broker

log = logging.getLogger(__name__)

BEAT_EVERY = 5


class BeatingBroker(Broker):
    """While every worker is stuck and work waits, nothing polls, and so the heartbeat stops."""

    def __init__(self, heartbeat: Heartbeat, pulse: c_double) -> None:
        super().__init__(heartbeat.cluster)
        self.heartbeat = heartbeat
        self.pulse = pulse
        self.next_beat = 0.0

    def note_poll(self) -> None:
        self.pulse.value = now = time.monotonic()
        if now > self.next_beat:
            db.close_old_connections()
            self.heartbeat.beat()
            self.next_beat = now + BEAT_EVERY


class Guard(Sentinel):  # type: ignore[misc]
    """The process that forks and watches a cluster's workers, its pusher and its monitor."""

    def reincarnate(self, process: BaseProcess) -> None:
        """A killed process may have held a lock of the queues, so the whole cluster restarts."""
        log.error("the %s cluster has lost a process", Conf.CLUSTER_NAME)
        os.killpg(0, signal.SIGKILL)


class StopEvent:
    """Set once `serve` stops."""

    def is_set(self) -> bool:
        return bool(stopping.value)

    def wait(self, seconds: float) -> bool:
        time.sleep(seconds)
        return self.is_set()


def run(heartbeat: Heartbeat, pulse: c_double) -> None:
    # django-q2 reads its settings on import, which was before this process was forked.
    Conf.CLUSTER_NAME = name = heartbeat.cluster
    for setting, value in settings.Q_CLUSTER["ALT_CLUSTERS"][name].items():
        setattr(Conf, setting.upper(), value)
    guard = Guard(StopEvent(), Event(), uuid4(), BeatingBroker(heartbeat, pulse), start=False)
    # The workers inherit this, and so end their slices even if systemd signals each process.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    guard.start()


def check_shared_memory() -> None:
    """Without it each cluster would die as it starts, again and again."""
    try:
        Lock()
    except OSError as fault:
        raise ImproperlyConfigured(
            f"/dev/shm must be writable, for the locks between processes: {fault.strerror}."
        ) from None
