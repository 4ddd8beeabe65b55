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
from django.utils.html import format_html
from django.utils.safestring import SafeString

from connections.admin.base import ReadOnlyAdmin, is_served
from connections.admin.changelist import column
from connections.admin.confirm import Confirmation
from connections.config import configs
from connections.templatetags.console import admin_url
from sync.models.objects import ObjectQuerySet
from sync.templatetags.objects import object_link

IDS_NAMED = 5
DISMISSING_MEANS = (
    "A dismissed object is not tried again in this version, so its people stay out of the graph, "
    "and its deliveries are dismissed with it. Its next version is submitted as usual. You can "
    "take this back."
)


class Dismissal(Confirmation):
    reason = forms.CharField(
        max_length=300, help_text="Kept with your name. Leave guests' names and details out."
    )


class RetryMixin(ReadOnlyAdmin):
    actions = ["retry", "dismiss", "take_back"]

    about = column("object", object_link)
    failures = column("failed attempts", lambda row: row.attempts)

    def targets(self, selected: Any) -> ObjectQuerySet:
        """The objects that the actions change, given the selected rows."""
        raise NotImplementedError

    @admin.action(description="Retry now", permissions=["operate"])
    def retry(self, request: HttpRequest, selected: Any) -> None:
        self.apply(request, self.targets(selected).waiting(), "retried", ObjectQuerySet.retry_now)

    @admin.action(description="Dismiss", permissions=["operate"])
    def dismiss(self, request: HttpRequest, selected: Any) -> HttpResponse | None:
        form, waiting = Dismissal(request), self.targets(selected).waiting()
        if form.is_valid():
            by, reason = request.user.get_username(), form.cleaned_data["reason"]
            self.apply(request, waiting, "dismissed", lambda rows: rows.dismiss(by, reason), reason)
        elif count := waiting.count():
            return form.ask(f"Dismiss {counted(waiting, count)}?", DISMISSING_MEANS, "Dismiss")
        else:
            nothing_changed(request)
        return None

    @admin.action(description="Take back", permissions=["operate"])
    def take_back(self, request: HttpRequest, selected: Any) -> None:
        dismissed = self.targets(selected).dismissed()
        self.apply(request, dismissed, "took back", ObjectQuerySet.take_back)

    def apply(
        self, request: HttpRequest, rows: Any, did: str, act: Callable[[Any], int], note: str = ""
    ) -> None:
        total, rows = 0, rows.order_by()
        for connection in list(rows.values_list("connection", flat=True).distinct()):
            some = rows.filter(connection=connection)
            ids = list(some.values_list("object_id", flat=True)[:IDS_NAMED])
            with transaction.atomic():
                if count := act(some):
                    named = ", ".join(dict.fromkeys(ids)) + (" and more" * (count > IDS_NAMED))
                    what = f"{did} {counted(rows, count)} ({named})"
                    self.record(request, connection, what, note)
            total += count
        if total:
            messages.success(request, f"You {did} {counted(rows, total)}.")
        else:
            nothing_changed(request)

    def action_checkbox(self, obj: Any) -> SafeString:
        return super().action_checkbox(obj) if is_served(obj) else SafeString()

    def response_action(self, request: HttpRequest, queryset: Any, *more: Any) -> Any:
        ids = request.POST.getlist(ACTION_CHECKBOX_NAME)
        if not all(pk.isdecimal() and len(pk) < 19 for pk in ids):
            raise BadRequest
        served = queryset.filter(connection__in=list(configs()))
        return super().response_action(request, served, *more)

    @admin.display(description="reason")
    def why(self, row: Any) -> str:
        same = format_html(
            '<a class="reason" href="{}?{}" title="Show all with this reason">{}</a>',
            admin_url(self.model),
            urlencode(self.same_reason(row)),
            row.reason,
        )
        said = same if row.reason else SafeString()
        if not row.dismissed_by:
            return said
        dismissal = row.dismissed_by, row.dismissal_reason
        return format_html("{}<small>Dismissed by {}: {}</small>", said, *dismissal)

    def same_reason(self, row: Any) -> dict[str, str]:
        return {"reason": row.reason}


def counted(rows: Any, count: int) -> str:
    opts = rows.model._meta
    return f"{count:,} {opts.verbose_name if count == 1 else opts.verbose_name_plural}"


def nothing_changed(request: HttpRequest) -> None:
    messages.warning(
        request,
        "Nothing changed. Only what is waiting can be retried or dismissed, and only what is "
        "dismissed can be taken back.",
    )
