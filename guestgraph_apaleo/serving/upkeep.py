"""What `serve` itself does with the database: get it ready, show itself there, and reload."""

import logging
import secrets
import socket
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django import db
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.utils import timezone
from django_q.models import Schedule

from connections import activity, config, startup
from connections.clients.errors import Failure
from connections.jobs import Cluster
from connections.models import LEFT_SUBSCRIBED, Connection, Subscription
from deliveries.models import Inbox
from guestgraph_apaleo.models import Heartbeat, Instance
from sync.models import Run
from sync.runs import schedule

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, web: bool) -> None:
        self.web, self.hung_up = web, False
        self.instance = Instance(id=secrets.token_hex(4), host=socket.gethostname())

    def start(self) -> None:
        startup.prepare()
        if self.web:
            removed = Subscription.objects.filter(state=Subscription.State.REMOVED)
            served = removed.filter(connection__in=Connection.objects.served())
            served.update(state=Subscription.State.UNKNOWN)
        begin_afresh(config.configs())
        pruning = {"func": "guestgraph_apaleo.tasks.prune", "cluster": Cluster.SYNC}
        every = {"schedule_type": Schedule.MINUTES, "minutes": 10, "next_run": timezone.now()}
        Schedule.objects.update_or_create(pk=1, defaults=pruning | every)
        self.note_file()

    def once(self) -> None:
        db.close_old_connections()
        backend: Any = db.connection
        if backend.vendor == "sqlite" and not backend.inode():
            self.start()
            log.error("%s was deleted; going on with an empty one", settings.DATABASE_LABEL)
        row = Instance.objects.filter(pk=self.instance.pk)
        if abs(timezone.now() - self.instance.seen_at).total_seconds() > 5:
            self.save()
        if self.hung_up or row.filter(reload_requested=True).exists():
            by_signal, self.hung_up = self.hung_up, False
            self.reload()
            self.save(reload_requested=False)
            if by_signal:
                did = "had the file refused" if self.instance.refusal else "reloaded the file"
                activity.record(
                    activity.EVERY_CONNECTION, activity.BY_SIGNAL, f"{did} on {self.instance}"
                )

    def reload(self) -> None:
        """The rows are written first, so that no child meets a connection that has none."""
        before = config.loaded()
        try:
            config.use(reading := config.Loaded.from_file(before))
            was = {name: entry.model_dump() for name, entry in before.configs.items()}
            changed = [
                n for n, entry in reading.configs.items() if entry.model_dump() != was.get(n)
            ]
            with transaction.atomic():
                startup.enrol(changed)
                begin_afresh(changed)
        except (ImproperlyConfigured, db.Error) as fault:
            config.use(before)
            cause = Failure.of(fault).reason if isinstance(fault, db.Error) else str(fault)
            self.instance.refusal = cause
            log.error("the reload changed nothing: %s", " ".join(cause.split()))
            return
        config.snapshot.publish(reading)
        log.info("reloaded the connections file; new or changed: %d", len(changed))
        self.note_file()

    def note_file(self) -> None:
        self.instance.fingerprint, self.instance.refusal = config.loaded().fingerprint, ""
        self.instance.read_at = timezone.now()
        self.save()
        for connection in Connection.objects.left_subscribed():
            log.warning("%s: %s", connection, LEFT_SUBSCRIBED)

    def save(self, **more: Any) -> None:
        self.instance.seen_at = timezone.now()
        shown = ("host", "seen_at", "fingerprint", "read_at", "refusal")
        values = {name: getattr(self.instance, name) for name in shown} | more
        Instance.objects.update_or_create(pk=self.instance.pk, defaults=values)

    def leave(self) -> None:
        with suppress(db.Error):
            Heartbeat.objects.filter(queue__endswith=self.instance.pk).delete()
            Instance.objects.filter(pk=self.instance.pk).delete()


def begin_afresh(names: Collection[str]) -> None:
    """Their entries may have been corrected, so nothing waits out an earlier failure."""
    connections = Connection.objects.filter(name__in=list(names))
    schedule.begin_afresh(connections)
    for jobs in (Inbox.objects.all(), Run.objects.all().open()):
        jobs.filter(connection__in=connections, wait_kind=Run.Wait.FAULT).update(waits_until=None)
    Subscription.objects.filter(connection__in=connections).update(
        due_at=timezone.now(), attempts=0
    )
