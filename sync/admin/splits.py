"""The queue of held guest ids that await a person, and the page on which one is decided."""

from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from connections.access import Clients
from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin, is_served, require_unpaused, telling_faults
from connections.admin.changelist import column
from connections.clients.retry import BRIEFLY
from connections.templatetags.console import admin_url, badge
from sync.guest_ids import splits
from sync.models import ApaleoObject, HeldGuestId
from sync.people.entries import entry_of_record
from sync.templatetags.objects import guest_link, slot_link

STAYS_SHOWN = 10


@admin.register(HeldGuestId)
class SplitAdmin(ReadOnlyAdmin):
    heading = "Splits"
    lead = "These guests were split or retired in the engine. Choose whom each stay belongs to."
    when_empty = (
        "There is nothing to choose. Splits are found by a refresh, which runs every night."
    )
    list_display = ["state", "about", "of_connection", "held_id", "happened", "decision"]
    list_filter = [filters.ByConnection]
    list_select_related = ["object"]
    ordering = ["connection", "-pk"]
    buttons = ["decide"]

    state = column("state", lambda held: badge(held.status))
    about = column("stay and role", slot_link)

    @admin.display(description="guest id")
    def held_id(self, held: HeldGuestId) -> str:
        return guest_link(held.connection_id, held.guest_id)

    @admin.display(description="what happened")
    def happened(self, held: HeldGuestId) -> str:
        if held.status == HeldGuestId.Status.RETIRED:
            return "The engine retired this guest, and named nobody in their place."
        if held.status == HeldGuestId.Status.ACTIVE:
            return f"The guest was split or retired, and {held.decided_by} chose who is meant."
        if held.guest_id in held.candidates:
            return "The engine moved this person's record to another guest."
        return "The engine split this guest into several."

    @admin.display(description="")
    def decision(self, held: HeldGuestId) -> str:
        return format_html('<a class="btn" href="{}">Review</a>', admin_url(held))

    def listed(self, rows: Any) -> Any:
        return rows.awaiting_person()

    def find(self, request: HttpRequest, object_id: str) -> HeldGuestId | None:
        held = super().find(request, object_id)
        if not held:
            return None
        return self.get_queryset(request).filter(splits.DECIDABLE, pk=held.pk).first()

    def change_view(self, request: HttpRequest, *more: Any, **named: Any) -> Any:
        try:
            return super().change_view(request, *more, **named)
        except Http404:
            message = "There is nothing left to choose there: the stay has changed since."
            messages.warning(request, message)
            return redirect(admin_url(HeldGuestId))

    def page(self, request: HttpRequest, held: HeldGuestId) -> dict[str, Any]:
        context: dict[str, Any] = {
            "title": "Who is this guest?",
            "still": True,
            "held": held,
            "happened": self.happened(held),
            "seen": last_decision(held),
        }
        if is_served(held):
            with telling_faults(request, "The engine was not asked, so you cannot choose now."):
                require_unpaused(held.connection)
                engine = Clients.unchecked(held.connection, BRIEFLY).engine
                owner, guest_ids = splits.offered(engine, held)

                # Each candidate comes with the newest of their other stays.
                choices = []
                for guest_id, records in engine.each(engine.records, guest_ids).items():
                    entries = filter(None, map(entry_of_record, records.values()))
                    keys = {entry.key for entry in entries} - {held.object.key}
                    stays = list(ApaleoObject.objects.named(held.connection, keys).order_by("-pk"))
                    choices.append((guest_id, stays[:STAYS_SHOWN], len(stays[STAYS_SHOWN:])))
                return context | {"record_owner": owner, "choices": choices, "asked": True}

        return context | {"choices": [(guest_id, [], 0) for guest_id in splits.remembered(held)]}

    def decide(self, request: HttpRequest, held: HeldGuestId) -> HttpResponse | None:
        pick = request.POST.get("guest_id", "")
        by = request.user.get_username()
        has_seen = request.POST.get("seen", "") == last_decision(held)
        slot = f"The {held.slot} of {held.object}"

        with telling_faults(request, "Nothing was stored."):
            if splits.choose(held, pick, by, has_seen_last_choice=has_seen):
                message = '{} is now the guest {}. <a href="{}">Change this choice</a>'
                messages.success(request, format_html(message, slot, pick, admin_url(held)))
            else:
                messages.info(request, f"{slot} is the guest {pick} already.")
            return redirect(admin_url(HeldGuestId))
        return None


def last_decision(held: HeldGuestId) -> str:
    """The form carries it, so that nobody overrules a choice that they have not seen."""
    return held.decided_at.isoformat() if held.decided_at else ""
