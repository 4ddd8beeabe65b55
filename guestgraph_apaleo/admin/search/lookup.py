"""Asks Apaleo, or the engine, of many connections at once. It stores nothing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from django.http import HttpRequest

from connections.access import Clients
from connections.admin.base import plain
from connections.admin.scope import visible
from connections.clients.errors import RemoteError, Side, Stopped, WrongTenant
from connections.clients.retry import RetryPolicy
from connections.clients.threads import in_parallel
from connections.config import configs
from connections.models import Connection
from sync import fetch
from sync.mapping.versions import BOOKING, RESERVATION, Key
from sync.tenant.check import require_own_tenant

AT_ONCE = 16
# Seconds for one connection, and after which no further one is asked.
PATIENCE = 8

T = TypeVar("T")


@dataclass
class Answers(Generic[T]):
    found: list[tuple[str, T]] = field(default_factory=list)
    """Each connection's name, with what `ask` gave."""
    faults: list[tuple[str, str]] = field(default_factory=list)
    asked: int = 0
    left: Sequence[Connection] = ()


def askable(request: HttpRequest, first_name: str) -> list[Connection]:
    """With `first_name`, a search of many connections goes on where it had to stop."""
    rows = visible(request, Connection).filter(name__gte=plain(first_name))
    return [row for row in rows.select_related("tenant") if row.name in configs()]


def ask_around(
    connections: Sequence[Connection],
    ask: Callable[[Clients], list[T]],
    stop_when_found: bool = True,
) -> Answers[T]:
    """Some at a time, until the page has waited long enough."""
    answers: Answers[T] = Answers(left=connections)
    ends = time.monotonic() + PATIENCE

    def ask_one(connection: Connection) -> None:
        if connection.paused_at:
            answers.faults.append((connection.name, "The connection is paused"))
            return
        try:
            results = ask(Clients.unchecked(connection, RetryPolicy.within(PATIENCE)))
            answers.found.extend((connection.name, result) for result in results)
        except RemoteError as error:
            answers.faults.append((connection.name, str(error)))

    while answers.left and time.monotonic() < ends:
        batch = answers.left[:AT_ONCE]
        answers.left = answers.left[AT_ONCE:]
        in_parallel(ask_one, batch, AT_ONCE)
        answers.asked += sum(not connection.paused_at for connection in batch)
        if stop_when_found and answers.found:
            break
    return answers


def ask_tenants(connections: Sequence[Connection], ask: Callable[[Clients], list[T]]) -> Answers[T]:
    """Asks all of them, but none whose key may lead to another hotel's tenant."""
    trusted = []
    faults = []
    for connection in connections:
        try:
            if connection.tenant.reason_to_stop:
                raise WrongTenant(connection.tenant.reason_to_stop)
            if connection.tenant.bindings and not connection.paused_at:
                require_own_tenant(Clients.unchecked(connection, RetryPolicy.within(PATIENCE)))
            trusted.append(connection)
        except (RemoteError, Stopped) as error:
            faults.append((connection.name, str(error)))

    answers = ask_around(trusted, ask, stop_when_found=False)
    answers.faults += faults
    return answers


def object_types(clients: Clients, object_id: str) -> list[str]:
    """The type under which the connection has the id, if it has."""
    failure = ""
    for object_type in (RESERVATION, BOOKING):
        fetched = fetch.read_once(clients.apaleo, Key(object_type, object_id))
        if fetched.version:
            return [object_type]
        if not (fetched.gone or fetched.failure):
            raise RemoteError(Side.APALEO, "has it, but at none of this connection's properties")
        failure = failure or fetched.failure
    if failure:
        raise RemoteError(Side.APALEO, failure.removeprefix("Apaleo "))
    # A 404 says that there is no such object only if Apaleo answers otherwise.
    clients.apaleo.first_reservation()
    return []
