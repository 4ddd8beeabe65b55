"""Forks the web servers, the clusters and the tick, replaces what dies or stalls, and stops them.

It has no thread of its own, so that it can fork at any time. Its children share its memory, and
have the configuration that it read.
"""

import gc
import logging
import os
import secrets
import signal
import socket
import time
from contextlib import suppress
from functools import partial
from threading import Thread

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.urls import get_resolver
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from django_q.models import Schedule

from connections import startup
from connections.config import configs
from connections.jobs import Cluster, stopping
from connections.models import Connection, Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.models import Heartbeat
from guestgraph_apaleo.serving import cluster, tick, web_server
from guestgraph_apaleo.serving.processes import Child
from guestgraph_apaleo.web.wsgi import Application
from sync.models import Run
from sync.runs import schedule

log = logging.getLogger(__name__)

STOP_WITHIN = 8
# Seconds without taking a task. Each is well over the deadline of that cluster's tasks.
STALLED_AFTER = {Cluster.DELIVERIES: 30, Cluster.RETRY: 200, Cluster.SYNC: 200}


def serve(web: bool, workers: bool) -> None:
    check_configuration(web)
    listener = listen() if web else None
    log.info("using %s", settings.DATABASE_LABEL)
    startup.prepare()
    begin_afresh(web)

    children, lifeline = [], os.pipe()
    if listener:
        log.info("listening on %s:%d", settings.SERVER_ADDRESS, settings.SERVER_PORT)
        application = Application()
        children += [
            Child("the web server", lambda _: web_server.run(application, listener), lifeline)
            for _ in range(web_server.PROCESSES)
        ]
    instance = secrets.token_hex(4)
    if workers:
        children.append(Child("the tick", tick.run, lifeline, stalled_after=60))
        for name, seconds in STALLED_AFTER.items():
            work = partial(cluster.run, Heartbeat(queue=f"{name}-{instance}", cluster=name.value))
            children.append(Child(f"the {name} cluster", work, lifeline, seconds))
    supervise(children)
    # From a thread, so that a database that hangs cannot hold up the exit.
    leaving = Thread(target=remove_heartbeats, args=[instance], daemon=True)
    leaving.start()
    leaving.join(STOP_WITHIN)


def supervise(children: list[Child]) -> None:
    # Loaded before the forks, and kept from the collector, so that it stays shared.
    autodiscover_modules("tasks")
    get_resolver().check()
    gc.freeze()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: setattr(stopping, "value", True))
    for child in children:
        child.start()
    while not stopping.value:
        for child in children:
            child.keep_alive()
        time.sleep(0.25)
    log.info("stopping")
    for child in children:
        # Only the leader: a django-q2 cluster hangs if its whole group gets the signal.
        child.process.terminate()
    deadline = time.monotonic() + STOP_WITHIN
    for child in children:
        child.end(deadline)


def remove_heartbeats(instance: str) -> None:
    with suppress(db.Error):
        Heartbeat.objects.filter(queue__endswith=instance).delete()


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


def begin_afresh(web: bool) -> None:
    """The file may have been corrected, so nothing waits out an earlier failure."""
    served = Connection.objects.served()
    schedule.begin_afresh()
    for jobs in (Inbox.objects.all(), Run.objects.all().open()):
        jobs.filter(connection__in=served, wait_kind=Inbox.Wait.FAULT).update(waits_until=None)
    subscriptions = Subscription.objects.filter(connection__in=served)
    if web:
        subscriptions.filter(state=Subscription.State.REMOVED).update(
            state=Subscription.State.UNKNOWN
        )
    subscriptions.update(due_at=timezone.now(), attempts=0)
    pruning = {"func": "guestgraph_apaleo.tasks.prune", "cluster": Cluster.SYNC}
    every = {"schedule_type": Schedule.MINUTES, "minutes": 10, "next_run": timezone.now()}
    Schedule.objects.update_or_create(pk=1, defaults=pruning | every)
