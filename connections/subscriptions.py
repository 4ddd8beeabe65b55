"""Keeps a connection's webhook subscription in Apaleo as it should be, and touches no other."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from django.conf import settings
from django.utils import timezone

from connections import hooks
from connections.access import Clients
from connections.clients.apaleo import Apaleo, Hook
from connections.clients.errors import Failure, Outdated, RemoteError, Side, Stopped, Unavailable
from connections.clients.retry import BRIEFLY, RetryPolicy, backoff
from connections.leases import TERM, Lease, lease
from connections.models import Connection, Subscription
from connections.signals import events_missed, subscription_changing

log = logging.getLogger(__name__)
State = Subscription.State


def confirm(connection: Connection) -> bool:
    """Create, replace or move the subscription as needed, unless an operator removed it.

    False if that failed, or another process is at it.
    """
    with suppress(RemoteError, Outdated), turn(connection, wait=0) as (taken, subscription):
        if subscription.state == State.REMOVED:
            taken.update(due_at=None)
        else:
            subscribe(connection, taken, subscription, RetryPolicy())
        return True
    return False


def restore(connection: Connection) -> Subscription:
    with turn(connection) as (taken, subscription):
        # An operator may have given the client what it lacked.
        subscription.missing_event_types = []
        # Or deleted, in Apaleo, what another account had.
        taken.update(left_in_accounts=[])
        try:
            subscribe(connection, taken, subscription, BRIEFLY)
        except Unavailable:
            # It may have worked all the same, and the list tells.
            subscribe(connection, taken, taken.row.get(), BRIEFLY)
    return Subscription.objects.get(connection=connection)


def remove(connection: Connection) -> tuple[Subscription, str | None]:
    """Also gives the endpoint that was removed, with its secret masked; None if there was none."""
    with turn(connection) as (taken, subscription):
        apaleo = client(connection, taken, subscription, BRIEFLY)
        ours = hooks.own(apaleo, subscription.hook_ids)
        deleted: dict[str, Hook] = {}
        try:
            for hook_id, hook in ours.items():
                apaleo.delete_hook(hook_id)
                deleted[hook_id] = hook
        except RemoteError:
            # Apaleo may have deleted it all the same, so it is checked again.
            taken.update(due_at=timezone.now())
            if deleted:
                put_back(connection, taken, apaleo, deleted, [i for i in ours if i not in deleted])
            raise
        taken.update(
            state=State.REMOVED,
            reason="",
            hook_ids=[],
            event_types=[],
            missing_event_types=[],
            checked_at=timezone.now(),
            due_at=None,
        )
    log.info("%s: the subscription is removed", connection)
    masked = (f"{h.endpoint.rpartition('/')[0]}/***" for h in ours.values() if h.endpoint)
    return Subscription.objects.get(connection=connection), next(masked, None)


def put_back(
    connection: Connection, taken: Lease, apaleo: Apaleo, deleted: dict[str, Hook], kept: list[str]
) -> None:
    """Half a subscription would look alive and miss events, so a half removal is undone."""
    taken.update(state=State.MISSING)
    restored = [apaleo.create_hook(hook) for hook in deleted.values() if hook.endpoint]
    events_missed.send(Connection, connection=connection, reason="the subscription was interrupted")
    taken.update(state=State.ACTIVE, hook_ids=restored + kept)


def subscribe(
    connection: Connection, taken: Lease, subscription: Subscription, retry: RetryPolicy
) -> None:
    wanted, was_removed = hooks.wanted(connection.config), subscription.state == State.REMOVED
    try:
        apaleo = client(connection, taken, subscription, retry)
        ours = hooks.own(apaleo, subscription.hook_ids)
        stored, refusal = align(taken, apaleo, subscription, ours, wanted)
    except Exception as error:
        # Whatever the fault, it is counted: the first full sync waits for the first attempt.
        attempts, is_passing = subscription.attempts + 1, isinstance(error, Unavailable)
        state = State.UNKNOWN if subscription.state == State.ACTIVE else subscription.state
        # A proxy may need a moment to find the endpoint. A lasting fault waits for reconciliation.
        again = is_passing or attempts < 4
        taken.update(
            state=State.REMOVED if was_removed and not is_passing else state,
            reason=Failure.of(error).reason,
            attempts=attempts,
            due_at=timezone.now() + backoff(attempts, longest=40) if again else None,
        )
        raise
    was_there_throughout = set(subscription.hook_ids) == set(stored)
    if subscription.state == State.MISSING or not was_there_throughout:
        # Apaleo never sends what happened before a subscription.
        reason = "the subscription had to be created or replaced"
        events_missed.send(Connection, connection=connection, reason=reason)
    received = {event for hook in stored.values() for event in hook.events}
    taken.update(
        state=State.ACTIVE,
        reason=refusal,
        hook_ids=list(stored),
        event_types=[one for one in settings.APALEO_EVENT_TYPES if one in received],
        missing_event_types=[one for one in settings.APALEO_EVENT_TYPES if one not in received],
        checked_at=timezone.now(),
        due_at=None,
        attempts=0,
    )


def align(
    taken: Lease,
    apaleo: Apaleo,
    subscription: Subscription,
    ours: dict[str, Hook],
    wanted: list[Hook],
) -> tuple[dict[str, Hook], str]:
    """Gives the hooks as Apaleo stores them, and why it refused the one for bookings."""
    missing, refusal = frozenset(subscription.missing_event_types), ""
    # Of two that fit, the last stays. The remembered one is known to have missed no event.
    placed = {
        hook: hook_id
        for hook in wanted
        for hook_id in sorted(ours, key=lambda one: one in subscription.hook_ids)
        if ours[hook_id] in (hook, replace(hook, events=hook.events - missing))
    }
    spare = [hook_id for hook_id in ours if hook_id not in placed.values()]
    absent = [hook for hook in wanted if hook not in placed]
    if any(hook.events - missing for hook in absent):
        # On the row first, so that the full sync is still requested if this process dies.
        subscription.state = State.MISSING
        taken.update(state=State.MISSING, event_types=[], checked_at=timezone.now())
    for hook in absent:
        try:
            placed[hook] = hooks.place(apaleo, hook, spare)
        except RemoteError as error:
            if hook == wanted[0] or isinstance(error, Unavailable):
                raise
            refusal = str(error)
        taken.update(hook_ids=[*placed.values(), *spare])
    for hook_id in spare:
        apaleo.delete_hook(hook_id)
    listed = apaleo.hooks() if placed.keys() & absent else ours
    return {placed[h]: listed.get(placed[h], h) for h in wanted if h in placed}, refusal


def client(
    connection: Connection, taken: Lease, subscription: Subscription, retry: RetryPolicy
) -> Apaleo:
    """After a change of account, it notes that the old one still has the remembered hooks."""
    apaleo, account = (
        Clients.open(connection, retry).apaleo,
        connection.config.apaleo_account.upper(),
    )
    if subscription.account != account:
        left = {*subscription.left_in_accounts} - {account}
        if subscription.account and subscription.hook_ids:
            left, subscription.hook_ids = left | {subscription.account}, []
        subscription.account, subscription.left_in_accounts = account, sorted(left)
        taken.update(account=account, left_in_accounts=sorted(left), hook_ids=subscription.hook_ids)
    return apaleo


@contextmanager
def turn(
    connection: Connection, wait: float = TERM.total_seconds() + 1
) -> Iterator[tuple[Lease, Subscription]]:
    """One change at a time, across processes. A failure becomes the connection's last error."""
    subscription_changing.send(Connection, connection=connection)
    row = Subscription.objects.filter(connection=connection)
    for _ in range(int(wait * 10) + 1):
        with lease(row) as taken:
            if taken:
                try:
                    yield taken, row.get()
                except RemoteError as error:
                    connection.report("the subscription", error)
                    raise
                except Stopped:
                    break
                return
        time.sleep(0.1)
    raise Unavailable(Side.APALEO, "is busy with another change to the subscription")
