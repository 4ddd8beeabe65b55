"""Keeps a connection's webhook subscription in Apaleo as it should be, and touches no other."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from django.conf import settings
from django.utils import timezone

from connections import hooks
from connections.access import Clients
from connections.clients import webhooks
from connections.clients.apaleo import Apaleo
from connections.clients.errors import Failure, LeaseLost, Outdated, RemoteError, Side, Unavailable
from connections.clients.retry import BRIEFLY, RetryPolicy, backoff
from connections.clients.webhooks import Hook
from connections.leases import TERM, Lease, lease
from connections.models import Connection, Subscription
from connections.signals import events_missed

log = logging.getLogger(__name__)
State = Subscription.State

# A proxy may need a moment to find the endpoint. After this many, wait for a reconciliation.
ATTEMPTS_ON_A_REFUSAL = 4


def confirm(connection: Connection) -> bool:
    """Creates, replaces or moves the subscription as needed, unless an operator removed it.

    Returns False if that failed, or if another process is changing it.
    """
    try:
        with editor_of(connection, wait=0) as editor:
            if editor.subscription.state == State.REMOVED:
                editor.store(due_at=None)
            else:
                editor.subscribe(RetryPolicy())
    except (RemoteError, Outdated):
        return False
    return True


def restore(connection: Connection) -> Subscription:
    with editor_of(connection) as editor:
        # The operator may have given the client a permission, or cleaned up in an old account.
        editor.subscription.missing_event_types = []
        editor.store(left_in_accounts=[])
        try:
            editor.subscribe(BRIEFLY)
        except Unavailable:
            # It may have worked all the same, which a second attempt finds out.
            editor.subscription.refresh_from_db()
            editor.subscribe(BRIEFLY)
    return editor.subscription


def remove(connection: Connection) -> tuple[Subscription, str | None]:
    """Also returns the removed endpoint with its secret masked, or None if there was none."""
    with editor_of(connection) as editor:
        removed = editor.unsubscribe()
    log.info("%s: the subscription is removed", connection)

    for hook in removed:
        if hook.endpoint:
            without_secret = hook.endpoint.rpartition("/")[0]
            return editor.subscription, f"{without_secret}/***"
    return editor.subscription, None


@contextmanager
def editor_of(connection: Connection, wait: float = TERM.total_seconds() + 1) -> Iterator["Editor"]:
    """Allows one change at a time, across processes, and waits this many seconds for its turn."""
    # A process with an older entry would move the subscription back to a retired secret.
    if not Connection.objects.get(name=connection.name).has_current_entry:
        raise Outdated

    row = Subscription.objects.filter(connection=connection)
    busy = Unavailable(Side.APALEO, "is busy with another change to the subscription")
    give_up_at = time.monotonic() + wait
    while True:
        with lease(row) as taken:
            if taken:
                try:
                    yield Editor(connection, row.get(), taken)
                except RemoteError as error:
                    connection.report("the subscription", error)
                    raise
                except LeaseLost:
                    raise busy from None
                return
        if time.monotonic() >= give_up_at:
            raise busy
        time.sleep(0.1)


@dataclass
class Editor:
    """Changes one subscription, in Apaleo and on its row, while it has the row's lease."""

    connection: Connection
    subscription: Subscription
    lease: Lease

    def store(self, **values: object) -> None:
        self.lease.update(**values)
        for field, value in values.items():
            setattr(self.subscription, field, value)

    def subscribe(self, retry: RetryPolicy) -> None:
        wanted = hooks.wanted(self.connection.config)
        was_removed = self.subscription.state == State.REMOVED
        try:
            apaleo = self.open_apaleo(retry)
            ids_before = set(self.subscription.hook_ids)
            placed, refusal = self.align(apaleo, wanted)
        except Exception as error:
            # Count a fault of any kind: the first full sync waits for the first attempt.
            self.note_failure(error, was_removed)
            raise

        # Apaleo never sends what happened before a subscription.
        if self.subscription.state == State.MISSING or ids_before != set(placed):
            reason = "the subscription had to be created or replaced"
            events_missed.send(Connection, connection=self.connection, reason=reason)

        received: set[str] = set()
        for hook in placed.values():
            received.update(hook.events)
        asked_for = settings.APALEO_EVENT_TYPES
        self.store(
            state=State.ACTIVE,
            reason=refusal,
            cause="",
            hook_ids=list(placed),
            event_types=[event for event in asked_for if event in received],
            missing_event_types=[event for event in asked_for if event not in received],
            checked_at=timezone.now(),
            due_at=None,
            attempts=0,
        )

    def align(self, apaleo: Apaleo, wanted: list[Hook]) -> tuple[dict[str, Hook], str]:
        """Returns the hooks as Apaleo then has them, and why it refused the one for bookings."""
        existing = hooks.existing(apaleo, self.subscription.hook_ids)
        ids_by_hook = self.match(wanted, existing)
        spare_ids = [hook_id for hook_id in existing if hook_id not in ids_by_hook.values()]
        absent = [hook for hook in wanted if hook not in ids_by_hook]

        # Note this first, so that the full sync is still requested if this process dies.
        known_to_lack = frozenset(self.subscription.missing_event_types)
        if any(hook.events - known_to_lack for hook in absent):
            self.store(state=State.MISSING, event_types=[], checked_at=timezone.now())

        refusal = ""
        for hook in absent:
            try:
                ids_by_hook[hook] = hooks.place(apaleo, hook, spare_ids)
            except RemoteError as error:
                if hook == wanted[0] or isinstance(error, Unavailable):
                    raise
                refusal = str(error)
            finally:
                self.store(hook_ids=[*ids_by_hook.values(), *spare_ids])
        for hook_id in spare_ids:
            webhooks.delete_hook(apaleo, hook_id)

        # Apaleo drops event types that it does not know, so read back what was just placed.
        if any(hook in ids_by_hook for hook in absent):
            existing = webhooks.list_hooks(apaleo)
        placed = {}
        for hook in wanted:
            if hook in ids_by_hook:
                hook_id = ids_by_hook[hook]
                placed[hook_id] = existing.get(hook_id, hook)
        return placed, refusal

    def match(self, wanted: list[Hook], existing: dict[str, Hook]) -> dict[Hook, str]:
        """For each wanted hook that exists, its id."""
        known_to_lack = frozenset(self.subscription.missing_event_types)
        ids_by_hook = {}
        for hook in wanted:
            as_far_as_possible = replace(hook, events=hook.events - known_to_lack)
            for hook_id, candidate in existing.items():
                if candidate not in (hook, as_far_as_possible):
                    continue
                # Of two that fit, the remembered one is known to have missed no event.
                if hook not in ids_by_hook or hook_id in self.subscription.hook_ids:
                    ids_by_hook[hook] = hook_id
        return ids_by_hook

    def note_failure(self, error: Exception, was_removed: bool) -> None:
        attempts = self.subscription.attempts + 1
        is_passing = isinstance(error, Unavailable)

        state = self.subscription.state
        if was_removed and not is_passing:
            state = State.REMOVED
        elif state == State.ACTIVE:
            state = State.UNKNOWN

        due_at = None
        if is_passing or attempts < ATTEMPTS_ON_A_REFUSAL:
            due_at = timezone.now() + backoff(attempts, longest=40)

        failure = Failure.of(error)
        self.store(
            state=state,
            reason=failure.reason,
            cause=failure.cause,
            attempts=attempts,
            due_at=due_at,
        )

    def unsubscribe(self) -> list[Hook]:
        apaleo = self.open_apaleo(BRIEFLY)
        existing = hooks.existing(apaleo, self.subscription.hook_ids)
        remaining_ids = list(existing)
        deleted = []
        try:
            for hook_id, hook in existing.items():
                webhooks.delete_hook(apaleo, hook_id)
                remaining_ids.remove(hook_id)
                deleted.append(hook)
        except RemoteError:
            # Apaleo may have deleted it all the same, so it is checked again.
            self.store(due_at=timezone.now())
            if deleted:
                self.put_back(apaleo, deleted, remaining_ids)
            raise

        self.store(
            state=State.REMOVED,
            reason="",
            cause="",
            hook_ids=[],
            event_types=[],
            missing_event_types=[],
            checked_at=timezone.now(),
            due_at=None,
        )
        return deleted

    def put_back(self, apaleo: Apaleo, deleted: list[Hook], remaining_ids: list[str]) -> None:
        """Half a subscription would look alive and miss events, so a half removal is undone."""
        self.store(state=State.MISSING)
        new_ids = [webhooks.create_hook(apaleo, hook) for hook in deleted if hook.endpoint]
        reason = "the subscription was interrupted"
        events_missed.send(Connection, connection=self.connection, reason=reason)
        self.store(state=State.ACTIVE, hook_ids=new_ids + remaining_ids)

    def open_apaleo(self, retry: RetryPolicy) -> Apaleo:
        """After a change of account, it notes that the old one still has the remembered hooks."""
        apaleo = Clients.open(self.connection, retry).apaleo
        account = apaleo.config.apaleo_account.upper()
        if self.subscription.account == account:
            return apaleo

        left_in_accounts = set(self.subscription.left_in_accounts) - {account}
        hook_ids = self.subscription.hook_ids
        if self.subscription.account and hook_ids:
            left_in_accounts.add(self.subscription.account)
            hook_ids = []
        self.store(account=account, left_in_accounts=sorted(left_in_accounts), hook_ids=hook_ids)
        return apaleo
