"""The list of refused objects, and the page of any object, also of one that was never read."""

from dataclasses import asdict
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q
from django.http import HttpRequest

from connections.access import Clients
from connections.addresses import is_segment
from connections.admin import filters
from connections.admin.base import telling_faults, visible
from connections.admin.changelist import column
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from connections.templatetags.console import ago, badge, due
from sync import verify
from sync.admin.check import compare, place
from sync.admin.retry import RetryMixin
from sync.mapping.versions import BOOKING, RESERVATION, Key
from sync.models import ApaleoObject, HeldGuestId, WithheldContact
from sync.models.objects import DISMISSED, UNSETTLED

MAX_ID_LENGTH = 200


class ByState(filters.ByCondition):
    title = parameter_name = "state"
    conditions = {
        "waiting": Q(dismissed_by=""),
        "refused": Q(dismissed_by="", state=ApaleoObject.State.REFUSED),
        "unreadable": Q(dismissed_by="", state=ApaleoObject.State.UNREADABLE),
        "dismissed": DISMISSED,
    }


@admin.register(ApaleoObject)
class ObjectAdmin(RetryMixin):
    heading = "Refused objects"
    lead = "Reservations and bookings that the engine refused, or that Apaleo failed to give."
    when_empty = "Nothing is refused. To look at any other object, search for its id above."
    listed = UNSETTLED & (Q(attempts__gt=0) | DISMISSED)
    list_display = ["status", "about", "object_type", "of_connection", "failures", "next", "why"]
    list_filter = [filters.ByConnection, ByState, filters.ByReason]
    ordering = ["-read_after", "-pk"]
    search_fields = ["object_id__exact"]
    search_help_text = "Reservation or booking id"
    buttons = ["compare", "fetch"]

    status = column("state", lambda row: badge("DISMISSED" if row.dismissed_by else row.state))
    seen = column("last seen", lambda row: ago(row.seen_at))
    submitted = column("last submitted", lambda row: ago(row.submitted_at))
    next = column("next attempt", lambda row: due(row.due_at))

    def targets(self, selected: Any) -> Any:
        return selected

    def has_operate_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        askable = obj is None or is_segment(obj.object_id)
        return askable and super().has_operate_permission(request, obj)

    def find(self, request: HttpRequest, object_id: str) -> ApaleoObject | None:
        name, _, rest = object_id.partition("/")
        key = Key(*rest.partition("/")[::2])
        if key.type not in (RESERVATION, BOOKING) or not 0 < len(key.id) <= MAX_ID_LENGTH:
            return None
        connection = visible(request, Connection).filter(name=name).first()
        return self.stored_or_unread(request, connection, key) if connection else None

    def stored_or_unread(self, request: HttpRequest, owner: Connection, key: Key) -> ApaleoObject:
        named = {"connection": owner, "object_type": key.type, "object_id": key.id}
        return self.get_queryset(request).filter(**named).first() or ApaleoObject(**named)

    def page(self, request: HttpRequest, row: ApaleoObject) -> dict[str, Any]:
        own = {"connection": row.connection, "object": row.pk or 0}
        held = visible(request, HeldGuestId).filter(**own)
        withheld = visible(request, WithheldContact).filter(**own)
        related = []
        if row.object_type == BOOKING:
            ours = self.get_queryset(request).filter(connection=row.connection)
            related = list(ours.filter(object_type=RESERVATION, booking_id=row.object_id))
        elif row.booking_id:
            related = [self.stored_or_unread(request, row.connection, Key(BOOKING, row.booking_id))]
        return {
            "title": f"{row.object_type.capitalize()} {row.object_id}",
            "row": row,
            "check": request.session.pop(request.path, None),
            "held": sorted(held, key=lambda one: place(one.slot)),
            "withheld": sorted(withheld, key=lambda one: (place(one.slot), one.kind)),
            "related": sorted(related, key=lambda one: one.object_id),
        }

    def compare(self, request: HttpRequest, row: ApaleoObject) -> None:
        """The result waits in the session for the page that follows, as a message does."""
        self.record(request, row.connection_id, f"checked {row}")
        with telling_faults(request, "Nothing could be compared."):
            clients = Clients.open(row.connection, BRIEFLY)
            request.session[request.path] = asdict(compare(clients, row.key))

    def fetch(self, request: HttpRequest, row: ApaleoObject) -> None:
        self.record(request, row.connection_id, f"fetched {row} again")
        with telling_faults(request, "It could not be processed."):
            outcome = verify.fetch_again(Clients.open(row.connection, BRIEFLY), row.key)
            if row.key in outcome.failed:
                messages.error(request, f"{outcome.failed[row.key]}. It will be retried.")
            elif row.key in outcome.claim.deferred:
                messages.warning(request, "It was edited just now, and is read again in a moment.")
            elif outcome.stored:
                messages.success(request, "Fetched, and submitted to the engine.")
            else:
                messages.success(request, "Fetched. Nothing was submitted; its state says why.")
