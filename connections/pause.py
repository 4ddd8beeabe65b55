"""A paused connection stores its deliveries, and calls neither Apaleo nor the engine."""

import logging

from django.db import transaction
from django.utils import timezone

from connections import activity, signals
from connections.models import Connection, Subscription

log = logging.getLogger(__name__)

BY_CONNECTOR = "the connector"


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


def pause_for_shared_key(connection: Connection) -> None:
    """An entry that was copied with its engine key would fill another hotel's tenant, for good."""
    log.warning(
        "%s: it has the same engineApiKey as %s, and would put its guests into that tenant. It "
        "stays paused until you resume it. If that is not meant, correct the key and reload first",
        connection,
        ", ".join(connection.others_with_its_key),
    )
    # Also over an operator's pause, since `reload` tells of those that the connector made.
    connection.store(paused_at=timezone.now(), paused_by=BY_CONNECTOR)
    activity.record(connection.name, BY_CONNECTOR, "paused the connection for its engine key")


@transaction.atomic
def resume(connection: Connection, by: str) -> None:
    if connection.paused_at:
        connection.store(paused_at=None, paused_by="", woken_at=timezone.now())
        activity.record(connection.name, by, "resumed the connection")
