"""Finds objects by a reservation, booking, event or guest id. It spans connections."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from connections.addresses import is_segment
from connections.admin.base import spellings
from connections.admin.scope import connection_names, visible
from connections.config import configs
from connections.models import Connection
from deliveries.models import Delivery
from guestgraph_apaleo.admin import lookup
from sync.erasure.find import is_uuid
from sync.models import ApaleoObject, HeldGuestId, LeftGuestId, Merge
from sync.templatetags.objects import erase_url, object_url

MOST = 100
LONGEST_ID = 200


def context(request: HttpRequest) -> dict[str, Any]:
    """`only` is the address of the one object that is meant, if there is just one."""
    wanted = request.GET.get("q", "").strip()
    found: dict[str, Any] = {"title": "Search", "wanted": wanted, "most": MOST, "still": True}
    if not wanted:
        return found
    names = connection_names(request)
    rows = visible(request, ApaleoObject).filter(connection__in=names)
    objects = list(rows.filter(object_id__in=spellings(wanted)))
    # A row that Apaleo never had may be what is left of a wrong guess.
    real = [row for row in objects if row.state != row.State.GONE or row.submitted_at]
    if len(real) == 1:
        return {"only": object_url(real[0].connection_id, *real[0].key)}
    deliveries, _ = admin.site.get_model_admin(Delivery).get_search_results(
        request, visible(request, Delivery), wanted
    )
    found |= {"objects": objects, "deliveries": list(deliveries[:MOST])}
    if is_uuid(wanted.lower()):
        found |= of_guest(request, names, wanted.lower(), may_ask=not found["deliveries"])
    elif not real and is_segment(wanted) and len(wanted) <= LONGEST_ID:
        object_id = wanted.upper()
        answers = lookup.ask_around(askable(request), lambda c: lookup.object_types(c, object_id))
        if len(answers.found) == 1:
            return {"only": object_url(*answers.found[0], object_id)}
        unread = [
            ApaleoObject(connection_id=name, object_type=object_type, object_id=object_id)
            for name, object_type in sorted(answers.found)
        ]
        found |= {"answers": answers, "side": "Apaleo", "objects": unread or objects}
    return found


def askable(request: HttpRequest) -> list[Connection]:
    """`from` goes on where a search of many connections had to stop."""
    rows = visible(request, Connection).filter(name__gte=request.GET.get("from", ""))
    return [connection for connection in rows if connection.name in configs()]


def of_guest(
    request: HttpRequest, names: list[str], guest_id: str, may_ask: bool
) -> dict[str, Any]:
    merges = Merge.objects.filter(connection__in=names)
    survivor = merges.survivor_of(guest_id)
    ids = {guest_id, survivor, *merges.absorbed_by(survivor)}
    found: dict[str, Any] = {"successors": sorted({survivor} - {guest_id})}

    def slots(model: Any) -> list[Any]:
        rows = visible(request, model).filter(connection__in=names, guest_id__in=ids)
        return list(rows.select_related("object")[:MOST])

    held, left = slots(HeldGuestId), slots(LeftGuestId)
    guests = {(slot.connection_id, survivor) for slot in (*held, *left)}
    if may_ask and guests:
        # The engine may have merged the guest since the last refresh.
        holders = [one for one in askable(request) if (one.name, survivor) in guests]
        now = lookup.ask_around(holders, lambda c: lookup.current_guests(c, survivor)).found
        if len(now) == 1 and now[0][1] != survivor:
            found["successors"] = [now[0][1]]
    elif may_ask:
        answers = lookup.ask_around(askable(request), lambda c: lookup.current_guests(c, survivor))
        guests = set(answers.found)
        ids = {one for _, one in guests}
        held, left = slots(HeldGuestId), slots(LeftGuestId)
        found |= {"answers": answers, "side": "the engine"}
        found["successors"] = sorted(ids - {guest_id}) or found["successors"]
    erasable = [(name, erase_url(name, one)) for name, one in sorted(guests) if name in configs()]
    return found | {"held": held, "left": left, "erasable": erasable}
