"""Shows a guest, hands out their downloads, and erases them."""

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse

from connections import activity
from connections.access import Clients
from connections.admin.base import is_served, telling_faults
from connections.admin.scope import limit_of
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from guestgraph_apaleo.admin.guest import download, page
from guestgraph_apaleo.admin.guest.listing import listing_for, may_be_deleted
from guestgraph_apaleo.admin.guest.names import may_see_names
from guestgraph_apaleo.admin.guest.status import GuestStatus, ask_engine, remembered
from sync.erasure.erase import erase
from sync.erasure.find import is_uuid
from sync.templatetags.objects import guest_url

DOWNLOADS = {"csv": "list", "sql": "SQL script", "json": "data"}


def read_guest_id(typed: str) -> str:
    guest_id = typed.strip().lower()
    if not is_uuid(guest_id):
        raise Http404
    return guest_id


def show(
    request: HttpRequest, connection: Connection, guest_id: str, may_erase: bool
) -> HttpResponse:
    guest_status = ask_or_tell(request, connection, guest_id, "The engine could not be asked.")
    if guest_status is None:
        guest_status = remembered(connection, guest_id)

    context = {
        **admin.site.each_context(request),
        **page.context(request, connection, guest_id, guest_status),
        "title": "Guest",
        "owner": connection,
        "still": True,
        "may_erase": may_erase,
        "unserved": not is_served(connection),
    }
    return TemplateResponse(request, "admin/guest.html", context)


def hand_out(
    request: HttpRequest, connection: Connection, guest_id: str, file_format: str
) -> HttpResponse:
    """Only the engine's list is whole, so without the engine there is no download."""
    if file_format not in DOWNLOADS:
        raise Http404
    if file_format != "csv" and not may_see_names(request):
        raise PermissionDenied

    lead = "Nothing was downloaded."
    back = redirect(guest_url(connection.name, guest_id))
    guest_status = ask_or_tell(request, connection, guest_id, lead)
    if guest_status is None or guest_status.guest is None:
        return back

    listing = listing_for(request, connection, guest_status)
    if file_format == "sql" and not may_be_deleted(connection, listing, guest_status):
        messages.error(request, f"{lead} Erase the guest first.")
        return back

    with telling_faults(request, lead):
        if file_format == "csv":
            text = download.as_list(listing)
        elif file_format == "sql":
            text = download.as_script(listing)
        else:
            text = download.as_content(listing, guest_status.guest, limit_of(request) is None)
        what = f"downloaded the {DOWNLOADS[file_format]} of the guest {guest_id}"
        activity.record(connection.name, request.user.get_username(), what)
        return download.as_response(text, f"{connection.name}-guest-{guest_id}.{file_format}")
    return back


def ask_or_tell(
    request: HttpRequest, connection: Connection, guest_id: str, lead: str
) -> GuestStatus | None:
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
        if guest.unsent:
            message += " That covers the stays that were still waiting to be sent."
        if guest.search.records:
            message += (
                " Now download the list to keep, and the SQL script for the engine's administrator."
            )
        messages.success(request, message)
    return back
