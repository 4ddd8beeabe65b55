"""Asks the engine what has become of a guest id, and which records are that person's."""

from dataclasses import dataclass, field

from connections.access import Clients
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from sync.erasure.find import Found, NoOneGuest, find, in_own_tables
from sync.models import Merge


@dataclass(frozen=True)
class Standing:
    guest_ids: set[str]
    """The id, those that were merged into it, and the same person's other guests."""
    records: list[Found] = field(default_factory=list)
    others: list[Found] = field(default_factory=list)
    successors: list[str] = field(default_factory=list)
    """One if the id was merged away, and several if it was split."""
    is_from_engine: bool = True
    is_deleted: bool = False
    is_placeholder: bool = False


def ask_engine(connection: Connection, guest_id: str) -> Standing:
    clients = Clients.unchecked(connection, BRIEFLY)
    in_engine = clients.engine.guest(guest_id)
    if in_engine and in_engine.current_guest_ids:
        return Standing({guest_id}, successors=in_engine.current_guest_ids)

    # The connector's rows keep an absorbed id until the next refresh.
    guest_ids = with_absorbed(connection, {guest_id, *clients.engine.absorbed_by(guest_id)})
    try:
        guest = find(clients, guest_id)
    except NoOneGuest:
        # A guest from another system has no stay here, and may still have a withheld contact.
        return Standing(guest_ids)
    if guest.guest_id != guest_id:
        return Standing({guest_id}, successors=[guest.guest_id])

    gathering = guest.gathering
    return Standing(
        guest_ids | with_absorbed(connection, gathering.guest_ids),
        guest.records,
        guest.others,
        is_deleted=not gathering.records,
        is_placeholder=bool(gathering.records) and not gathering.person.descriptions,
    )


def remembered(connection: Connection, guest_id: str) -> Standing:
    """From the connector's own rows, for when the engine cannot be asked."""
    survivor = Merge.objects.filter(connection=connection).survivor_of(guest_id)
    if survivor != guest_id:
        return Standing({guest_id}, successors=[survivor], is_from_engine=False)

    guest_ids = with_absorbed(connection, {guest_id})
    records = in_own_tables(connection, guest_ids, is_deleted=True)
    return Standing(guest_ids, list(records.values()), is_from_engine=False)


def with_absorbed(connection: Connection, guest_ids: set[str]) -> set[str]:
    merges = Merge.objects.filter(connection=connection)
    all_ids = set(guest_ids)
    for guest_id in guest_ids:
        all_ids |= merges.absorbed_by(guest_id)
    return all_ids
