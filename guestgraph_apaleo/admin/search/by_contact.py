"""Finds the guests who have an email or a phone. The value goes to the engines and nowhere else.

The result waits in the session and is shown by a GET, so Back never posts the value again.
"""

import secrets
from collections import Counter
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from connections.admin.scope import connection_names
from guestgraph_apaleo.admin.search import guests, lookup
from sync.models import WithheldContact
from sync.people.contacts import Contact
from sync.templatetags.objects import guest_url

RESULTS_KEPT = 10


def search(request: HttpRequest, contact: Contact) -> str:
    """Gives the address of the result."""
    connections = lookup.askable(request, request.POST.get("from", ""))
    answers = lookup.ask_around(
        connections, lambda clients: guests.with_contact(clients, contact), stop_when_found=False
    )
    matches = guests.matches_for(request, answers.found)
    is_cut = guests.MOST_GUESTS in Counter(name for name, _ in answers.found).values()
    if len(matches) == 1 and answers.is_complete and not is_cut:
        return guest_url(*matches[0])

    token = secrets.token_hex(8)
    results = request.session.get("searches", {})
    results[token] = {
        "kind": WithheldContact.KINDS[contact.kind],
        "identifies": contact.identifies,
        "matches": matches,
        "is_cut": is_cut,
        "asked": answers.asked,
        "faults": answers.faults,
        "unasked": [connection.name for connection in answers.left],
    }
    request.session["searches"] = dict(list(results.items())[-RESULTS_KEPT:])
    return reverse("admin:search_result", args=[token])


def context(request: HttpRequest, token: str) -> dict[str, Any]:
    page = {"title": "Search", "still": True, "most": guests.MOST_GUESTS}
    result = request.session.get("searches", {}).get(token)
    if result is None:
        return page

    # The user's limit may have changed since the search.
    names = connection_names(request)
    return {
        **page,
        **result,
        "matches": [match for match in result["matches"] if match[0] in names],
        "faults": [fault for fault in result["faults"] if fault[0] in names],
        "unasked": [name for name in result["unasked"] if name in names],
    }
