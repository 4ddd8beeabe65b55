"""Works off a connection's inbox: one read for each due object, however many deliveries name it."""

import logging
import math
from collections import Counter
from collections.abc import Callable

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
from sync.models import ApaleoObject
from sync.submit import counters
from sync.submit.due import submit_taken, take_due
from sync.tenant.check import make_ready, require_may_work

log = logging.getLogger(__name__)

# So few that a round fits the short deadline.
OBJECTS_PER_ROUND = 20


def drain(
    name: str, should_end: Callable[[], bool] = lambda: False, within: float = math.inf
) -> bool:
    """Works round after round, each `within` so many seconds, until nothing is due.

    Returns False if another worker has the inbox, or if it must wait.
    """
    with lease(Inbox.objects.filter(connection=name)) as held_lease:
        if not held_lease:
            return False
        while True:
            connection = Connection.objects.select_related("inbox", "tenant").get(name=name)
            if connection.inbox.is_waiting:
                return False
            try:
                may_have_more = work_one_round(connection, held_lease, RetryPolicy.within(within))
            except Stopped:
                return False
            if not may_have_more or should_end():
                return True


def work_one_round(connection: Connection, held_lease: Lease, retry: RetryPolicy) -> bool:
    """Returns False if nothing was due, or if the inbox now has to wait."""
    require_may_work(connection)
    Delivery.objects.hand_over(connection)

    began = timezone.now()
    is_any_due = ApaleoObject.objects.filter(connection=connection).due().exists()
    try:
        if is_any_due:
            submit_due_objects(Clients.open(connection, retry))
        elif connection.inbox.failures:
            # What was waiting may have been dismissed, which does not end an outage.
            clients = Clients.open(connection, retry)
            clients.apaleo.probe()
            clients.engine.probe()
    except (Stopped, db.OperationalError, db.InterfaceError):
        # Neither Apaleo nor the engine has failed. The objects stay due.
        raise
    except Exception as error:
        if connection.inbox.wait_after(error, held_lease, began):
            connection.report("changes have to wait", error)
            counters.add(connection, None, {"errors": 1})
            HourlyCount.add(connection, "failed", 1)
        return False

    if connection.inbox.wait_kind:
        held_lease.update(**NOT_WAITING)
    return is_any_due


def submit_due_objects(clients: Clients) -> None:
    connection = clients.connection
    make_ready(clients)
    keys = take_due(clients, OBJECTS_PER_ROUND, timezone.now())
    waiting = Delivery.objects.filter(connection=connection).unfinished().about(*keys)
    delivery_counts = Counter(delivery.key for delivery in waiting)

    submission = submit_taken(clients, keys)

    failed_deliveries = sum(delivery_counts[key] for key in submission.failed)
    HourlyCount.add(connection, "failed", failed_deliveries)

    # A failure is logged where it arises, and a wait not at all.
    for fetched in submission.prepared.reads:
        key = fetched.key
        count = delivery_counts[key]
        deliveries = f" ({count} deliver{pluralize(count, 'y,ies')})" if count else ""
        if key in submission.stored:
            log.info("%s: %s submitted%s", connection, key, deliveries)
        elif count and key not in submission.failed and key not in submission.decisions.deferred:
            log.info("%s: %s had nothing to submit%s", connection, key, deliveries)
