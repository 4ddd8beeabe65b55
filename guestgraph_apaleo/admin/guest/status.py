"""Asks the engine what has become of a guest id, and which records are that person's."""

from dataclasses import dataclass, field

from connections.access import Clients
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from sync.erasure.find import (
    Found,
    GuestRecords,
    NoOneGuest,
    find,
    in_own_tables,
    others_in_own_tables,
    successors_of,
    with_absorbed,
)
from sync.models import Merge
from sync.tenant.check import require_own_tenant


@dataclass(frozen=True)
class GuestStatus:
    guest_ids: set[str]
    """The id, those that were merged into it, and the same person's other guests."""
    records: list[Found] = field(default_factory=list)
    others: list[Found] = field(default_factory=list)
    successors: list[str] = field(default_factory=list)
    """One if the id was merged away, and several if it was split."""
    is_from_engine: bool = True
    is_deleted: bool = False
    is_placeholder: bool = False
    guest: GuestRecords | None = None
    """Set if the engine has answered for this very id."""


def ask_engine(connection: Connection, guest_id: str) -> GuestStatus:
    clients = Clients.unchecked(connection, BRIEFLY)
    require_own_tenant(clients)
    successors = successors_of(clients, guest_id)
    if successors:
        return GuestStatus({guest_id}, successors=successors)

    try:
        guest = find(clients, guest_id)
    except NoOneGuest:
        return GuestStatus({guest_id})
    if guest.guest_id != guest_id:
        return GuestStatus({guest_id}, successors=[guest.guest_id])

    search = guest.search
    return GuestStatus(
        guest.guest_ids,
        guest.records,
        guest.others,
        is_deleted=bool(guest.records) and not search.records,
        is_placeholder=bool(search.records) and not search.person.descriptions,
        guest=guest,
    )


def remembered(connection: Connection, guest_id: str) -> GuestStatus:
    """From the connector's own rows, for when the engine cannot be asked."""
    survivor = Merge.objects.filter(connection=connection).survivor_of(guest_id)
    if survivor != guest_id:
        return GuestStatus({guest_id}, successors=[survivor], is_from_engine=False)

    guest_ids = with_absorbed(connection, {guest_id})
    records = in_own_tables(connection, guest_ids, is_deleted=True)
    others = others_in_own_tables(connection, guest_ids)
    return GuestStatus(
        guest_ids, list(records.values()), list(others.values()), is_from_engine=False
    )
