"""Keeps a connection's webhook subscription in Apaleo as it should be, and touches no other."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import quote, unquote

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from connections.access import Clients
from connections.clients.apaleo import Apaleo, Hook
from connections.clients.errors import Failure, Outdated, RemoteError, Side, Stopped, Unavailable
from connections.clients.retry import BRIEFLY, RetryPolicy, backoff
from connections.config import Config, digest, names_by_secret_hash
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
        subscribe(connection, taken, subscription, BRIEFLY)
    return Subscription.objects.get(connection=connection)


def remove(connection: Connection) -> tuple[Subscription, str | None]:
    """Also gives the endpoint that was removed, with its secret masked; None if there was none."""
    with turn(connection) as (taken, subscription):
        apaleo = Clients.open(connection, BRIEFLY).apaleo
        ours = own_hooks(connection, subscription, apaleo)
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
            checked_at=timezone.now(),
            due_at=None,
        )
    log.info("%s: the subscription is removed", connection)
    masked = (f"{hook.endpoint.rpartition('/')[0]}/***" for hook in ours.values())
    return Subscription.objects.get(connection=connection), next(masked, None)


def put_back(
    connection: Connection, taken: Lease, apaleo: Apaleo, deleted: dict[str, Hook], kept: list[str]
) -> None:
    """Half a subscription would look alive and miss events, so a half removal is undone."""
    taken.update(state=State.MISSING)
    restored = [apaleo.create_hook(hook) for hook in deleted.values()]
    events_missed.send(Connection, connection=connection, reason="the subscription was interrupted")
    taken.update(state=State.ACTIVE, hook_ids=restored + kept)


def subscribe(
    connection: Connection, taken: Lease, subscription: Subscription, retry: RetryPolicy
) -> None:
    state = State.UNKNOWN if subscription.state == State.ACTIVE else subscription.state
    wanted = wanted_hooks(connection)
    try:
        apaleo = Clients.open(connection, retry).apaleo
        ours = own_hooks(connection, subscription, apaleo)
        if not set(wanted) <= set(ours.values()):
            # On the row first, so that the full sync is still requested if this process dies.
            state = State.MISSING
            taken.update(state=state, event_types=[], checked_at=timezone.now())
        hook_ids = align(taken, apaleo, ours, wanted)
    except Exception as error:
        # Whatever the fault, it is counted: the first full sync waits for the first attempt.
        attempts = subscription.attempts + 1
        # A proxy may need a moment to find the endpoint. A lasting fault waits for reconciliation.
        again = isinstance(error, Unavailable) or attempts < 4
        taken.update(
            state=State.REMOVED if subscription.state == State.REMOVED else state,
            reason=Failure.of(error).reason,
            attempts=attempts,
            due_at=timezone.now() + backoff(attempts, longest=40) if again else None,
        )
        raise
    was_there_throughout = subscription.hook_ids and set(subscription.hook_ids) <= ours.keys()
    if state == State.MISSING or not was_there_throughout:
        # Apaleo never sends what happened before a subscription.
        reason = "the subscription had to be created or replaced"
        events_missed.send(Connection, connection=connection, reason=reason)
    taken.update(
        state=State.ACTIVE,
        reason="",
        hook_ids=hook_ids,
        event_types=settings.APALEO_EVENT_TYPES,
        checked_at=timezone.now(),
        due_at=None,
        attempts=0,
    )


def align(taken: Lease, apaleo: Apaleo, ours: dict[str, Hook], wanted: list[Hook]) -> list[str]:
    placed = {hook: hook_id for hook_id, hook in ours.items() if hook in wanted}
    spare = [hook_id for hook_id in ours if hook_id not in placed.values()]
    with ExitStack() as undo:
        for hook in wanted:
            if hook in placed:
                continue
            if spare:
                placed[hook] = spare.pop(0)
                apaleo.replace_hook(placed[hook], hook)
            else:
                placed[hook] = apaleo.create_hook(hook)
                # The two are made as one: if the second fails, the first does not stay.
                undo.callback(take_back, apaleo, placed[hook])
            taken.update(hook_ids=[*placed.values(), *spare])
        undo.pop_all()
    for hook_id in spare:
        apaleo.delete_hook(hook_id)
    return [placed[hook] for hook in wanted]


def take_back(apaleo: Apaleo, hook_id: str) -> None:
    """If this fails too, the next attempt finds the hook by its endpoint."""
    with suppress(RemoteError):
        apaleo.delete_hook(hook_id)


def wanted_hooks(connection: Connection) -> list[Hook]:
    """Apaleo sends no booking events under a property filter, so those get a hook of their own."""
    url, events = endpoint(connection), frozenset(settings.APALEO_EVENT_TYPES)
    properties = frozenset(connection.config.apaleo_property_ids)
    unfiltered = frozenset(e for e in events if e.startswith("booking/") or not properties)
    hooks = [Hook(url, events - unfiltered, properties), Hook(url, unfiltered, frozenset())]
    return [hook for hook in hooks if hook.events]


def own_hooks(
    connection: Connection, subscription: Subscription, apaleo: Apaleo
) -> dict[str, Hook]:
    """Ours by its secret under any public URL, or by its remembered id under an older secret."""

    def is_in_use(hook: Hook) -> bool:
        return digest(unquote(hook.endpoint.rpartition("/")[2])) in names_by_secret_hash()

    return {
        hook_id: hook
        for hook_id, hook in apaleo.hooks().items()
        if hook.endpoint.endswith(webhook_path(connection.config))
        or (hook_id in subscription.hook_ids and not is_in_use(hook))
    }


def webhook_path(config: Config) -> str:
    return "/apaleo/events/" + quote(config.webhook_secret, safe="!$&'()*+,;=:@")


def endpoint(connection: Connection) -> str:
    if not settings.PUBLIC_URL:
        raise ImproperlyConfigured("CONNECTOR_PUBLIC_URL must be set to subscribe.")
    return settings.PUBLIC_URL + webhook_path(connection.config)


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
