"""Forks the web servers, the clusters and the tick, replaces what dies or stalls, and stops them.

It has no thread of its own, so that it can fork at any time. Its children share its memory, and
have the configuration that it read.
"""

import gc
import logging
import os
import signal
import socket
import time
from functools import partial
from threading import Thread
from typing import Any

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.urls import get_resolver
from django.utils.module_loading import autodiscover_modules

from connections.config import configs
from connections.jobs import Cluster, stopping
from guestgraph_apaleo import logs
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.monitoring import channels
from guestgraph_apaleo.serving import cluster, tick, watcher, web_server
from guestgraph_apaleo.serving.instance import ThisInstance
from guestgraph_apaleo.serving.processes import Child
from guestgraph_apaleo.web.wsgi import Application

log = logging.getLogger(__name__)

STOP_WITHIN = 8
# Seconds without taking a task. Each is well over the deadline of that cluster's tasks.
STALLED_AFTER = {Cluster.DELIVERIES: 30, Cluster.RETRY: 200, Cluster.SYNC: 200}


def serve(web: bool, workers: bool) -> None:
    logs.unbuffer()
    check_configuration(web)
    cluster.check_shared_memory()
    listener = listen() if web else None
    log.info("using %s", settings.DATABASE_LABEL)

    instance = ThisInstance()
    signal.signal(signal.SIGHUP, lambda *_: setattr(instance, "got_sighup", True))
    instance.start(has_web_server=web)

    lifeline = os.pipe()
    children: list[Child] = []
    if listener:
        log.info("listening on %s:%d", settings.SERVER_ADDRESS, settings.SERVER_PORT)
        server = partial(web_server.run, Application(), listener)
        for _ in range(web_server.PROCESSES):
            children.append(Child("the web server", lambda _: server(), lifeline))
    if workers:
        children.append(Child("the tick", tick.run, lifeline, stalled_after=60))
        for name, stalled_after in STALLED_AFTER.items():
            heartbeat = Heartbeat(queue=f"{name}-{instance.row.pk}", cluster=name.value)
            # Or health would call the cluster silent while it is still starting.
            heartbeat.beat()
            work = partial(cluster.run, heartbeat)
            children.append(Child(f"the {name} cluster", work, lifeline, stalled_after))
    if settings.ALERT_URLS:
        children.append(Child("the watcher", watcher.run, lifeline, stalled_after=120))

    supervise(children, instance)
    if instance.has_lost_its_database():
        backend: Any = db.connection
        backend.set_log_aside()
        raise ImproperlyConfigured(
            f"{settings.DATABASE_LABEL} was deleted or replaced, so `serve` has ended. Restore "
            "it from a backup. On an empty one, pauses and erasures are forgotten."
        )

    # From a thread, so that a database that hangs cannot hold up the exit.
    leaving = Thread(target=instance.leave, daemon=True)
    leaving.start()
    leaving.join(STOP_WITHIN)


def supervise(children: list[Child], instance: ThisInstance) -> None:
    # Load all code before the forks, and keep the collector off it, so that they share its memory.
    autodiscover_modules("tasks")
    get_resolver().check()
    gc.freeze()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(stopping, "value", True))
    for child in children:
        child.start()

    while not stopping.value and not instance.has_lost_its_database():
        for child in children:
            child.keep_alive()
        instance.attempt()
        time.sleep(0.5)

    log.info("stopping")
    stopping.value = True
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + STOP_WITHIN
    for child in children:
        child.end(deadline)


def check_configuration(web: bool) -> None:
    required = {
        "CONNECTOR_CONNECTIONS_FILE": settings.CONNECTIONS_FILE,
        "CONNECTOR_PUBLIC_URL": settings.PUBLIC_URL,
        "CONNECTOR_OPS_TOKEN": settings.OPS_TOKEN or not web,
    }
    if missing := [name for name, value in required.items() if not value]:
        raise ImproperlyConfigured(
            f"Set {' and '.join(missing)} to serve, or try it here with `serve --local`."
        )
    configs()
    channels.configured()


def listen() -> socket.socket:
    """A request that comes early, such as Apaleo's health check, waits here."""
    address = settings.SERVER_ADDRESS
    port = settings.SERVER_PORT
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family, backlog=2048)
    except OSError as fault:
        raise ImproperlyConfigured(
            f"Cannot listen on SERVER_ADDRESS and SERVER_PORT: {fault.strerror}."
        ) from None
