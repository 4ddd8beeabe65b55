"""Finds objects by a reservation, booking, event or guest id. It spans connections."""

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from connections import file
from deliveries.models import Delivery
from guestgraph_apaleo.console.deliveries import with_id
from guestgraph_apaleo.console.display import object_url
from guestgraph_apaleo.console.filters import connection_names
from sync.models import ApaleoObject, HeldGuestId

MOST = 100


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    wanted, names = request.GET.get("q", "").strip(), connection_names()
    context = {"title": "Search", "wanted": wanted, "served": list(file.configs()), "most": MOST}
    if wanted:
        # Apaleo writes its ids in capitals and the engine in small letters; people do neither.
        spellings = {wanted, wanted.upper(), wanted.lower()}
        objects = list(ApaleoObject.objects.filter(connection__in=names, object_id__in=spellings))
        if len(objects) == 1:
            return HttpResponseRedirect(object_url(objects[0].connection_id, *objects[0].key))
        held = HeldGuestId.objects.filter(connection__in=names, guest_id__in=spellings)
        context |= {
            "objects": objects,
            "held": list(held.select_related("object")[:MOST]),
            "deliveries": list(with_id(Delivery.objects.all(), wanted, names)[:MOST]),
        }
    return TemplateResponse(request, "console/search.html", context)
