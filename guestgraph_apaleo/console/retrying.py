"""Retry, dismiss and take back, singly or in bulk, for deliveries and refused objects alike."""

from collections.abc import Callable
from typing import Any, ClassVar
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import BadRequest
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from connections import file
from guestgraph_apaleo.console.actions import Confirmation, may_operate, record
from guestgraph_apaleo.console.lists import Rows

IDS_NAMED = 5


class Dismissal(Confirmation):
    reason = forms.CharField(
        max_length=300, help_text="Kept with your name. Leave guests' names and details out."
    )


class Retryable(Rows):
    dismissing_means: ClassVar[str]

    actions = ["retry", "dismiss", "take_back"]

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return may_operate(request)

    def action_checkbox(self, obj: Any) -> SafeString:
        if obj.connection_id in file.configs() and self.is_open(obj):
            return super().action_checkbox(obj)
        return SafeString()

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any], *more: Any) -> Any:
        ids = request.POST.getlist(ACTION_CHECKBOX_NAME)
        if not all(pk.isdecimal() and len(pk) < 19 for pk in ids):
            raise BadRequest
        served = queryset.filter(connection__in=list(file.configs()))
        return super().response_action(request, served.order_by(), *more)

    def is_open(self, row: Any) -> bool:
        return True

    def waiting(self, rows: Any) -> Any:
        raise NotImplementedError

    def revive(self, rows: Any) -> int:
        raise NotImplementedError

    @admin.action(description="Retry now", permissions=["operate"])
    def retry(self, request: HttpRequest, rows: Any) -> HttpResponse:
        return self.apply(request, self.waiting(rows), "retried", lambda some: some.retry_now())

    @admin.action(description="Dismiss", permissions=["operate"])
    def dismiss(self, request: HttpRequest, rows: Any) -> HttpResponse:
        form, waiting = Dismissal(request), self.waiting(rows)
        if not form.is_valid() and (count := waiting.count()):
            question = f"Dismiss {self.counted(count)}?"
            return form.ask(question, self.dismissing_means, "Dismiss", way_back(request))
        if not form.is_valid():
            return self.tell(request, "dismissed", 0)
        by, reason = request.user.get_username(), form.cleaned_data["reason"]
        return self.apply(request, waiting, "dismissed", lambda s: s.dismiss(by, reason), reason)

    @admin.action(description="Take back", permissions=["operate"])
    def take_back(self, request: HttpRequest, rows: Any) -> HttpResponse:
        return self.apply(request, rows.exclude(dismissed_by=""), "took back", self.revive)

    def apply(
        self,
        request: HttpRequest,
        rows: Any,
        verb: str,
        change: Callable[[Any], int],
        note: str = "",
    ) -> HttpResponse:
        total = 0
        for connection in list(rows.values_list("connection", flat=True).distinct()):
            some = rows.filter(connection=connection)
            ids = list(some.values_list("object_id", flat=True)[:IDS_NAMED])
            with transaction.atomic():
                if count := change(some):
                    named = ", ".join(dict.fromkeys(ids)) + (" and more" * (count > IDS_NAMED))
                    record(request, connection, f"{verb} {self.counted(count)} ({named})", note)
            total += count
        return self.tell(request, verb, total)

    def tell(self, request: HttpRequest, verb: str, count: int) -> HttpResponse:
        if count:
            messages.success(request, f"You {verb} {self.counted(count)}.")
        else:
            messages.warning(
                request,
                "Nothing changed. Only what is waiting can be retried or dismissed, and only "
                "what is dismissed can be taken back.",
            )
        return HttpResponseRedirect(way_back(request))

    def counted(self, count: int) -> str:
        noun = self.opts.verbose_name if count == 1 else self.opts.verbose_name_plural
        return f"{count:,} {noun}"

    @admin.display(description="failed attempts")
    def failures(self, row: Any) -> int:
        return int(row.attempts)

    @admin.display(description="reason")
    def why(self, row: Any) -> str:
        same = format_html(
            '<a class="reason" href="?{}" title="Show all with this reason">{}</a>',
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


def way_back(request: HttpRequest) -> str:
    """A row's own page posts to its list, and names itself as `back`."""
    back = request.POST.get("back", "")
    ours = back.startswith(reverse("admin:index")) and back.isprintable() and len(back) < 1000
    return back if ours else request.get_full_path()
