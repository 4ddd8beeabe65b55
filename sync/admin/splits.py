"""The queue of held guest ids that await a person, and the page on which one is decided."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html, format_html_join

from connections.access import Clients
from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin, is_served, telling_faults
from connections.admin.changelist import column
from connections.clients.retry import BRIEFLY
from connections.templatetags.console import admin_url, badge
from sync import splits
from sync.models.held import AWAITING_PERSON, HeldGuestId
from sync.templatetags.objects import object_link


@admin.register(HeldGuestId)
class SplitAdmin(ReadOnlyAdmin):
    heading = "Splits"
    lead = "The engine split or retired these held guest ids. Only a person may say who is meant."
    when_empty = (
        "No guest id awaits a person. A refresh looks for splits; start one on a connection."
    )
    list_display = ["state", "about", "of_connection", "held_id", "choices", "decision"]
    list_filter = [filters.ByConnection]
    list_select_related = ["object"]
    listed = AWAITING_PERSON
    ordering = ["connection", "-pk"]
    buttons = ["decide"]

    kind = column("type", lambda held: held.object.object_type)
    state = column("state", lambda held: badge(held.status))

    @admin.display(description="slot")
    def about(self, held: HeldGuestId) -> str:
        return format_html("{}<small>{}</small>", object_link(held.object), held.slot)

    @admin.display(description="held guest id")
    def held_id(self, held: HeldGuestId) -> str:
        return format_html('<span class="id">{}</span>', held.guest_id)

    @admin.display(description="candidates")
    def choices(self, held: HeldGuestId) -> str:
        return format_html_join("", '<div class="id">{}</div>', zip(held.candidates)) or "none"

    @admin.display(description="")
    def decision(self, held: HeldGuestId) -> str:
        return format_html('<a class="btn" href="{}">Review</a>', admin_url(held))

    def find(self, request: HttpRequest, object_id: str) -> HeldGuestId | None:
        held = super().find(request, object_id)
        return held if held and held.status != HeldGuestId.Status.ACTIVE else None

    def change_view(self, request: HttpRequest, *more: Any, **named: Any) -> Any:
        try:
            return super().change_view(request, *more, **named)
        except Http404:
            said = "That slot no longer awaits a person: it was decided or submitted."
            messages.warning(request, said)
            return redirect(admin_url(HeldGuestId))

    def page(self, request: HttpRequest, held: HeldGuestId) -> dict[str, Any]:
        owner = None
        if is_served(held):
            with telling_faults(request, "Who owns the record is not known."):
                roster = Clients.unchecked(held.connection, BRIEFLY).engine.roster(*held.object.key)
                owner = roster.owner(held.source_record_id) if roster else None
        choices = [one for one in dict.fromkeys([owner, *held.candidates]) if one]
        return {"title": "Who is this guest?", "held": held, "owner": owner, "choices": choices}

    def decide(self, request: HttpRequest, held: HeldGuestId) -> HttpResponse | None:
        pick, slot = request.POST.get("guest_id", ""), f"{held.slot} of {held.object}"
        page = self.page(request, held)
        if pick not in page["choices"]:
            messages.error(request, "Nothing was stored. Choose one of the guests below.")
            return None
        with transaction.atomic():
            if not splits.decide(held, pick, request.user.get_username(), page["owner"]):
                raise Http404
            what = f"chose {pick} for {slot}, in place of {held.guest_id}"
            self.record(request, held.connection_id, what)
        messages.success(request, f"{slot} now holds {pick}.")
        return redirect(admin_url(HeldGuestId))
