"""Guests' names, for users who may erase. They go from the engine into one page and no further."""

from datetime import UTC, datetime

from django.http import HttpRequest

from connections.admin.base import OPERATE
from connections.admin.scope import connection_names, limit_of
from guestgraph_apaleo.admin.guest.stays import sent_by
from sync.people.details import Details
from sync.people.guests import Guest

UNDATED = datetime.min.replace(tzinfo=UTC)


def may_see_names(request: HttpRequest) -> bool:
    return request.user.has_perm(OPERATE)


def names_of(request: HttpRequest, guest: Guest) -> list[str]:
    """Each spelling once, the newest first. A limited user gets only their own hotels'."""
    entries = sorted(guest.entries(), key=lambda entry: entry.version or UNDATED, reverse=True)
    if limit_of(request) is None:
        described = [*(entry.details for entry in entries), *guest.from_other_sources]
    else:
        own_stays = sent_by(connection_names(request), guest.entries_by_object.keys())
        described = [entry.details for entry in entries if entry.key in own_stays]
    return list(dict.fromkeys(name_in(details) for details in described if details.is_named))


def name_in(details: Details) -> str:
    return f"{details.first_name} {details.last_name}".strip()
