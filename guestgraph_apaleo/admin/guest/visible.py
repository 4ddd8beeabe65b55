"""What a user may see of a guest: the stays of their connections, and the name if they may erase.

A name goes from the engine into one page and no further.
"""

from collections.abc import Collection
from datetime import UTC, datetime

from django.db.models import Q
from django.http import HttpRequest

from connections.admin.base import OPERATE
from connections.admin.scope import connection_names, limit_of
from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.models.objects import any_of
from sync.people.details import Details
from sync.people.guests import Guest

UNDATED = datetime.min.replace(tzinfo=UTC)
# A row alone proves nothing: a connection also has one for an object at a neighbour's property.
WAS_SENT = (
    Q(submitted_at__isnull=False) | ~Q(claimed_version="") | Q(state=ApaleoObject.State.ERASED)
)


def sent_by(names: Collection[str], keys: Collection[Key]) -> dict[Key, ApaleoObject]:
    """Those that one of these connections has sent. A tenant does not say who fed it what."""
    rows = ApaleoObject.objects.filter(any_of(keys), WAS_SENT, connection__in=names)
    return {row.key: row for row in rows}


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
