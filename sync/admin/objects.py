"""The list of refused objects, and the page of any object, also of one that was never read."""

from dataclasses import asdict
from typing import Any

from django.contrib import admin, messages
from django.db.models import Max, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.safestring import SafeString

from connections import activity
from connections.access import Clients
from connections.addresses import is_segment
from connections.admin import filters
from connections.admin.base import require_unpaused, telling_faults
from connections.admin.changelist import column
from connections.admin.scope import visible
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from connections.templatetags.console import ago, badge, due, is_update
from sync.admin.check import compare, place, summary
from sync.admin.refetch import fetch_again
from sync.admin.retry import RetryMixin
from sync.mapping.versions import BOOKING, RESERVATION, Key, instant
from sync.models import ApaleoObject, Erasure, HeldGuestId, LeftGuestId, WithheldContact
from sync.models.objects import DISMISSED, UNSETTLED, any_of
from sync.templatetags.objects import object_url

MAX_ID_LENGTH = 200
FAULTS_RECORDED = 3
FAILING = UNSETTLED & Q(attempts__gt=0)
CLASHED = Q(state=ApaleoObject.State.CLASHED)


class ByState(filters.ByCondition):
    title = parameter_name = "state"
    conditions = {
        "waiting": FAILING & Q(dismissed_by=""),
        "refused": Q(dismissed_by="", state=ApaleoObject.State.REFUSED),
        "unreadable": Q(dismissed_by="", state=ApaleoObject.State.UNREADABLE),
        "clashed": CLASHED,
        "dismissed": DISMISSED,
    }


def is_retryable(row: ApaleoObject) -> bool:
    """Only an edit in Apaleo mends a clash. A dismissal can always be taken back."""
    if row.state == row.State.CLASHED and not row.dismissed_by:
        return False
    return row.read_after is not None


def stored_or_unread(connection: Connection, key: Key) -> ApaleoObject:
    stored = ApaleoObject.objects.named(connection, [key]).first()
    return stored or ApaleoObject(connection=connection, object_type=key.type, object_id=key.id)


@admin.register(ApaleoObject)
class ObjectAdmin(RetryMixin):
    heading = "Refused objects"
    lead = (
        "Reservations and bookings that did not reach the engine. Refused and unreadable ones are "
        "retried automatically. A clashed one needs an edit in Apaleo."
    )
    when_empty = "Nothing is refused. To look at a reservation or booking, search for its id above."
    list_display = ["status", "about", "object_type", "of_connection", "failures", "next", "why"]
    list_filter = [filters.ByConnection, ByState, filters.ByReason]
    ordering = ["-read_after", "-pk"]
    search_fields = ["object_id"]
    search_help_text = "Reservation or booking id"
    buttons = ["compare", "fetch"]

    status = column("state", lambda row: badge("DISMISSED" if row.dismissed_by else row.state))
    seen = column("last seen", lambda row: ago(row.seen_at))
    submitted = column("last sent", lambda row: ago(row.submitted_at))
    next = column("next attempt", lambda row: due(row.due_at))

    def listed(self, rows: Any) -> Any:
        # A union, since each half has an index and their OR has none.
        ids = ApaleoObject.objects.values("pk")
        failing = ids.filter(FAILING | (UNSETTLED & DISMISSED))
        return rows.filter(pk__in=failing.union(ids.filter(CLASHED), all=True))

    def search(self, request: HttpRequest, rows: QuerySet[Any], wanted: set[str]) -> QuerySet[Any]:
        return rows.filter(object_id__in=wanted)

    @admin.display(description="reason")
    def why(self, row: Any) -> str:
        if row.state == row.State.CLASHED and not row.reason:
            return str(row.get_state_display())
        return super().why(row)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        if request.GET.get("state") == "clashed":
            return {}
        return super().get_actions(request)

    def action_checkbox(self, obj: ApaleoObject) -> SafeString:
        if not is_retryable(obj):
            return SafeString()
        return super().action_checkbox(obj)

    def has_operate_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Apaleo cannot be asked for an id that does not fit in a URL's path.
        if obj is not None and not is_segment(obj.object_id):
            return False
        return super().has_operate_permission(request, obj)

    def find(self, request: HttpRequest, object_id: str) -> ApaleoObject | None:
        """`object_id` is "connection/type/id"."""
        name, _, type_and_id = object_id.partition("/")
        object_type, _, apaleo_id = type_and_id.partition("/")
        if object_type not in (RESERVATION, BOOKING):
            return None
        if not 0 < len(apaleo_id) <= MAX_ID_LENGTH:
            return None

        connection = visible(request, Connection).filter(name=name).first()
        if not connection:
            return None
        return stored_or_unread(connection, Key(object_type, apaleo_id))

    def page(self, request: HttpRequest, row: ApaleoObject) -> dict[str, Any]:
        of_object = {"connection": row.connection, "object": row.pk or 0}
        held = visible(request, HeldGuestId).filter(**of_object)
        withheld = visible(request, WithheldContact).current().with_own_guest().filter(**of_object)
        left = visible(request, LeftGuestId).filter(**of_object).select_related("object")
        erasures = Erasure.objects.filter(any_of([row.key]), connection=row.connection)
        sent_version = instant(row.submitted_version)

        related = []
        if row.object_type == BOOKING:
            rows = self.get_queryset(request).filter(connection=row.connection)
            reservations = rows.filter(object_type=RESERVATION, booking_id=row.object_id)
            related = sorted(reservations, key=lambda reservation: reservation.object_id)
        elif row.booking_id:
            related = [stored_or_unread(row.connection, Key(BOOKING, row.booking_id))]

        check = None
        if not is_update(request):
            check = request.session.pop(request.path, None)

        return {
            "title": f"{row.object_type.capitalize()} {row.object_id}",
            "row": row,
            "is_from_the_future": bool(sent_version and sent_version > timezone.now()),
            "is_retryable": is_retryable(row),
            "erased_at": erasures.aggregate(at=Max("at"))["at"],
            "sends_only_known": any(not erasure.entry_hashes for erasure in erasures),
            "check": check,
            "held": sorted(held, key=lambda held_id: place(held_id.slot)),
            "withheld": sorted(withheld, key=lambda contact: (place(contact.slot), contact.kind)),
            "left": list(left),
            "related": related,
        }

    def compare(self, request: HttpRequest, row: ApaleoObject) -> None:
        """The result waits in the session for the page that follows, as a message does."""
        with telling_faults(request, "Nothing could be compared.", row.connection, f"check {row}"):
            require_unpaused(row.connection)
            checks = compare(Clients.open(row.connection, BRIEFLY), row.key)

            parts = []
            for check in checks:
                url = object_url(row.connection_id, *check.key)
                parts.append(asdict(check) | {"url": url})
            request.session[request.path] = asdict(summary(checks)) | {"parts": parts}
            self.record(request, row.connection_id, f"checked {row}")

    def fetch(self, request: HttpRequest, row: ApaleoObject) -> None:
        connection = row.connection
        tried_to = f"fetch {row} again"
        with telling_faults(request, "Nothing was fetched.", connection, tried_to):
            require_unpaused(connection)

            faults = []
            for key, level, text in fetch_again(Clients.open(connection, BRIEFLY), row.key):
                message = f"{key.type.capitalize()} {key.id}: {text}"
                messages.add_message(request, level, message)
                if level == messages.ERROR:
                    faults.append(text if key == row.key else message)

            what = f"fetched {row} again"
            if row.dismissed_by:
                messages.warning(request, "Fetching it has taken its dismissal back.")
                what += ", which took its dismissal back"

            by = request.user.get_username()
            note = " ".join(faults[:FAULTS_RECORDED])
            activity.record(connection.name, by, what, note, failed=bool(faults))
