"""How values look on a page, for templates and list columns alike. Everything is escaped."""

from datetime import datetime, timedelta
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from deliveries.models import Delivery
from sync.mapping.versions import instant
from sync.models import ApaleoObject, Run

register = template.Library()

NOTHING = "\N{EN DASH}"
UNITS = [("d", 86400), ("h", 3600), ("min", 60), ("s", 1)]
TONES = {
    "good": {"OK", "ACTIVE", "PROCESSED", "SUCCEEDED", "SUBMITTED", "ADOPTED", "UNCHANGED"},
    "warn": {"WARNING", "PENDING", "REMOVED", "UNKNOWN", "SPLIT", "RETIRED", "CLASHED", "NOBODY"},
    "bad": {"FAILING", "FAILED", "MISSING", "REFUSED", "UNREADABLE"},
    "busy": {"RUNNING", "SENDING", "DEFERRED"},
}


@register.filter
def badge(state: str) -> str:
    tone = next((tone for tone, states in TONES.items() if state in states), "plain")
    word = state if state == "OK" else state.capitalize()
    return format_html('<span class="badge {}">{}</span>', tone, word)


@register.filter
def number(value: float) -> str:
    return f"{value:,.0f}"


@register.filter
def span(length: timedelta) -> str:
    seconds = abs(length.total_seconds())
    unit, size = next((pair for pair in UNITS if seconds >= 2 * pair[1]), UNITS[-1])
    return f"{seconds // size:.0f} {unit}"


@register.filter
def ago(at: datetime | None, otherwise: str = "never") -> str:
    if not at:
        return otherwise
    age = timezone.now() - at
    words = f"{span(age)} ago" if age >= timedelta() else f"in {span(age)}"
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), exact(at), words)


@register.filter
def exact(at: datetime | None) -> str:
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M:%S %Z}" if at else NOTHING


@register.filter
def version(modified: str) -> str:
    return exact(at) if (at := instant(modified)) else modified


@register.filter
def due(at: datetime | None) -> str:
    return "due now" if at and at < timezone.now() + timedelta(seconds=1) else ago(at, NOTHING)


@register.filter
def next_attempt(delivery: Delivery) -> str:
    return due(delivery.next_attempt_at) if delivery.state == Delivery.State.PENDING else NOTHING


@register.filter
def run_state(run: Run) -> str:
    if run.finished_at:
        return badge("CANCELLED" if run.last_error.startswith("Cancelled") else run.outcome)
    return badge("RUNNING" if run.lease_until or run.progressed_at else "WAITING")


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


@register.filter
def connection_link(name: str) -> str:
    return link(reverse("admin:connection", args=[name]), name)


@register.simple_tag
def object_url(connection: str, object_type: str, object_id: str) -> str:
    query = urlencode({"connection": connection, "type": object_type, "id": object_id})
    return f"{reverse('admin:object')}?{query}"


@register.filter
def object_link(row: ApaleoObject | Delivery) -> str:
    if not row.object_id:
        return NOTHING
    url = object_url(row.connection_id, row.object_type, row.object_id)
    return format_html('<a class="id" href="{}">{}</a>', url, row.object_id)
