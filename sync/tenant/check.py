"""Checks, by record id, that the tenant is the one that holds what was submitted."""

import logging
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from django.conf import settings
from django.db import transaction

from connections.access import Clients
from connections.clients.errors import RemoteError, Stopped, WrongTenant
from connections.config import Config
from connections.models import Connection
from sync import fetch
from sync.models import ApaleoObject, Erasure, HeldGuestId, TenantState
from sync.models.tenant import binding_of

log = logging.getLogger(__name__)

SAMPLE = 5
WIDE_SAMPLE = 25
BINDINGS_KEPT = 10


class Evidence(NamedTuple):
    """What the tenant says of some held slots."""

    has_any: bool
    lost: list[HeldGuestId]
    errors: list[RemoteError]
    """Of the objects that it will not tell of. Those prove nothing."""


def check_tenant(clients: Clients, thorough: bool = False) -> None:
    """Raises unless this process may work on the connection. It costs one read while all is well.

    A thorough check also notes whether the tenant lacks some objects.
    """
    connection, config = clients.connection, clients.config
    state = connection.tenant = TenantState.objects.get(connection=connection)
    state.require_current(config)
    if state.dropped_through is not None:
        raise Stopped
    witnesses = sample(connection, SAMPLE if thorough else 1)
    if not witnesses:
        if not state.is_bound_to(config):
            bind_unused(connection, config)
        return
    if cause := cause_to_stop(clients, state, evidence := ask(clients, witnesses)):
        stop(connection, config, cause)
    if state.reason_to_stop(config):
        log.info("%s: the tenant holds its records again", connection)
        state.store(stopped_binding="", stop_reason="")
    if not state.is_bound_to(config):
        bindings = [*state.bindings, binding_of(config)][-BINDINGS_KEPT:]
        state.store(bindings=bindings, source_system=settings.ENGINE_SOURCE_SYSTEM)
    if thorough:
        note_lost(clients, evidence.lost)


def note_lost(clients: Clients, lost: Sequence[HeldGuestId]) -> None:
    """What has left Apaleo cannot be sent again, nor can every slot of an erased person's stay."""
    erasures = Erasure.objects.filter(connection=clients.connection)
    keys = [slot.object.key for slot in lost]
    keys = [key for key in keys if not erasures.filter(object_id=key.id).exists()]
    read = fetch.fetch(clients.apaleo, keys)
    # A later sample that finds nothing proves nothing, so only a repair takes this back.
    if any(fetched.version and fetched.version.people for fetched in read):
        clients.connection.tenant.store(lacks_objects=True)


def sample(connection: Connection, size: int) -> list[HeldGuestId]:
    """One slot each of the newest object and of others, evenly back to the oldest."""
    held = HeldGuestId.objects.filter(connection=connection).select_related("object")
    newest = held.order_by("-object_id").first()
    if newest is None or size == 1:
        return [newest] if newest else []
    in_order = held.order_by("object_id")
    first = in_order.values_list("object_id", flat=True)[0]
    marks = {first + (newest.object_id - first) * step // (size - 1) for step in range(size - 1)}
    found = (in_order.filter(object_id__gte=mark).first() for mark in marks)
    return list({slot.object_id: slot for slot in (*found, newest) if slot}.values())


def ask(clients: Clients, slots: Sequence[HeldGuestId]) -> Evidence:
    """By record id, since another tenant may know the same object."""
    rosters, failed = clients.engine.rosters_apart([slot.object.key for slot in slots])
    answered = [slot for slot in slots if slot.object.key in rosters]
    lost = [
        slot
        for slot in answered
        if not ((roster := rosters[slot.object.key]) and roster.entry(slot.source_record_id))
    ]
    return Evidence(lost != answered, lost, list(failed.values()))


def cause_to_stop(clients: Clients, state: TenantState, evidence: Evidence) -> str:
    config, system = clients.config, settings.ENGINE_SOURCE_SYSTEM
    if state.account.casefold() != config.apaleo_account.casefold():
        return f"its records came from the account {state.account}, not {config.apaleo_account}"
    if evidence.has_any:
        return ""
    # A proxy's 404 would look like an empty tenant.
    clients.engine.ping()
    more = ask(clients, sample(clients.connection, WIDE_SAMPLE))
    if more.has_any:
        return ""
    if more.errors:
        raise more.errors[0]
    if state.source_system not in ("", system):
        return f"ENGINE_SOURCE_SYSTEM is {system}, and its records went in as {state.source_system}"
    if state.is_bound_to(config):
        return "the tenant no longer holds any of its records, so it was emptied"
    return (
        "the tenant holds none of its records, so engineApiKey, engineBaseUrl or "
        "ENGINE_SOURCE_SYSTEM is not what they were sent with"
    )


def stop(connection: Connection, config: Config, cause: str) -> NoReturn:
    reason = (
        f"The connection has stopped: {cause}. Nothing is sent or dropped, and deliveries are "
        "stored. Correct the file and reload, or the variables and restart, or run "
        f"`refill {connection}` to drop its state and fill this tenant"
    )
    connection.tenant.store(stopped_binding=binding_of(config), stop_reason=reason)
    raise WrongTenant(reason)


@transaction.atomic
def bind_unused(connection: Connection, config: Config) -> None:
    """No guest id is held, so a first or a corrected configuration loses nothing."""
    state = connection.tenant = TenantState.lock(connection)
    state.require_current(config)
    if state.is_bound_to(config) or HeldGuestId.objects.filter(connection=connection).exists():
        return
    ApaleoObject.objects.filter(connection=connection).exclude(claim=None).update(claim=None)
    if state.bindings:
        connection.sync_state.request_full_sync("the tenant or the account changed")
    state.bind(config)
