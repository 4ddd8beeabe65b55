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

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.urls import get_resolver
from django.utils.module_loading import autodiscover_modules
from phonenumbers import PhoneMetadata

from connections.clients.engine import Shape
from connections.config import configs
from connections.jobs import Cluster, stopping
from guestgraph_apaleo import logs
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.monitoring import channels
from guestgraph_apaleo.serving import cluster, tick, watcher, web_server
from guestgraph_apaleo.serving.processes import Child
from guestgraph_apaleo.serving.upkeep import Upkeep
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
    upkeep = Upkeep(web)
    signal.signal(signal.SIGHUP, lambda *_: setattr(upkeep, "hung_up", True))
    upkeep.start()

    children, lifeline = [], os.pipe()
    if listener:
        log.info("listening on %s:%d", settings.SERVER_ADDRESS, settings.SERVER_PORT)
        application = Application()
        children += [
            Child("the web server", lambda _: web_server.run(application, listener), lifeline)
            for _ in range(web_server.PROCESSES)
        ]
    if workers:
        children.append(Child("the tick", tick.run, lifeline, stalled_after=60))
        for name, seconds in STALLED_AFTER.items():
            work = partial(
                cluster.run, Heartbeat(queue=f"{name}-{upkeep.instance.pk}", cluster=name.value)
            )
            children.append(Child(f"the {name} cluster", work, lifeline, seconds))
    if settings.ALERT_URLS:
        children.append(Child("the watcher", watcher.run, lifeline, stalled_after=120))
    supervise(children, upkeep)
    # From a thread, so that a database that hangs cannot hold up the exit.
    leaving = Thread(target=upkeep.leave, daemon=True)
    leaving.start()
    leaving.join(STOP_WITHIN)


def supervise(children: list[Child], upkeep: Upkeep) -> None:
    # Loaded before the forks, and kept from the collector, so that it stays shared.
    autodiscover_modules("tasks")
    get_resolver().check()
    # Each worker would otherwise spend its first delivery on these.
    PhoneMetadata.load_all()
    for shape in Shape.__subclasses__():
        shape.model_rebuild()
    gc.freeze()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(stopping, "value", True))
    for child in children:
        child.start()
    while not stopping.value:
        for child in children:
            child.keep_alive()
        upkeep.attempt()
        time.sleep(0.5)
    log.info("stopping")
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
    address, port = settings.SERVER_ADDRESS, settings.SERVER_PORT
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family, backlog=2048)
    except OSError as fault:
        raise ImproperlyConfigured(
            f"Cannot listen on SERVER_ADDRESS and SERVER_PORT: {fault.strerror}."
        ) from None
