"""How objects look on a page."""

from typing import Any
from urllib.parse import urlencode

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


@register.filter
def guest_link(guest_id: str) -> str:
    url = f"{reverse('admin:search')}?{urlencode({'q': guest_id})}"
    return format_html('<a class="id" href="{}">{}</a>', url, guest_id)


@register.filter
def erase_url(connection: str, guest_id: str) -> str:
    page = reverse("admin:connections_connection_erase", args=[quote(connection)])
    return f"{page}?{urlencode({'guest': guest_id})}"


@register.filter
def version(modified: str) -> str:
    return exact(at) if (at := instant(modified)) else modified
