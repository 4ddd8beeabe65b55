"""Starts the web server and the clusters, replaces what dies or stalls, and stops them all."""

import logging
import signal
import socket
import time
from threading import Event, Thread

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from connections import file, startup
from connections.models import Connection, Subscription
from guestgraph_apaleo.serving.processes import Child
from guestgraph_apaleo.serving.sweep import Sweep

log = logging.getLogger(__name__)

STOP_WITHIN = 8
RESTART_PAUSE = 2


def serve(web: bool, workers: bool) -> None:
    check_configuration(web)
    listener = listen() if web else None
    log.info("using %s", settings.DATABASE_LABEL)
    startup.prepare()
    begin_afresh(web)
    db.connection.close()

    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # From another thread: the interrupted one may hold the event's lock.
        signal.signal(number, lambda *_: Thread(target=stop.set).start())
    sweep = Sweep()
    children: dict[str, Child] = {}
    if listener:
        fd = listener.fileno()
        children["web"] = Child("the web server", ["web", str(fd)], keep_fds=(fd,))
        log.info("listening on %s:%d", settings.SERVER_ADDRESS, settings.SERVER_PORT)
    for cluster, queue in sweep.queues.items() if workers else ():
        children[cluster] = Child(f"the {cluster} cluster", ["cluster"], {"Q_CLUSTER_NAME": queue})
    for child in children.values():
        child.start()
    if workers:
        Thread(target=sweep.until, args=[stop], daemon=True).start()
    try:
        while not stop.wait(0.5):
            for name, child in children.items():
                keep_alive(child, stalled=sweep.is_stalled(name, child.started))
    finally:
        log.info("stopping")
        stop.set()
        for child in children.values():
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_WITHIN
        for child in children.values():
            child.end(deadline)
        if workers:
            # From a thread, so that a database that hangs cannot hold up the exit.
            leaving = Thread(target=sweep.leave, daemon=True)
            leaving.start()
            leaving.join(STOP_WITHIN)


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
    file.configs()


def listen() -> socket.socket:
    """A request that comes before gunicorn is up, such as Apaleo's health check, waits here."""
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
    served.update(full_sync_held_back=False)
    subscriptions = Subscription.objects.filter(connection__in=served)
    if web:
        subscriptions.filter(state=Subscription.State.REMOVED).update(
            state=Subscription.State.UNKNOWN
        )
    subscriptions.update(due_at=timezone.now(), attempts=0)


def keep_alive(child: Child, stalled: bool) -> None:
    if (stalled or child.is_dead()) and time.monotonic() - child.started > RESTART_PAUSE:
        log.error("%s %s; starting it again", child.title, "is silent" if stalled else "has died")
        child.end()
        child.start()
