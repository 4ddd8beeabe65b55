"""Shows a guest, hands out their downloads, and erases them."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from connections import activity
from connections.access import Clients
from connections.admin.base import OPERATE, is_served, telling_faults
from connections.admin.scope import limit_of
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from guestgraph_apaleo.admin.guest import download, page
from guestgraph_apaleo.admin.guest.listing import listing_for, may_be_deleted
from guestgraph_apaleo.admin.guest.status import GuestStatus, ask_engine, remembered
from guestgraph_apaleo.admin.guest.visible import may_see_names
from sync.erasure import script
from sync.erasure.erase import erase
from sync.erasure.find import is_uuid
from sync.guest_ids.export import FORMATS
from sync.templatetags.objects import guest_url

DOWNLOADS = {"csv": "list", "sql": "SQL script", "json": "data"}
CONTENT_TYPES = {"csv": FORMATS["csv"], "sql": "application/sql", "json": "application/json"}


def read_path(request: HttpRequest, object_id: str, guest_id: str) -> tuple[Connection, str]:
    """The connection, if the user may see it, and the guest id as the engine spells it."""
    connection: Any = admin.site.get_model_admin(Connection).get_object(request, unquote(object_id))
    guest_id = guest_id.strip().lower()
    if not is_uuid(guest_id):
        raise Http404
    return connection, guest_id


def show(request: HttpRequest, object_id: str, guest_id: str) -> HttpResponse:
    connection, guest_id = read_path(request, object_id, guest_id)
    may_erase = request.user.has_perm(OPERATE) and is_served(connection)
    if request.method == "POST":
        if not may_erase:
            raise PermissionDenied
        return press_erase(request, connection, guest_id)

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


def hand_out(request: HttpRequest, object_id: str, guest_id: str, file_format: str) -> HttpResponse:
    """Only the engine's list is whole, so without the engine there is no download."""
    connection, guest_id = read_path(request, object_id, guest_id)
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
            own = [line.record for line in listing.own]
            text = script.as_text(own, [line.record for line in listing.others])
        else:
            text = download.as_content(listing, guest_status.guest, limit_of(request) is None)
        what = f"downloaded the {DOWNLOADS[file_format]} of the guest {guest_id}"
        activity.record(connection.name, request.user.get_username(), what)
        file_name = f"{connection.name}-guest-{guest_id}.{file_format}"
        headers = {"Content-Disposition": content_disposition_header(True, file_name) or ""}
        return HttpResponse(text, CONTENT_TYPES[file_format], headers=headers)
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
