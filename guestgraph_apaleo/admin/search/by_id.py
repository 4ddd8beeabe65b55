"""Finds objects, deliveries and guests by a reservation, booking, event or guest id."""

from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest
from django.urls import reverse

from connections.addresses import is_segment
from connections.admin.base import as_id, plain, spellings
from connections.admin.scope import connection_names, visible
from deliveries.models import Delivery
from guestgraph_apaleo.admin.search import guests, lookup
from guestgraph_apaleo.admin.search.typed import is_contact
from sync.erasure.find import is_uuid
from sync.models import ApaleoObject
from sync.templatetags.objects import guest_url, object_url

MOST_DELIVERIES = 100
LONGEST_ID = 200


def context(request: HttpRequest) -> dict[str, Any]:
    """`only` is the address to go to instead, such as that of the one object that is meant."""
    wanted = plain(request.GET.get("q", ""))
    page: dict[str, Any] = {"title": "Search", "wanted": wanted, "still": True}
    if not wanted:
        return page
    if is_contact(wanted):
        messages.warning(
            request,
            "An email or a phone does not belong in an address, where browsers and proxies keep "
            "it. Type it into the search field.",
        )
        return {"only": reverse("admin:search")}

    rows = visible(request, ApaleoObject).filter(connection__in=connection_names(request))
    objects = list(rows.filter(object_id__in=spellings(wanted)))
    # A row that Apaleo never had may be what is left of a wrong guess.
    real = [row for row in objects if row.state != row.State.GONE or row.submitted_at]
    if len(real) == 1:
        return {"only": object_url(real[0].connection_id, *real[0].key)}

    deliveries, _ = admin.site.get_model_admin(Delivery).get_search_results(
        request, visible(request, Delivery), wanted
    )
    page["objects"] = objects
    page["deliveries"] = list(deliveries[:MOST_DELIVERIES])
    wanted = as_id(wanted)
    if is_uuid(wanted.lower()):
        if not page["deliveries"]:
            page |= find_guest(request, wanted.lower())
    elif not real and is_segment(wanted) and len(wanted) <= LONGEST_ID:
        page |= find_in_apaleo(request, wanted.upper())
    return page


def find_in_apaleo(request: HttpRequest, object_id: str) -> dict[str, Any]:
    connections = lookup.askable(request, request.GET.get("from", ""))
    answers = lookup.ask_around(
        connections, lambda clients: lookup.object_types(clients, object_id)
    )
    if not answers.found:
        return {"unanswered": answers, "side": "Apaleo"}
    if len(answers.found) == 1:
        return {"only": object_url(*answers.found[0], object_id)}

    unread = []
    for name, object_type in sorted(answers.found):
        row = ApaleoObject(connection_id=name, object_type=object_type, object_id=object_id)
        unread.append(row)
    return {"objects": unread}


def find_guest(request: HttpRequest, guest_id: str) -> dict[str, Any]:
    matches = guests.in_own_rows(connection_names(request), guest_id)
    if not matches:
        connections = lookup.askable(request, request.GET.get("from", ""))
        answers = lookup.ask_tenants(connections, lambda clients: guests.with_id(clients, guest_id))
        matches = guests.matches_for(request, answers.found)
        if not matches:
            return {"unanswered": answers, "side": "the engine"}

    if len(matches) == 1:
        return {"only": guest_url(*matches[0])}
    return {"matches": guests.with_names(request, matches)}
