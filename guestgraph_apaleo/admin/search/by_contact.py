"""Finds the guests who have used an email or a phone. The value goes only to the engines.

The result waits in the session, as ids, and is shown by a GET. So Back never posts the value again.
"""

import secrets
from collections import Counter
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from connections.access import Clients
from connections.admin.confirm import keep_in_session
from connections.admin.scope import connection_names
from guestgraph_apaleo.admin.search import borrowers, guests, lookup
from sync.models import Run, WithheldContact
from sync.people.contacts import Contact
from sync.people.directory import Directory
from sync.templatetags.objects import guest_url


def search(request: HttpRequest, contact: Contact) -> str:
    """Gives the address of the result."""
    connections = lookup.askable(request, request.POST.get("from", ""))
    ignored_by = []

    def ask(clients: Clients) -> list[guests.InEngine]:
        if not Directory(clients.engine).can_join(contact.identifier):
            ignored_by.append(clients.connection.name)
        return guests.with_contact(clients, contact)

    answers = lookup.ask_tenants(connections, ask)
    is_cut = guests.MOST_GUESTS in Counter(name for name, _ in answers.found).values()

    silent = {name for name, _ in answers.faults} | {one.name for one in answers.left}
    answered = {one.name: one for one in connections if one.name not in silent}
    holder_ids = {guest_id for _, (guest_id, _) in answers.found}
    keys, has_more = borrowers.stays_to_read(list(answered), contact, holder_ids)
    borrowing = lookup.ask_tenants(
        [answered[name] for name in keys],
        lambda clients: borrowers.on_stays(clients, contact, keys[clients.connection.name]),
    )
    is_cut = is_cut or has_more or bool(borrowing.left)

    faults = answers.faults + borrowing.faults
    for name in ignored_by if contact.identifies else ():
        faults.append((name, "A rule of the tenant ignores it, so its users cannot all be found"))
    filling = Run.objects.open().filter(connection__in=list(answered), kind=Run.Kind.FULL)
    for run in filling.filter(connection__sync_points=None):
        faults.append((run.connection_id, "Its tenant is still being filled"))

    matches = guests.matches_for(request, answers.found + borrowing.found)
    if len(matches) == 1 and not (faults or answers.left or is_cut):
        return guest_url(*matches[0])

    token = secrets.token_hex(8)
    result = {
        "kind": WithheldContact.KINDS[contact.kind],
        "identifies": contact.identifies,
        "matches": matches,
        "is_cut": is_cut,
        "asked": answers.asked,
        "faults": faults,
        "unasked": [connection.name for connection in answers.left],
    }
    keep_in_session(request, "searches", token, result)
    return reverse("admin:search_result", args=[token])


def context(request: HttpRequest, token: str) -> dict[str, Any]:
    page = {"title": "Search", "still": True}
    result = request.session.get("searches", {}).get(token)
    if result is None:
        return page

    # The user's limit may have changed since the search.
    names = connection_names(request)
    matches = [match for match in result["matches"] if match[0] in names]
    return {
        **page,
        **result,
        "matches": guests.with_names(request, matches),
        "faults": [fault for fault in result["faults"] if fault[0] in names],
        "unasked": [name for name in result["unasked"] if name in names],
    }
