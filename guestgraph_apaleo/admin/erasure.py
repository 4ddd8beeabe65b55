"""The page that lists a guest's records, and erases the guest."""

from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse

from connections.access import Clients
from connections.admin.base import is_served, telling_faults
from connections.admin.scope import limit_of
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from sync.erasure.erase import erase
from sync.erasure.find import GuestRecords, find
from sync.models import ApaleoObject, Erasure
from sync.templatetags.objects import object_url


def page(request: HttpRequest, connection: Connection, may_act: bool) -> HttpResponse:
    context: dict[str, Any] = {"title": "Erase a guest", "owner": connection, "still": True}
    context |= {"may_erase": may_act, "unserved": not is_served(connection)}
    if is_served(connection):
        with telling_faults(request, "The guest's records are not known."):
            guest = find(Clients.unchecked(connection, BRIEFLY), request.GET.get("guest", ""))
            # Another connection may feed the same tenant.
            own = ApaleoObject.objects.named(connection, {r.key for r in guest.records}).as_keys()
            ours = [record for record in guest.records if record.key in own]
            shown = guest.records if limit_of(request) is None else ours
            context |= {
                "guest_id": guest.guest_id,
                "was_merged": guest.guest_id != request.GET["guest"].strip().lower(),
                "is_erased": is_erased(connection, guest),
                "has_others": len(ours) < len(guest.records),
                "records": [
                    (r, r.key in own and object_url(connection.name, *r.key)) for r in shown
                ],
            }
    return TemplateResponse(request, "admin/erase.html", admin.site.each_context(request) | context)


def is_erased(connection: Connection, guest: GuestRecords) -> bool:
    ids = {record.key.id for record in guest.records}
    rows = Erasure.objects.filter(connection=connection, object_id__in=ids)
    barred = {one for row in rows for one in row.source_record_ids}
    return all(record.source_record_id in barred for record in guest.records)


def submit(request: HttpRequest, connection: Connection) -> HttpResponse:
    """Leads back to the list, which the engine's administrator needs next."""
    if request.POST.get("name", "").strip() != connection.name:
        messages.error(request, "That is not the connection's name. Nothing was erased.")
        return redirect(request.get_full_path())
    with telling_faults(request, "Nothing was erased.", connection, "erase a guest"):
        clients = Clients.unchecked(connection, BRIEFLY)
        guest = find(clients, request.GET.get("guest", ""))
        if guest.guest_id != request.POST.get("guest_id"):
            said = "The guest was merged meanwhile, so nothing was erased. Read the list again."
            messages.warning(request, said)
        else:
            _, released = erase(clients, guest.guest_id, request.user.get_username())
            messages.success(
                request,
                f"You erased the guest, and released {released:,} held id{pluralize(released)}. "
                "Now have the engine's administrator delete the guest's records.",
            )
    return redirect(request.get_full_path())
