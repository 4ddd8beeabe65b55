"""Shows a guest, hands out their list, and erases them."""

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse

from connections import activity
from connections.access import Clients
from connections.admin.base import is_served, telling_faults
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from guestgraph_apaleo.admin.guest import download, page
from guestgraph_apaleo.admin.guest.listing import listing_for
from guestgraph_apaleo.admin.guest.standing import Standing, ask_engine, remembered
from sync.erasure.erase import erase
from sync.erasure.find import is_uuid
from sync.templatetags.objects import guest_url


def read_guest_id(typed: str) -> str:
    guest_id = typed.strip().lower()
    if not is_uuid(guest_id):
        raise Http404
    return guest_id


def show(
    request: HttpRequest, connection: Connection, guest_id: str, may_erase: bool
) -> HttpResponse:
    standing = ask_or_tell(request, connection, guest_id, "The engine could not be asked.")
    if standing is None:
        standing = remembered(connection, guest_id)

    context = {
        **admin.site.each_context(request),
        **page.context(request, connection, guest_id, standing),
        "title": "Guest",
        "owner": connection,
        "still": True,
        "may_erase": may_erase,
        "unserved": not is_served(connection),
    }
    return TemplateResponse(request, "admin/guest.html", context)


def hand_out(request: HttpRequest, connection: Connection, guest_id: str) -> HttpResponse:
    """Only the engine's list is whole, so without the engine there is no download."""
    standing = ask_or_tell(request, connection, guest_id, "Nothing was downloaded.")
    if standing is None or standing.successors:
        return redirect(guest_url(connection.name, guest_id))

    listing = listing_for(request, connection, standing)
    by = request.user.get_username()
    activity.record(connection.name, by, f"downloaded the list of the guest {guest_id}")
    return download.as_response(listing, f"{connection.name}-guest-{guest_id}.csv")


def ask_or_tell(
    request: HttpRequest, connection: Connection, guest_id: str, lead: str
) -> Standing | None:
    if is_served(connection):
        with telling_faults(request, lead):
            return ask_engine(connection, guest_id)
    return None


def press_erase(request: HttpRequest, connection: Connection, guest_id: str) -> HttpResponse:
    """Leads back to the list, which the engine's administrator needs next."""
    back = redirect(guest_url(connection.name, guest_id))
    if request.POST.get("name", "").strip() != connection.name:
        messages.error(request, "That is not the connection's name. Nothing was erased.")
        return back

    with telling_faults(request, "That did not work.", connection, f"erase the guest {guest_id}"):
        clients = Clients.unchecked(connection, BRIEFLY)
        guest, released = erase(clients, guest_id, request.user.get_username())
        message = f"You erased the guest, and unlinked {released:,} record{pluralize(released)}."
        if guest.gathering.records:
            message += " Now download the list, and give it to the engine's administrator."
        messages.success(request, message)
    return back
