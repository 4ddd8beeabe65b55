"""Works off a connection's inbox: one read for each due object, however many deliveries name it."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from django import db
from django.template.defaultfilters import pluralize
from django.utils import timezone

from connections.access import Clients
from connections.clients.errors import Stopped
from connections.clients.retry import RetryPolicy
from connections.jobs import NOT_WAITING
from connections.leases import Lease, lease
from connections.models import Connection
from deliveries.models import Delivery, HourlyCount, Inbox
from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.submit import record
from sync.submit.path import submit_taken, take_due
from sync.submit.ready import make_ready

log = logging.getLogger(__name__)

# So few that a round fits the short deadline.
OBJECTS_PER_ROUND, PACED_ROUND = 20, 8


def drain(
    name: str, should_end: Callable[[], bool] = lambda: False, within: float = math.inf
) -> bool:
    """Round after round, each `within` so many seconds. False if the inbox is not to be had."""
    connections = Connection.objects.select_related("inbox", "tenant")
    with lease(Inbox.objects.filter(connection=name)) as taken, suppress(Stopped):
        connection = connections.get(name=name)
        if not taken or connection.tenant.outdates(connection.config):
            return False
        if (connection.inbox.waits_until or timezone.now()) > timezone.now():
            return False
        while one_round(connection, taken, RetryPolicy.within(within)) and not should_end():
            connection = connections.get(name=name)
    return True


def one_round(connection: Connection, taken: Lease, retry: RetryPolicy) -> bool:
    """False when nothing was due, or when the connection has to wait."""
    deliveries, inbox = Delivery.objects.filter(connection=connection), connection.inbox
    if connection.paused_at:
        return False
    deliveries.hand_over()
    is_due = ApaleoObject.objects.filter(connection=connection).due().exists()
    try:
        if is_due:
            clients = Clients.open(connection, retry)
            if not make_ready(clients, should_end=lambda: True):
                # A refill's deletes go on batch by batch, out of the way of other connections.
                taken.update(**NOT_WAITING | {"wait_kind": Inbox.Wait.SLOW})
                return False
            submit(clients)
    except (Stopped, db.OperationalError, db.InterfaceError):
        # Nothing can be written about these; the rows stay due.
        raise
    except Exception as error:
        if inbox.wait_out(error, taken):
            connection.report("deliveries are paused", error)
            record.count(connection, None, {"errors": 1})
            HourlyCount.add(connection, "failed", 1)
        return False
    if inbox.wait_kind:
        taken.update(**NOT_WAITING)
    return is_due


def submit(clients: Clients) -> None:
    """Logs a line for each object that was submitted, or whose deliveries needed no submission."""
    connection = clients.connection
    most = PACED_ROUND if clients.apaleo.pace.is_slow else OBJECTS_PER_ROUND
    keys = take_due(connection, most, timezone.now())
    waiting = Delivery.objects.filter(connection=connection).unfinished().about(*keys)
    deliveries = Counter(Key(*key) for key in waiting.values_list("object_type", "object_id"))
    done = submit_taken(clients, keys)
    HourlyCount.add(connection, "failed", sum(deliveries[key] for key in done.failed))
    for key in keys:
        number = deliveries[key]
        if key in done.stored or (number and key not in {*done.failed, *done.claim.deferred}):
            what = "submitted" if key in done.stored else "had nothing to submit"
            why = f" ({number} deliver{pluralize(number, 'y,ies')})" if number else ""
            log.info("%s: %s %s%s", connection, key, what, why)
