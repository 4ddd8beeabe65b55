"""Takes what was typed into a search field. The fields post, so that only an id reaches a URL."""

from django.contrib import messages
from django.http import HttpRequest, QueryDict
from django.urls import reverse

from connections.admin.base import plain, spellings
from connections.admin.scope import connection_names
from deliveries.models import Delivery
from guestgraph_apaleo.admin.search import by_contact
from guestgraph_apaleo.admin.search.typed import Unreadable, is_contact, may_be_name, read_contact
from sync.models import ApaleoObject


def submit(request: HttpRequest) -> str:
    """Gives the address to go to."""
    typed = plain(request.POST.get("q", ""))
    names = connection_names(request)
    objects = ApaleoObject.objects.filter(connection__in=names, object_id__in=spellings(typed))
    deliveries = Delivery.objects.filter(connection__in=names, event_id__in=spellings(typed))
    try:
        if is_contact(typed):
            return by_contact.search(request, read_contact(typed))
        if may_be_name(typed) and not objects.exists() and not deliveries.exists():
            raise Unreadable(
                "A search cannot find a name. Type an email, a phone or an id. "
                "Type a booking's id as Apaleo shows it, in capitals and without spaces."
            )
    except Unreadable as advice:
        messages.error(request, str(advice))
        return reverse("admin:search")

    # A list's own field sends the list's address along, with its filters.
    address = request.POST.get("list", "")
    if not address.startswith(reverse("admin:index")):
        address = reverse("admin:search")

    path, _, filters = address.partition("?")
    query = QueryDict(filters, mutable=True)
    query["q"] = typed
    return f"{path}?{query.urlencode()}"
