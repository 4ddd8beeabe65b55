"""Whose stay an object is. The engine does not say, and several connections can feed one tenant."""

from collections.abc import Collection

from django.db.models import Q

from sync.mapping.versions import Key
from sync.models import ApaleoObject
from sync.models.objects import any_of

# A row alone proves nothing: a connection also has one for an object at a neighbour's property.
WAS_SENT = (
    Q(submitted_at__isnull=False) | ~Q(claimed_version="") | Q(state=ApaleoObject.State.ERASED)
)


def sent_by(names: Collection[str], keys: Collection[Key]) -> dict[Key, ApaleoObject]:
    """Those of the objects that one of these connections has sent."""
    rows = ApaleoObject.objects.filter(any_of(keys), WAS_SENT, connection__in=names)
    return {row.key: row for row in rows}
