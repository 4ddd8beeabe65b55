"""A paused connection stores its deliveries, and calls neither Apaleo nor the engine."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from connections import activity, keys, signals
from connections.clients.errors import KeyInDoubt
from connections.jobs import WaitingJob
from connections.models import Connection, Subscription


@transaction.atomic
def pause(name: str, by: str) -> Connection:
    """The name need not be in the file yet, so that a new hotel can start out paused."""
    locked = Connection.objects.select_for_update(no_key=True)
    connection, is_new = locked.get_or_create(name=name)
    if is_new:
        Subscription.objects.create(connection=connection)
        signals.enrolled.send(Connection, connection=connection)
    if not connection.paused_at:
        connection.store(paused_at=timezone.now(), paused_by=by)
        activity.record(name, by, "paused the connection")
    return connection


@transaction.atomic
def resume(connection: Connection, by: str, share_tenant: bool = False) -> None:
    """`share_tenant` confirms the key that the connector has paused it for, and no other."""
    if key_hash := connection.questioned_key_hash:
        # Every new connection is resumed, so a resume alone would confirm any copied key.
        if not share_tenant:
            raise KeyInDoubt
        keys.note_use(connection, key_hash)
    if connection.paused_at:
        connection.store(
            paused_at=None, paused_by="", questioned_key_hash="", woken_at=timezone.now()
        )
        # Nobody knows whether a fault has lasted through the pause.
        for model in WaitingJob.__subclasses__():
            jobs: Any = model._default_manager
            jobs.filter(connection=connection).update(failing_from=None)
        activity.record(connection.name, by, "resumed the connection")
