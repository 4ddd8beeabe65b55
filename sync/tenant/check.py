"""Checks, by record id, that the tenant is the one that holds what was submitted."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from connections import keys
from connections.access import Clients
from connections.clients.errors import Paused, RemoteError, WrongTenant
from connections.models import Connection
from sync import fetch
from sync.models import ApaleoObject, Erasure, HeldGuestId, TenantState
from sync.models.tenant import binding_of

log = logging.getLogger(__name__)

SAMPLE = 5
WIDE_SAMPLE = 25
BINDINGS_KEPT = 10


class Evidence(NamedTuple):
    """What the tenant says about the records of some held slots."""

    has_any: bool
    missing: list[HeldGuestId]
    errors: list[RemoteError]
    """For the rosters that could not be read. Those prove nothing."""


def require_may_work(connection: Connection) -> None:
    """Raises if this process must leave the connection alone. It asks neither side."""
    if connection.paused_at:
        raise Paused
    connection.tenant.require_workable()


def make_ready(clients: Clients, thorough: bool = False) -> None:
    """Comes before any submission."""
    require_may_work(clients.connection)
    check_tenant(clients, thorough)
    if not clients.connection.tenant.is_bound_to(clients.config):
        begin_with_tenant(clients)


def require_own_tenant(clients: Clients) -> None:
    """Comes before a question about guests, to which another tenant would give a wrong answer."""
    if not clients.connection.tenant.is_bound_to(clients.config):
        check_tenant(clients)


def check_tenant(clients: Clients, thorough: bool = False) -> None:
    """Raises if the tenant has none of the records that were sent. It usually costs one read.

    A thorough check also notes whether the tenant lacks some of them.
    """
    state = clients.connection.tenant
    state.require_workable()
    slots = sample(clients.connection, SAMPLE if thorough else 1)
    if not slots:
        return

    evidence = look_for(clients, slots)
    cause = cause_to_stop(clients, state, evidence)
    if cause:
        reason = (
            f"The connection has stopped: {cause}. Nothing is sent, and changes from Apaleo are "
            "kept. Correct the file and reload, or the variable and restart. If this tenant is "
            f"meant, use Refill or `refill {clients.connection}`"
        )
        state.store(stop_reason=reason)
        raise WrongTenant(reason)

    if state.reason_to_stop:
        log.info("%s: the tenant holds its records again", clients.connection)
        state.store(stop_reason="")
    if not state.is_bound_to(clients.config):
        add_binding(clients, state.bindings)
    if thorough:
        note_missing(clients, evidence.missing)


def sample(connection: Connection, size: int) -> list[HeldGuestId]:
    """One slot each of the newest object and of others, spread evenly back to the oldest."""
    held = HeldGuestId.objects.filter(connection=connection).select_related("object")
    oldest_first = held.order_by("object_id")
    newest = oldest_first.last()
    if newest is None:
        return []
    if size == 1:
        return [newest]

    oldest_pk = oldest_first.values_list("object_id", flat=True)[0]
    span = newest.object_id - oldest_pk
    slots_by_object = {newest.object_id: newest}
    for step in range(size - 1):
        start = oldest_pk + span * step // (size - 1)
        if slot := oldest_first.filter(object_id__gte=start).first():
            slots_by_object[slot.object_id] = slot
    return list(slots_by_object.values())


def look_for(clients: Clients, slots: Sequence[HeldGuestId]) -> Evidence:
    """Goes by record id, since another tenant may know the same object."""
    rosters, failures = clients.engine.rosters_apart([slot.object.key for slot in slots])
    has_any = False
    missing = []
    for slot in slots:
        if slot.object.key in failures:
            continue
        roster = rosters[slot.object.key]
        if roster and roster.entry(slot.source_record_id):
            has_any = True
        else:
            missing.append(slot)
    return Evidence(has_any, missing, list(failures.values()))


def cause_to_stop(clients: Clients, state: TenantState, evidence: Evidence) -> str:
    """Empty if this is the right tenant and account."""
    account = clients.config.apaleo_account
    if state.account.casefold() != account.casefold():
        return f"its records came from the account {state.account}, not {account}"
    if evidence.has_any:
        return ""

    # Another service at this address could answer 404 like an empty tenant.
    clients.engine.ping()
    wider = look_for(clients, sample(clients.connection, WIDE_SAMPLE))
    if wider.has_any:
        return ""
    if wider.errors:
        raise wider.errors[0]

    system = settings.ENGINE_SOURCE_SYSTEM
    if state.source_system not in ("", system):
        return f"ENGINE_SOURCE_SYSTEM is {system}, and its records went in as {state.source_system}"
    if state.is_bound_to(clients.config):
        return "the tenant no longer holds any of its records, so it was emptied"
    return (
        "the tenant holds none of its records, so engineApiKey, engineBaseUrl or "
        "ENGINE_SOURCE_SYSTEM is not what they were sent with"
    )


def note_missing(clients: Clients, missing: Sequence[HeldGuestId]) -> None:
    """Only what a repair could send again counts: not what was erased, or has left Apaleo."""
    erasures = Erasure.objects.filter(connection=clients.connection)
    object_keys = []
    for slot in missing:
        if not erasures.filter(object_id=slot.object.object_id).exists():
            object_keys.append(slot.object.key)

    # A later sample that misses nothing proves nothing, so only a repair takes this back.
    for fetched in fetch.fetch(clients.apaleo, object_keys):
        if fetched.version and fetched.version.people:
            clients.connection.tenant.store(lacks_objects=True)
            return


@transaction.atomic
def add_binding(clients: Clients, bindings_when_checked: list[str]) -> None:
    """A new key or address has turned out to lead to the same tenant."""
    state = clients.connection.tenant = TenantState.lock(clients.connection)
    # A refill may have come in between. The claim then refuses, and the check is repeated.
    if state.bindings != bindings_when_checked:
        return
    keys.note_use(clients.connection)
    bindings = [*state.bindings, binding_of(clients.config)]
    state.store(bindings=bindings[-BINDINGS_KEPT:], source_system=settings.ENGINE_SOURCE_SYSTEM)


def begin_with_tenant(clients: Clients) -> None:
    """While no guest id is held, a first or a corrected entry may name any tenant."""
    connection = clients.connection
    if keys.pause_unless_confirmed(connection):
        raise Paused
    keys.note_use(connection)
    is_new_to_tenant = clients.engine.register_source_system()

    with transaction.atomic():
        state = connection.tenant = TenantState.lock(connection)
        state.require_workable()
        is_holding_ids = HeldGuestId.objects.filter(connection=connection).exists()
        if state.is_bound_to(clients.config) or is_holding_ids:
            return

        # An answer that the earlier tenant still owes must not be recorded.
        ApaleoObject.objects.filter(connection=connection).exclude(claim=None).update(claim=None)
        if state.bindings:
            connection.sync_state.request_full_sync("the tenant or the account changed")
        state.store(
            bindings=[binding_of(clients.config)],
            account=clients.config.apaleo_account,
            source_system=settings.ENGINE_SOURCE_SYSTEM,
            stop_reason="",
            lacks_objects=False,
            may_adopt=not is_new_to_tenant,
            most_records=0,
            is_raise_refused=False,
            has_other_source=False,
            threshold_before_raise=None,
        )
