"""Finds objects by a reservation, booking, event or guest id. It spans connections."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from connections.admin.base import connection_names, visible
from connections.config import configs
from deliveries.models import Delivery
from sync.models import ApaleoObject, HeldGuestId
from sync.templatetags.objects import object_url

MOST = 100


def context(request: HttpRequest) -> dict[str, Any]:
    """`only` is the address of the one object that is meant, if there is just one."""
    wanted, names = request.GET.get("q", "").strip(), connection_names(request)
    if wanted and {"connection", "type"} <= request.GET.keys():
        return {"only": object_url(request.GET["connection"], request.GET["type"], wanted)}
    served = [name for name in names if name in configs()]
    asked = {"title": "Search", "wanted": wanted, "served": served, "most": MOST}
    if not wanted:
        return asked
    # Apaleo writes its ids in capitals and the engine in small letters; people do neither.
    spellings = {wanted, wanted.upper(), wanted.lower()}
    objects = visible(request, ApaleoObject).filter(connection__in=names, object_id__in=spellings)
    if len(objects) == 1:
        return {"only": object_url(objects[0].connection_id, *objects[0].key)}
    held = visible(request, HeldGuestId).filter(connection__in=names, guest_id__in=spellings)
    deliveries, _ = admin.site.get_model_admin(Delivery).get_search_results(
        request, visible(request, Delivery), wanted
    )
    return asked | {
        "objects": objects,
        "held": list(held.select_related("object")[:MOST]),
        "deliveries": list(deliveries[:MOST]),
    }
