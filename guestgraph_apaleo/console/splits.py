"""The queue of held guest ids that await a person, and the page on which one is decided."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from connections.access import Clients
from connections.clients.retry import RetryPolicy
from guestgraph_apaleo.console import display, filters
from guestgraph_apaleo.console.actions import record, standing, telling_faults
from guestgraph_apaleo.console.lists import FEW_NEWEST_FIRST, Rows
from sync.models import HeldGuestId

QUEUE = "admin:sync_heldguestid_changelist"


class Splits(Rows):
    heading = "Splits"
    lead = "The engine split or retired these held guest ids. Only a person may say who is meant."
    when_empty = (
        "No guest id awaits a person. A refresh looks for splits; start one on a connection."
    )
    list_display = ["state", "about", "of_connection", "held_id", "choices", "decision"]
    list_filter = [filters.ByConnection]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = HeldGuestId.objects.awaiting_person().select_related("object")
        return rows.order_by(FEW_NEWEST_FIRST)

    def state(self, held: HeldGuestId) -> str:
        return display.badge(held.status)

    @admin.display(description="slot")
    def about(self, held: HeldGuestId) -> str:
        return format_html("{}<small>{}</small>", display.object_link(held.object), held.slot)

    @admin.display(description="held guest id")
    def held_id(self, held: HeldGuestId) -> str:
        return format_html('<span class="id">{}</span>', held.guest_id)

    @admin.display(description="candidates")
    def choices(self, held: HeldGuestId) -> str:
        return format_html_join("", '<div class="id">{}</div>', zip(held.candidates)) or "none"

    @admin.display(description="")
    def decision(self, held: HeldGuestId) -> str:
        url = reverse("admin:split", args=[held.pk])
        return format_html('<a class="btn" href="{}">Review</a>', url)


def page(request: HttpRequest, pk: int) -> HttpResponse:
    rows = HeldGuestId.objects.awaiting_person().select_related("object", "connection")
    held = rows.filter(pk=pk).first()
    if held is None:
        return settled(request)
    rights, owner = standing(request, held.connection_id), None
    if request.method == "POST" and not rights["may_act"]:
        raise PermissionDenied
    if not rights["unserved"]:
        with telling_faults(request, "Who owns the record is not known."):
            engine = Clients.unchecked(held.connection, RetryPolicy(for_throttling=5)).engine
            roster = engine.roster(*held.object.key)
            owner = roster.owner(held.source_record_id) if roster else None
    candidates = [one for one in dict.fromkeys([owner, *held.candidates]) if one]
    if request.method == "POST":
        return decide(request, held, candidates)
    context = {"title": "Who is this guest?", "held": held, "owner": owner, "choices": candidates}
    return TemplateResponse(request, "console/split.html", context | rights)


@transaction.atomic
def decide(request: HttpRequest, held: HeldGuestId, candidates: list[str]) -> HttpResponse:
    pick = request.POST.get("guest_id", "")
    if pick not in candidates:
        messages.error(request, "Nothing was stored. Choose one of the guests below.")
        return HttpResponseRedirect(request.path)
    if not held.decide(pick, request.user.get_username()):
        return settled(request)
    slot = f"{held.slot} of {held.object}"
    record(request, held.connection_id, f"chose {pick} for {slot}, in place of {held.guest_id}")
    messages.success(request, f"{slot} now holds {pick}.")
    return redirect(QUEUE)


def settled(request: HttpRequest) -> HttpResponse:
    messages.warning(request, "That slot no longer awaits a person: it was decided or submitted.")
    return redirect(QUEUE)
