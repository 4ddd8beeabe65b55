"""Checks that the tenant still holds what was submitted. A hash is worth nothing otherwise."""

import logging

from django.db import transaction
from django.utils import timezone

from connections.access import Clients
from connections.models import Connection
from sync.mapping.versions import Key
from sync.models import ApaleoObject, HeldGuestId, SyncPoint

log = logging.getLogger(__name__)

PROBES = 5


def drop_state_if_void(clients: Clients) -> str:
    """Gives the reason if the state was dropped, in which case a full sync is owed."""
    connection = clients.connection
    if connection.synced_account.casefold() != connection.config.apaleo_account.casefold():
        return drop_state(connection, "the account changed")
    # The oldest, since a delivery may have put a few into a tenant that was emptied.
    submitted = ApaleoObject.objects.filter(connection=connection).exclude(hash="")
    probes = list(submitted.order_by("submitted_at", "pk")[:PROBES])
    lost = [row.key for row in probes if not engine_holds(clients, row)]
    if not lost:
        return ""
    # A wrong address would know none of them either.
    clients.engine.ping()
    if len(lost) == len(probes):
        return drop_state(connection, "the tenant no longer holds what was submitted")
    submit_again(connection, lost)
    return ""


def engine_holds(clients: Clients, row: ApaleoObject) -> bool:
    """By record id, since another tenant may know the same object."""
    held = list(row.held.filter(connection=clients.connection))
    roster = clients.engine.roster(*row.key)
    return roster is not None and any(roster.owner(slot.source_record_id) for slot in held)


def submit_again(connection: Connection, keys: list[Key]) -> None:
    now = timezone.now()
    ApaleoObject.objects.named(connection, keys).filter(claim=None).update(
        hash="", claimed_version="", due_at=now, owed_at=now
    )


@transaction.atomic
def drop_state(connection: Connection, reason: str) -> str:
    log.warning("%s: dropping all hashes and held guest ids: %s", connection, reason)
    # The lock keeps a submission from holding an id between the two deletes.
    ApaleoObject.objects.filter(connection=connection).update(claim=None)
    for model in (HeldGuestId, ApaleoObject, SyncPoint):
        model.objects.filter(connection=connection).delete()
    connection.store(
        synced_account=connection.config.apaleo_account, may_adopt=True, adopted_any=False
    )
    connection.owe_full_sync(reason)
    return reason
