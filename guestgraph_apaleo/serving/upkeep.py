"""What `serve` itself does with the database: get it ready, show itself there, and reload."""

import logging
import secrets
import socket
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from django_q.models import Schedule

from connections import activity, config, startup
from connections.jobs import Cluster
from connections.models import LEFT_SUBSCRIBED, Connection, Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.models import Heartbeat, Instance
from sync.models import Run
from sync.runs import schedule

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, web: bool) -> None:
        self.web, self.hung_up, self.quiet_until = web, False, 0.0
        self.changed: set[str] = set()
        self.instance = Instance(id=secrets.token_hex(4), host=socket.gethostname())

    def start(self) -> None:
        startup.prepare()
        inode = sqlite_inode()
        if self.web:
            removed = Subscription.objects.filter(state=Subscription.State.REMOVED)
            served = removed.filter(connection__in=Connection.objects.served())
            served.update(state=Subscription.State.UNKNOWN)
        begin_afresh(config.configs())
        pruning = {"func": "guestgraph_apaleo.tasks.prune", "cluster": Cluster.SYNC}
        every = {"schedule_type": Schedule.MINUTES, "minutes": 10, "next_run": timezone.now()}
        Schedule.objects.update_or_create(pk=1, defaults=pruning | every)
        self.note_file()
        self.prepared = inode

    def attempt(self) -> None:
        """Whatever breaks off is done again the next time."""
        try:
            self.once()
        except Exception:
            if time.monotonic() > self.quiet_until:
                self.quiet_until = time.monotonic() + 30
                log.exception("cannot use %s", settings.DATABASE_LABEL)

    def once(self) -> None:
        db.close_old_connections()
        if sqlite_inode() != self.prepared:
            self.start()
            log.error("%s was deleted or replaced; going on with it", settings.DATABASE_LABEL)
        if abs(timezone.now() - self.instance.seen_at).total_seconds() > 5:
            self.save()
        row = Instance.objects.filter(pk=self.instance.pk)
        if row.filter(reload_requested=True).exists():
            self.reload()
            row.update(reload_requested=False)
        if self.hung_up:
            self.reload_by_signal()

    def reload_by_signal(self) -> None:
        # Cleared first, so that a signal which comes meanwhile counts.
        self.hung_up = False
        try:
            self.reload()
        except db.Error:
            self.hung_up = True
            raise
        did = "had the file refused" if self.instance.refusal else "reloaded the file"
        what, failed = f"{did} on {self.instance}", bool(self.instance.refusal)
        activity.record(activity.EVERY_CONNECTION, activity.BY_SIGNAL, what, failed=failed)

    def reload(self) -> None:
        before = config.loaded()
        try:
            reading = config.Loaded.from_file(before)
        except ImproperlyConfigured as fault:
            self.instance.refusal = str(fault)
            log.error("the reload changed nothing: %s", " ".join(str(fault).split()))
            self.save()
            return
        was = {name: entry.model_dump() for name, entry in before.configs.items()}
        self.changed |= {n for n, new in reading.configs.items() if new.model_dump() != was.get(n)}
        changed = sorted(self.changed & reading.configs.keys())
        try:
            config.use(reading)
            # Before the children have it, so that none meets a connection without rows.
            startup.enrol(changed)
        except Exception:
            config.use(before)
            raise
        config.snapshot.publish(reading)
        # After they have it, or they would do this work with the old entries.
        begin_afresh(changed)
        self.changed.clear()
        log.info("reloaded the connections file; new or changed: %d", len(changed))
        self.note_file()

    def note_file(self) -> None:
        self.instance.fingerprint, self.instance.refusal = config.loaded().fingerprint, ""
        self.instance.read_at = timezone.now()
        self.save()
        for connection in Connection.objects.left_subscribed():
            log.warning("%s: %s", connection, LEFT_SUBSCRIBED)

    def save(self) -> None:
        self.instance.seen_at = timezone.now()
        shown = ("host", "seen_at", "fingerprint", "read_at", "refusal")
        values = {name: getattr(self.instance, name) for name in shown}
        Instance.objects.update_or_create(pk=self.instance.pk, defaults=values)

    def leave(self) -> None:
        with suppress(db.Error):
            Heartbeat.objects.filter(queue__endswith=self.instance.pk).delete()
            Instance.objects.filter(pk=self.instance.pk).delete()


def sqlite_inode() -> int | None:
    """Changes when the file is deleted, also if a command has made a new one since."""
    backend: Any = db.connection
    return backend.inode() if backend.vendor == "sqlite" else None


def begin_afresh(names: Collection[str]) -> None:
    """Their entries may have been corrected, so nothing waits out an earlier failure."""
    connections = Connection.objects.filter(name__in=list(names))
    schedule.begin_afresh(connections)
    for jobs in (Inbox.objects.all(), Run.objects.all().open()):
        jobs.filter(connection__in=connections, wait_kind=Run.Wait.FAULT).update(waits_until=None)
    Subscription.objects.filter(connection__in=connections).update(
        due_at=timezone.now(), attempts=0
    )
