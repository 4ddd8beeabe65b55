"""The page of one reservation or booking, also of one that the connector has never read."""

from dataclasses import dataclass, field
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from connections.access import Clients
from connections.addresses import is_segment
from connections.models import Connection
from deliveries.events import MAX_ID_LENGTH
from deliveries.models import Delivery
from guestgraph_apaleo.console.actions import link_to, record, standing, telling_faults
from guestgraph_apaleo.console.lists import FEW_NEWEST_FIRST
from sync import fetch, verify
from sync.mapping.versions import BOOKING, RESERVATION, Key, Slot
from sync.models import ApaleoObject, HeldGuestId

RECENT_DELIVERIES = 20


@dataclass(frozen=True)
class Check:
    verdict: str
    tone: str = "warn"
    slots: list[tuple[str, str]] = field(default_factory=list)
    """Each slot with how it differs; empty text where it agrees."""


def page(request: HttpRequest) -> HttpResponse:
    connection = get_object_or_404(Connection, name=request.GET.get("connection", ""))
    key = Key(request.GET.get("type", ""), request.GET.get("id", ""))
    if key.type not in (RESERVATION, BOOKING) or not 0 < len(key.id) <= MAX_ID_LENGTH:
        raise Http404
    context: dict[str, Any] = {**standing(request, connection.name)}
    context["may_act"] &= is_segment(key.id)
    if request.method == "POST":
        if not context["may_act"]:
            raise PermissionDenied
        match request.POST.get("action"):
            case "check":
                record(request, connection.name, f"checked {key}")
                with telling_faults(request, "Nothing could be compared."):
                    context["check"] = check(link_to(connection), key)
            case "fetch":
                fetch_again(request, connection, key)
                return HttpResponseRedirect(request.get_full_path())
            case _:
                raise BadRequest
    return TemplateResponse(request, "console/object.html", context | facts(connection, key))


def facts(connection: Connection, key: Key) -> dict[str, Any]:
    objects = ApaleoObject.objects.filter(connection=connection)
    unread = ApaleoObject(connection=connection, object_type=key.type, object_id=key.id)
    row = objects.named(connection, [key]).first() or unread
    held = HeldGuestId.objects.filter(connection=connection, object=row.pk or 0)
    deliveries = Delivery.objects.filter(connection=connection).about(key)
    if key.type == BOOKING:
        related = list(objects.filter(object_type=RESERVATION, booking_id=key.id))
    elif row.booking_id:
        booking = ApaleoObject(connection=connection, object_type=BOOKING, object_id=row.booking_id)
        related = [objects.named(connection, [booking.key]).first() or booking]
    else:
        related = []
    return {
        "title": f"{key.type.capitalize()} {key.id}",
        "row": row,
        "held": sorted(held, key=lambda one: place(one.slot)),
        "deliveries": deliveries.order_by(FEW_NEWEST_FIRST)[:RECENT_DELIVERIES],
        "related": sorted(related, key=lambda one: one.object_id),
    }


def place(slot: Slot) -> int:
    return -1 if slot.position is None else slot.position


def check(clients: Clients, key: Key) -> Check:
    fetched = fetch.fetch_one(clients.apaleo, key)
    if fetched.gone:
        return Check(f"Apaleo has no such {key.type} in this connection's account.")
    if fetched.version is None:
        return Check("It is at none of this connection's properties, so it is not submitted.")
    if not fetched.version.people:
        return Check(
            "Apaleo gives nobody on it, so there is nothing to submit. If it has guests, set the "
            "Apaleo client's personal-data setting to Retrieve."
        )
    findings = verify.examine(clients, [fetched])
    if not findings:
        return Check("Apaleo gives no readable time of change, so the engine keeps no roster.")
    differences = findings[0].differences
    slots = {person.slot for person in fetched.version.people} | set(differences)
    said = [(str(slot), differences.get(slot, "")) for slot in sorted(slots, key=place)]
    if not differences:
        return Check("Apaleo and the engine agree.", "good", said)
    if fetched.wait:
        return Check("It was edited just now, and may be on its way. Check again.", "warn", said)
    advice = "Use Fetch again to mend it."
    if findings[0].comparison.clashes:
        advice = "The engine keeps its first records of a version, so edit it in Apaleo."
    elif ApaleoObject.objects.named(clients.connection, [key]).filter(attempts__gt=0).exists():
        advice = "Its last attempt failed; mend the reason given, then use Fetch again."
    return Check(f"Apaleo and the engine differ. {advice}", "bad", said)


def fetch_again(request: HttpRequest, connection: Connection, key: Key) -> None:
    record(request, connection.name, f"fetched {key} again")
    with telling_faults(request, "It could not be processed."):
        outcome = verify.fetch_again(link_to(connection), key)
        if key not in outcome.failed:
            # They would otherwise wait out their backoff, with a reason that no longer holds.
            Delivery.objects.filter(connection=connection).about(key).retry_now()
        if key in outcome.failed:
            messages.error(
                request, f"{outcome.failed[key]}. It will be retried, even if it was dismissed."
            )
        elif key in outcome.deferred:
            messages.warning(request, "It was edited just now, and is read again in a moment.")
        elif outcome.submitted:
            messages.success(request, "Fetched, and submitted to the engine.")
        else:
            messages.success(request, "Fetched. Nothing was submitted; its state says why.")
