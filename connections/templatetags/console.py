"""How values look on a page, for templates and list columns alike. Everything is escaped."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.contrib import admin
from django.contrib.admin.utils import label_for_field, lookup_field, quote
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

register = template.Library()

NOTHING = "\N{EN DASH}"
UNITS = [("d", 86400), ("h", 3600), ("min", 60)]
WORDS = {"OK": "OK", "SUBMITTED": "Sent"}
TONES = {
    "good": {
        "OK",
        "ACTIVE",
        "PROCESSED",
        "SUCCEEDED",
        "SUBMITTED",
        "ADOPTED",
        "UNCHANGED",
        "REDATED",
    },
    "warn": {
        "WARNING",
        "PENDING",
        "REMOVED",
        "UNKNOWN",
        "SPLIT",
        "RETIRED",
        "CLASHED",
        "NOBODY",
        "WAITING",
    },
    "bad": {"FAILING", "FAILED", "MISSING", "REFUSED", "UNREADABLE", "LOCKED"},
    "busy": {"RUNNING", "SENDING", "DEFERRED", "PAUSED"},
}


@register.filter
def badge(state: str, word: str = "") -> str:
    word = word or WORDS.get(state, state.capitalize())
    tone = next((tone for tone, states in TONES.items() if state in states), "plain")
    return format_html('<span class="badge {}">{}</span>', tone, word)


@register.filter
def number(value: float) -> str:
    return f"{value:,.0f}"


@register.filter
def span(length: timedelta) -> str:
    """In the largest unit that fits at least twice: "90 min", but "2 h"."""
    seconds = abs(length.total_seconds())
    for unit, size in UNITS:
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{int(seconds)} s"


@register.filter
def ago(at: datetime | None, otherwise: str = "never") -> str:
    if not at:
        return otherwise
    age = timezone.now() - at
    words = f"{span(age)} ago" if age >= timedelta() else f"in {span(age)}"
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), exact(at), words)


@register.filter
def exact(at: datetime | None) -> str:
    if not at:
        return NOTHING
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M:%S %Z}"


@register.filter
def due(at: datetime | None) -> str:
    if at and at < timezone.now() + timedelta(seconds=1):
        return "due now"
    return ago(at, NOTHING)


@register.filter
def untracked(reason: str) -> str:
    """Apaleo gives each answer its own tracking id, which would make equal reasons differ."""
    return re.sub(r" \(tracking id [^)]*\)", "", reason)


@register.filter
def with_code(text: object) -> str:
    """Messages are written for the terminal too, and have commands in backticks."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def is_update(request: Any) -> bool:
    """Whether an open page is refreshing itself, which must not use up one-time messages."""
    return bool(request and "X-Page-Update" in request.headers)


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


@register.filter
def admin_url(model_or_row: Any) -> str:
    """The list of a model, or the page of a row."""
    name = f"admin:{model_or_row._meta.app_label}_{model_or_row._meta.model_name}"
    if isinstance(model_or_row, type):
        return reverse(f"{name}_changelist")
    return reverse(f"{name}_change", args=[quote(model_or_row.pk)])


@register.filter
def connection_link(name: str) -> str:
    return link(reverse("admin:connections_connection_change", args=[quote(name)]), name)


@register.inclusion_tag("admin/parts/table.html")
def table(rows: Sequence[Any], only: str = "") -> dict[str, Any]:
    """A table of rows of one model, with its list's columns or only the named ones."""
    model_admin: Any = admin.site.get_model_admin(type(rows[0]))
    columns = only.split() or model_admin.list_display
    heads = [label_for_field(name, model_admin.model, model_admin) for name in columns]

    table_rows = []
    for row in rows:
        table_rows.append({name: lookup_field(name, row, model_admin)[2] for name in columns})
    return {"heads": heads, "rows": table_rows}
