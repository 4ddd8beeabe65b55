"""How objects and guests look on a page."""

from typing import Any

from django import template
from django.contrib.admin.utils import quote
from django.urls import reverse
from django.utils.html import format_html

from connections.templatetags.console import NOTHING, exact
from sync.mapping.versions import instant

register = template.Library()


def object_url(connection: str, object_type: str, object_id: str) -> str:
    """By name, since an object that was never read has no row."""
    name = "/".join(map(quote, [connection, object_type, object_id]))
    return reverse("admin:sync_apaleoobject_change", args=[name])


@register.filter
def object_link(row: Any) -> str:
    """For an object, or a row that names one in the same fields."""
    if not row.object_id:
        return NOTHING
    url = object_url(row.connection_id, row.object_type, row.object_id)
    return format_html('<a class="id" href="{}">{}</a>', url, row.object_id)


def slot_link(row: Any) -> str:
    """For a row that has an `object` and a `slot`."""
    return format_html("{}<small>{}</small>", object_link(row.object), row.slot)


@register.filter
def guest_url(connection: str, guest_id: str) -> str:
    return reverse("admin:connections_connection_guest", args=[quote(connection), quote(guest_id)])


@register.filter
def guest_link(connection: str, guest_id: str) -> str:
    if not guest_id:
        return NOTHING
    return format_html('<a class="id" href="{}">{}</a>', guest_url(connection, guest_id), guest_id)


@register.filter
def version(modified: str) -> str:
    at = instant(modified)
    if not at:
        return modified
    return exact(at)
