"""Retry, Dismiss and Take back: the same three actions, from whichever list or page."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.utils.html import format_html
from django.utils.safestring import SafeString

from connections.admin.base import ReadOnlyAdmin, is_served
from connections.admin.changelist import column
from connections.admin.confirm import Confirmation
from connections.config import configs
from connections.templatetags.console import admin_url, connection_link, untracked
from sync.models.objects import ObjectQuerySet
from sync.templatetags.objects import object_link

IDS_NAMED = 5
CONNECTIONS_NAMED = 3
# A longer number may not fit the database's 64-bit integers.
MAX_PK_DIGITS = 18
RETRYING_MEANS = (
    "Each is read from Apaleo again, and sent if its people have changed. On a paused connection, "
    "that happens when you resume it."
)
TAKING_BACK_MEANS = "The connector tries each again, until it works or is dismissed again."
DISMISSING_MEANS = (
    "The connector stops trying to send it, so these guest details do not reach the engine. Its "
    "deliveries are dismissed too. After its next edit in Apaleo, it is sent as usual. You can "
    "take this back."
)
NOT_AT_FAULT = (
    "You probably do not want this. At least one of these has never failed: it is only waiting, as "
    "in an outage or a pause, and will be sent by itself. If you dismiss it, it is not sent."
)


class Dismissal(Confirmation):
    reason = forms.CharField(
        max_length=300, help_text="Kept with your name. Leave guests' names and details out."
    )


class RetryMixin(ReadOnlyAdmin):
    actions = ["retry", "dismiss", "take_back"]

    about = column("reservation or booking", object_link)
    failures = column("failed attempts", lambda row: row.attempts)

    def targets(self, selected: Any) -> Any:
        """The objects that the actions change, given the selected rows."""
        return selected

    @admin.action(description="Retry now", permissions=["operate"])
    def retry(self, request: HttpRequest, selected: Any) -> HttpResponse | None:
        form = Confirmation(request)
        waiting = self.targets(selected).waiting()
        if is_bulk(request, waiting) and not form.is_valid():
            return form.ask(f"Retry {scope_of(waiting)}?", RETRYING_MEANS, "Retry now")
        tell_of_pauses(request, waiting)
        if not self.apply(request, waiting, "asked to retry", ObjectQuerySet.retry_now):
            messages.info(request, "None of it waits for a retry: it is done, or dismissed.")
        return None

    @admin.action(description="Dismiss", permissions=["operate"])
    def dismiss(self, request: HttpRequest, selected: Any) -> HttpResponse | None:
        form = Dismissal(request)
        waiting = self.targets(selected).waiting()
        if not waiting.exists():
            messages.info(request, "It is dismissed already, or no longer waits.")
            return None
        if not form.is_valid():
            effect = DISMISSING_MEANS
            if waiting.filter(attempts=0).exists():
                effect = f"{NOT_AT_FAULT}\n\n{effect}"
            return form.ask(f"Dismiss {scope_of(waiting)}?", effect, "Dismiss")

        by = request.user.get_username()
        reason = form.cleaned_data["reason"]
        self.apply(request, waiting, "dismissed", lambda rows: rows.dismiss(by, reason), reason)
        return None

    @admin.action(description="Take back", permissions=["operate"])
    def take_back(self, request: HttpRequest, selected: Any) -> HttpResponse | None:
        form = Confirmation(request)
        dismissed = self.targets(selected).dismissed()
        if is_bulk(request, dismissed) and not form.is_valid():
            return form.ask(f"Take back {scope_of(dismissed)}?", TAKING_BACK_MEANS, "Take back")
        tell_of_pauses(request, dismissed)
        if not self.apply(request, dismissed, "took back", ObjectQuerySet.take_back):
            messages.info(request, "It is taken back already, or was not dismissed.")
        return None

    def apply(
        self, request: HttpRequest, rows: Any, did: str, act: Callable[[Any], int], note: str = ""
    ) -> int:
        """Acts on one connection at a time, since each gets its own entry in the activity."""
        rows = rows.order_by()
        connections = list(rows.values_list("connection", flat=True).distinct())

        # Read first, since the action takes the rows out of the query.
        types = types_of(rows)

        total = 0
        for connection in connections:
            connection_rows = rows.filter(connection=connection)
            first_ids = list(connection_rows.values_list("object_id", flat=True)[:IDS_NAMED])
            connection_types = types_of(connection_rows)
            with transaction.atomic():
                count = act(connection_rows)
                if count:
                    named = ", ".join(dict.fromkeys(first_ids))
                    if count > IDS_NAMED:
                        named += " and more"
                    what = f"{did} {counted(connection_types, count)} ({named})"
                    self.record(request, connection, what, note)
            total += count

        if total:
            messages.success(request, f"You {did} {counted(types, total)}.")
        return total

    def action_checkbox(self, obj: Any) -> SafeString:
        if not is_served(obj):
            return SafeString()
        return super().action_checkbox(obj)

    def response_action(self, request: HttpRequest, queryset: Any, *more: Any) -> Any:
        for pk in request.POST.getlist(ACTION_CHECKBOX_NAME):
            if not pk.isdecimal() or len(pk) > MAX_PK_DIGITS:
                raise BadRequest

        served = queryset.filter(connection__in=list(configs()))
        return super().response_action(request, served, *more)

    @admin.display(description="reason")
    def why(self, row: Any) -> str:
        reason = self.reason_link(row) if row.reason else SafeString()
        if not row.dismissed_by:
            return reason
        return format_html(
            "{}<small>Dismissed by {}: {}</small>", reason, row.dismissed_by, row.dismissal_reason
        )

    def reason_link(self, row: Any) -> SafeString:
        # Keep the chosen connection, or "All that match" would act on the others too.
        changelist = getattr(row, "listed_in", None)
        kept_filters = changelist.params if changelist else {"connection": row.connection_id}

        reason = untracked(row.reason)
        query = urlencode(kept_filters | self.same_state(row) | {"reason": reason})
        return format_html(
            '<a class="reason" href="{}?{}" title="Show all with this reason">{}</a>',
            admin_url(self.model),
            query,
            reason,
        )

    def same_state(self, row: Any) -> dict[str, str]:
        """What a reason's link also filters by."""
        return {}


def tell_of_pauses(request: HttpRequest, rows: Any) -> None:
    paused = rows.filter(connection__paused_at__isnull=False).order_by()
    names = sorted(paused.values_list("connection", flat=True).distinct())
    if len(names) == 1:
        text = "{} is paused, so nothing is tried yet. That happens when you resume it."
        messages.warning(request, format_html(text, connection_link(names[0])))
    elif names:
        text = f"{len(names):,} of the connections are paused. Theirs are tried when you resume."
        messages.warning(request, text)


def types_of(rows: Any) -> list[str]:
    return list(rows.order_by().values_list("object_type", flat=True).distinct())


def counted(types: list[str], count: int) -> str:
    if len(types) == 1:
        return f"{count:,} {types[0]}{pluralize(count)}"
    return f"{count:,} reservations and bookings"


def is_bulk(request: HttpRequest, rows: Any) -> bool:
    """Whether it is more than the one row that the operator has in view."""
    count: int = rows[:2].count()
    if request.POST.get("select_across"):
        return count > 0
    return count > 1


def scope_of(rows: Any) -> str:
    names = sorted(rows.order_by().values_list("connection", flat=True).distinct())
    whose = ", ".join(names)
    if len(names) > CONNECTIONS_NAMED:
        whose = f"{len(names):,} connections"
    return f"{counted(types_of(rows), rows.count())} of {whose}"
