"""Guests' names, for users who may erase. They go from the engine into one page and no further."""

from collections.abc import Collection
from datetime import UTC, datetime

from django.http import HttpRequest

from connections.access import Clients
from connections.admin.base import OPERATE
from connections.clients.errors import RemoteError
from sync.erasure.gather import guest_of
from sync.people.guests import Guest

UNDATED = datetime.min.replace(tzinfo=UTC)


def may_see_names(request: HttpRequest) -> bool:
    return request.user.has_perm(OPERATE)


def names_of(guest: Guest) -> list[str]:
    """Each spelling once, the newest first."""
    entries = sorted(guest.entries(), key=lambda entry: entry.version or UNDATED, reverse=True)
    names = []
    for details in [*(entry.details for entry in entries), *guest.from_other_sources]:
        if details.is_named:
            names.append(f"{details.first_name} {details.last_name}".strip())
    return list(dict.fromkeys(names))


def read_names(clients: Clients, guest_ids: Collection[str]) -> dict[str, str]:
    """Leaves out a guest whom the engine does not give."""
    try:
        answers, _ = clients.engine.each_apart(clients.engine.records, guest_ids)
    except RemoteError:
        return {}

    names = {}
    for guest_id, records in answers.items():
        if spellings := names_of(guest_of(records.values())):
            names[guest_id] = spellings[0]
    return names
