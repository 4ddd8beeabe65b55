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
from connections.models import LEFT_SUBSCRIBED, Connection, Instance, Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.models import Heartbeat
from sync.models import Run
from sync.runs import schedule

log = logging.getLogger(__name__)

# In seconds.
SHOW_ITSELF_EVERY = 5
LOG_A_FAULT_EVERY = 30


class ThisInstance:
    def __init__(self) -> None:
        self.row = Instance(id=secrets.token_hex(4), host=socket.gethostname())
        self.got_sighup = False
        self.changed_names: set[str] = set()
        """Connections that a reload has changed. They stay here if it breaks off midway."""
        self.next_log_at = 0.0
        self.sqlite_inode: int | None = None

    def start(self, has_web_server: bool) -> None:
        names = list(config.configs())
        startup.migrate()
        startup.enrol(names)
        self.sqlite_inode = sqlite_inode()

        if has_web_server:
            removed = Subscription.objects.filter(state=Subscription.State.REMOVED)
            removed.filter(connection__in=names).update(state=Subscription.State.UNKNOWN)
        begin_afresh(names)

        pruning = {
            "func": "guestgraph_apaleo.tasks.prune",
            "cluster": Cluster.SYNC,
            "schedule_type": Schedule.MINUTES,
            "minutes": 10,
            "next_run": timezone.now(),
        }
        Schedule.objects.update_or_create(pk=1, defaults=pruning)
        self.note_file()

    def has_lost_its_database(self) -> bool:
        """Going on with another SQLite file would forget pauses and erasures."""
        return sqlite_inode() != self.sqlite_inode

    def attempt(self) -> None:
        """Whatever breaks off is done again the next time."""
        try:
            db.close_old_connections()
            since_seen = abs(timezone.now() - self.row.seen_at)
            if since_seen.total_seconds() > SHOW_ITSELF_EVERY:
                self.save_instance()

            row = Instance.objects.filter(pk=self.row.pk)
            if row.filter(reload_requested=True).exists():
                self.reload()
                row.update(reload_requested=False)
            if self.got_sighup:
                self.reload_by_signal()
        except Exception:
            if time.monotonic() > self.next_log_at:
                self.next_log_at = time.monotonic() + LOG_A_FAULT_EVERY
                log.exception("cannot use %s", settings.DATABASE_LABEL)

    def reload_by_signal(self) -> None:
        # Cleared first, so that a signal which comes meanwhile counts.
        self.got_sighup = False
        try:
            self.reload()
        except db.Error:
            self.got_sighup = True
            raise

        refusal = self.row.refusal
        outcome = "could not reload the file" if refusal else "reloaded the file"
        what = f"{outcome} on {self.row}"
        by = activity.BY_SIGNAL
        activity.record(activity.EVERY_CONNECTION, by, what, refusal, failed=bool(refusal))

    def reload(self) -> None:
        before = config.loaded()
        try:
            reading = config.Loaded.from_file(before)
        except ImproperlyConfigured as fault:
            self.row.refusal = str(fault)
            log.error("the reload changed nothing: %s", " ".join(str(fault).split()))
            self.save_instance()
            return

        for name, entry in reading.configs.items():
            if entry != before.configs.get(name):
                self.changed_names.add(name)

        # The rows come first, so that no child meets a connection that has none.
        try:
            config.use(reading)
            startup.enrol(list(reading.configs))
        except Exception:
            config.use(before)
            raise
        config.snapshot.publish(reading)

        # Only now, or the children would do this work with the old entries.
        changed_names = self.changed_names & reading.configs.keys()
        begin_afresh(changed_names)
        self.changed_names.clear()
        log.info("reloaded the connections file; new or changed: %d", len(changed_names))
        self.note_file()

    def note_file(self) -> None:
        self.row.fingerprint = config.loaded().fingerprint
        self.row.connection_names = list(config.configs())
        self.row.refusal = ""
        self.row.read_at = timezone.now()
        self.save_instance()
        for connection in Connection.objects.left_subscribed():
            log.warning("%s: %s", connection, LEFT_SUBSCRIBED)

    def save_instance(self) -> None:
        """Leaves `reload_requested` alone, which other processes set."""
        self.row.seen_at = timezone.now()
        fields = ("host", "seen_at", "fingerprint", "connection_names", "read_at", "refusal")
        values = {name: getattr(self.row, name) for name in fields}
        Instance.objects.update_or_create(pk=self.row.pk, defaults=values)

    def leave(self) -> None:
        with suppress(db.Error):
            Heartbeat.objects.filter(queue__endswith=self.row.pk).delete()
            Instance.objects.filter(pk=self.row.pk).delete()


def sqlite_inode() -> int | None:
    """Changes when the file is deleted, also if a command has made a new one since."""
    backend: Any = db.connection
    return backend.inode() if backend.vendor == "sqlite" else None


def begin_afresh(names: Collection[str]) -> None:
    """Their entries may have been corrected, so what had failed is tried again at once."""
    connections = Connection.objects.filter(name__in=list(names))
    connections.update(woken_at=timezone.now())
    schedule.begin_afresh(connections)
    for jobs in (Inbox.objects.all(), Run.objects.all().open()):
        jobs.filter(connection__in=connections, wait_kind=Run.Wait.FAULT).update(waits_until=None)

    subscriptions = Subscription.objects.filter(connection__in=connections)
    subscriptions.update(due_at=timezone.now(), attempts=0)
